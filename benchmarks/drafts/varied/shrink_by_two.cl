__kernel void shrink_by_two(__global const float *large, __global float *small, int w, int h)
{
    int n = get_global_id(0), x = n % w, y = n / w;
    if (y >= h) return;
    __global const float *corner = large + 2 * y * 2 * w + 2 * x;
    small[n] = 0.25f * (corner[0] + corner[1] + corner[2 * w] + corner[2 * w + 1]);
}
