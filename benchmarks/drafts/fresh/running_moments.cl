// Welford's mean and variance of each variable. A negative value marks a missing observation.
__kernel void running_moments(__global const float *data, __global int *count, __global float *mean,
                              __global float *m2, const ulong n_obs, const ulong n_vars)
{
    const size_t var = get_global_id(0);
    if (var >= n_vars) return;

    for (size_t obs = 0; obs < n_obs; obs++) {
        const float x = data[obs * n_vars + var];
        if (x < 0.0f) continue;
        count[var] += 1;
        const float delta = x - mean[var];
        mean[var] += delta / count[var];
        m2[var] += delta * (x - mean[var]);
    }
}
