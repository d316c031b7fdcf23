// One Jacobi sweep of the pressure Poisson equation.
#define IX(i, j, k) (((i) * ny + (j)) * nz + (k))

__kernel void pressure_sweep(__global float *p, __global float *p_new, __global float *divergence,
                             int nx, int ny, int nz, float h2)
{
    int i = get_global_id(0);
    int j = get_global_id(1);
    int k = get_global_id(2);

    if (i < 1 || j < 1 || k < 1 || i > nx - 2 || j > ny - 2 || k > nz - 2)
        return;

    p_new[IX(i, j, k)] = (p[IX(i - 1, j, k)] + p[IX(i + 1, j, k)] +
                          p[IX(i, j - 1, k)] + p[IX(i, j + 1, k)] +
                          p[IX(i, j, k - 1)] + p[IX(i, j, k + 1)] - h2 * divergence[IX(i, j, k)]) / 6.0f;
}
