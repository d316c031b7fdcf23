// Mixes 16-bit tracks into one.
__kernel void mix_down(__global const short *restrict tracks, __constant float *gain,
                       __global short *restrict mix, int track_count, int frames)
{
    int frame = get_global_id(0);
    if (frame >= frames)
        return;
    float sum = 0.0f;
    for (int t = 0; t < track_count; t++)
        sum += gain[t] * tracks[(size_t)t * frames + frame];
    mix[frame] = convert_short_sat_rte(sum);
}
