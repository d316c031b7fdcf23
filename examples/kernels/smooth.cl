// A moving weighted average. The last few samples have no full window and are kept.
__kernel void smooth(__global const float *samples, __constant float *weights,
                     __global float *smoothed, int window, int n)
{
    int i = get_global_id(0);
    if (i + window > n)
        return;

    float sum = 0.0f, total = 0.0f;
    for (int k = 0; k < window; k++) {
        sum += weights[k] * samples[i + k];
        total += weights[k]; // the same for every work-item
    }
    smoothed[i] = sum / total;
}
