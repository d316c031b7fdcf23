// Geometric Brownian paths from given normal draws, and the payoff of an Asian call on each.
__kernel void asian_paths(__global float *normals, __global float *paths, __global float *payoff,
                          float spot, float drift, float vol, float strike, int npaths, int nsteps)
{
    int p = get_global_id(0);
    if (p >= npaths) return;

    paths[p * nsteps] = spot;
    payoff[p] = spot;
    for (int t = 1; t < nsteps; t++) {
        paths[p * nsteps + t] = paths[p * nsteps + t - 1] * exp(drift + vol * normals[p * nsteps + t]);
        payoff[p] += paths[p * nsteps + t];
    }
    payoff[p] = fmax(payoff[p] / nsteps - strike, 0.0f);
}
