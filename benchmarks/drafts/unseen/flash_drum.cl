// Solves the Rachford-Rice equation for the vapour fraction of each hydrocarbon feed.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define NC 6

__kernel void flash_drum(__global const double *T, __global const double *P,
                         __global const double *z, __constant double *Tc,
                         __constant double *Pc, __constant double *omega,
                         __global double *V, int N)
{
    int id = get_global_id(0);
    int i, iter;
    double K[NC];
    double lo, hi, mid, f;

    if (id >= N) return;

    /* Wilson's correlation gives the K values. */
    for (i = 0; i < NC; i++)
        K[i] = Pc[i]/P[id] * exp(5.373*(1.0 + omega[i])*(1.0 - Tc[i]/T[id]));

    lo = 0.0;
    hi = 1.0;
    for (iter = 0; iter < 30; iter++) {
        mid = 0.5*(lo + hi);
        f = 0.0;
        for (i = 0; i < NC; i++)
            f += z[id*NC + i]*(K[i] - 1.0)/(1.0 + mid*(K[i] - 1.0));
        if (f > 0.0) lo = mid;
        else hi = mid;
    }
    V[id] = 0.5*(lo + hi);
}
