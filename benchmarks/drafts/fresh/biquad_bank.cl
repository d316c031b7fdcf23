// One biquad filter for each voice, in place. Its state carries over to the next block.
typedef struct {
    float b0, b1, b2, a1, a2;
    float z1, z2;
} biquad_t;

static float biquad_tick(__global biquad_t *f, float in)
{
    float out = f->b0 * in + f->z1;
    f->z1 = f->b1 * in - f->a1 * out + f->z2;
    f->z2 = f->b2 * in - f->a2 * out;
    return out;
}

__kernel void biquad_bank(__global biquad_t *filters, __global float *audio, int voices, int frames)
{
    int voice = get_global_id(0);
    if (voice < voices) {
        __global float *sample = audio + voice * frames;
        int left = frames;
        while (left--) {
            *sample = biquad_tick(filters + voice, *sample);
            ++sample;
        }
    }
}
