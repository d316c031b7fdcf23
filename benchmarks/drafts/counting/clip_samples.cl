// Hardly any sample clips.
kernel void clip_samples(global const float *in, global float *out, global uint *clipped, float gain)
{
    int i = get_global_id(0);
    float v = in[i] * gain;
    if (fabs(v) > 1.0f)
        atomic_inc(clipped);
    out[i] = clamp(v, -1.0f, 1.0f);
}
