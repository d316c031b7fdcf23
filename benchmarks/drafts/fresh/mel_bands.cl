// The energy of each frame of a spectrogram in each mel band, in decibels.
#define POWER(z) ((z).x * (z).x + (z).y * (z).y)

__kernel void mel_bands(__global float2 *spectrum, __global float *filters, __global float *mel,
                        int frames, int bins, int bands)
{
    int frame = get_global_id(0);
    int band = get_global_id(1);
    if (frame >= frames || band >= bands)
        return;

    __global float *energy = &mel[frame * bands + band];
    *energy = 1e-10f;
    for (int bin = 0; bin < bins; bin++)
        *energy += filters[band * bins + bin] * POWER(spectrum[frame * bins + bin]);
    *energy = 10 * log10(*energy);
}
