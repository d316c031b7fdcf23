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

// smooth, as one of the original work-items runs it.
void smooth_item(__global const float *samples, __constant float *weights, __global float *smoothed,
                 int window, int n, size_t id)
{
    int i = id;
    if (i + window > n)
        return;

    float sum = 0.0f, total = 0.0f;
    for (int k = 0; k < window; k++) {
        sum += weights[k] * samples[i + k];
        total += weights[k]; // the same for every work-item
    }
    smoothed[i] = sum / total;
}

// One wide access, at any address.
float8 load_float8(__global const float *p)
{
    typedef struct {
        float8 value;
    } __attribute__((packed)) Unaligned;
    return ((__global const Unaligned *)p)->value;
}

// One wide access, at any address.
void store_float8(float8 value, __global float *p)
{
    typedef struct {
        float8 value;
    } __attribute__((packed)) Unaligned;
    ((__global Unaligned *)p)->value = value;
}

// smooth, with each work-item doing 8 neighbours in dimension 0.
// Launch it at offset 0 there; it covers the original ids from begin up to end.
__kernel void smooth_x8(__global const float *samples, __constant float *weights,
                        __global float *smoothed, int window, int n, ulong begin, ulong end)
{
    size_t first = begin + get_global_id(0) * 8;
    int i = first;
    if (first + 8 <= end && i + window + 7 <= n) {
        float8 sum = 0.0f;
        float total = 0.0f;
        for (int k = 0; k < window; k++) {
            sum += weights[k] * load_float8(samples + i + k);
            total += weights[k]; // the same for every work-item
        }
        store_float8(sum / total, smoothed + i);
    } else {
        #pragma unroll 1
        for (int lane = 0; lane < 8 && first + lane < end; lane++)
            smooth_item(samples, weights, smoothed, window, n, first + lane);
    }
}
