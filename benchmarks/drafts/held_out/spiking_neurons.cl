// Leaky integrate-and-fire neurons, driven by recorded currents.
#define V        state[0 * N + n]
#define RECOVERY state[1 * N + n]

kernel void spiking_neurons(global float *state, global float *current, global int *spikes,
                            constant float *params, int N, int steps)
{
    int n = get_local_id(0) + get_local_size(0) * get_group_id(0);
    if (n > N - 1) return;
    int t = 0;
    for (;;) {
        if (t == steps) break;
        V += current[t * N + n] - RECOVERY - V * params[0];
        RECOVERY *= params[1];
        if (V > params[2]) {
            V = 0.0f;
            RECOVERY += params[3];
            spikes[n] = spikes[n] + 1;
        }
        t = t + 1;
    }
}
