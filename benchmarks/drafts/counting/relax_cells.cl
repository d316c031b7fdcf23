// One Jacobi step, which flags the few cells that still move much.
kernel void relax_cells(global const float *old, global float *new_, global int *moving, int n)
{
    int x = get_global_id(0) + 1, y = get_global_id(1) + 1;
    if (x >= n - 1 || y >= n - 1) return;
    float v = 0.25f * (old[y * n + x - 1] + old[y * n + x + 1] + old[(y - 1) * n + x] + old[(y + 1) * n + x]);
    new_[y * n + x] = v;
    if (fabs(v - old[y * n + x]) > 0.93f) atomic_or(moving, 1);
}
