/* A Legendre transform, ported from Fortran: arrays go by columns, and count from 1. */
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define PNM(n, j)  pnm[((n) - 1) + ((j) - 1) * (*nmax)]
#define SPEC(n, k) spec[((n) - 1) + ((k) - 1) * (*nmax)]
#define GRID(j, k) grid[((j) - 1) + ((k) - 1) * nlat]

__kernel void legendre_sum(__global double *pnm, __global double *spec, __global double *grid,
                           __global int *nmax, int nlat, int nfld)
{
    int j, k, n;
    j = get_global_id(0) + 1;
    k = get_global_id(1) + 1;
    if (j > nlat) goto done;
    if (k > nfld) goto done;
    GRID(j, k) = 0.0;
    for (n = *nmax; n >= 1; --n) {
        GRID(j, k) = GRID(j, k) + PNM(n, j) * SPEC(n, k);
    }
done:
    return;
}
