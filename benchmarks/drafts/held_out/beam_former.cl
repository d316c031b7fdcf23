// Weights and adds the antennas' complex samples for each beam.
typedef float2 cfloat;
#define cmul(a, b) ((cfloat)((a).x * (b).x - (a).y * (b).y, (a).x * (b).y + (a).y * (b).x))
#define FOR(i, n) for (int i = 0; i < (n); i++)

__kernel void beam_former(__global cfloat *samples, __global cfloat *weights, __global cfloat *beams,
                          int nAntennas, int nBeams, int nTimes)
{
    int tid = get_global_id(0);
    int time = tid / nBeams;
    int beam = tid - time * nBeams;
    if (time < nTimes) {
        beams[beam * nTimes + time] = (cfloat)(0.0f, 0.0f);
        FOR(a, nAntennas)
            beams[beam * nTimes + time] += cmul(weights[beam * nAntennas + a], samples[a * nTimes + time]);
    }
}
