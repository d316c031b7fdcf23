__kernel void heat(__global const float *t, __global float *next, int width, int height)
{
    int x = get_global_id(0), y = get_global_id(1);
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1)
        return;
    int at = y * width + x;
    next[at] = t[at] + 0.2f * (t[at - 1] + t[at + 1] + t[at - width] + t[at + width] - 4.0f * t[at]);
}

// heat, as one of the original work-items runs it.
void heat_item(__global const float *t, __global float *next, int width, int height, size_t id)
{
    int x = id, y = get_global_id(1);
    if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1)
        return;
    int at = y * width + x;
    next[at] = t[at] + 0.2f * (t[at - 1] + t[at + 1] + t[at - width] + t[at + width] - 4.0f * t[at]);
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

// heat, with each work-item doing 8 neighbours in dimension 0.
// Launch it at offset 0 there; it covers the original ids from begin up to end.
__kernel void heat_x8(__global const float *t, __global float *next, int width, int height,
                      ulong begin, ulong end)
{
    size_t first = begin + get_global_id(0) * 8;
    int x = first;
    int y = get_global_id(1);
    if (first + 8 <= end && x >= 1 && y >= 1 && x + 7 < width - 1 && y < height - 1) {
        int at = y * width + x;
        float8 t_0 = load_float8(t + at);
        store_float8(t_0 + 0.2f * (load_float8(t + at - 1) + load_float8(t + at + 1)
                                   + load_float8(t + at - width) + load_float8(t + at + width)
                                   - 4.0f * t_0), next + at);
    } else {
        #pragma unroll 1
        for (int lane = 0; lane < 8 && first + lane < end; lane++)
            heat_item(t, next, width, height, first + lane);
    }
}
