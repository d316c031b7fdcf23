// The median of `count` values that lie `stride` apart.
float median_of(__global const float *values, int count, int stride)
{
    // OpenCL C forbids such a length; the pool pass allows it.
    float sorted[count];
    for (int i = 0; i < count; i++) {
        float value = values[i * stride];
        int j = i;
        for (; j > 0 && sorted[j - 1] > value; j--)
            sorted[j] = sorted[j - 1];
        sorted[j] = value;
    }
    return sorted[count / 2];
}

// Each pixel's median over a stack of frames.
__kernel void median(__global const float *frames, __global float *out, int count, int pixels)
{
    int pixel = get_global_id(0);
    if (pixel < pixels)
        out[pixel] = median_of(frames + pixel, count, pixels);
}
