__kernel void saxpy(__global const float *x, __global float *y, float a, int n)
{
    int i = get_global_id(0);
    if (i < n)
        y[i] = a * x[i] + y[i];
}

// saxpy, as one of the original work-items runs it.
void saxpy_item(__global const float *x, __global float *y, float a, int n, size_t id)
{
    int i = id;
    if (i < n)
        y[i] = a * x[i] + y[i];
}

// One wide access where the address allows it.
float4 load_float4(__global const float *p)
{
    if ((size_t)p % sizeof(float4) == 0)
        return *(__global const float4 *)p;
    return vload4(0, p);
}

// One wide access where the address allows it.
void store_float4(float4 value, __global float *p)
{
    if ((size_t)p % sizeof(float4) == 0)
        *(__global float4 *)p = value;
    else
        vstore4(value, 0, p);
}

// saxpy, with each work-item doing 4 neighbours in dimension 0.
// Launch it at offset 0 there; it covers the original ids from begin up to end.
__kernel void saxpy_x4(__global const float *x, __global float *y, float a, int n, ulong begin,
                       ulong end)
{
    size_t first = begin + get_global_id(0) * 4;
    int i = first;
    if (first + 4 <= end && i + 3 < n) {
        store_float4(a * load_float4(x + i) + load_float4(y + i), y + i);
    } else {
        #pragma unroll 1
        for (int lane = 0; lane < 4; lane++)
            if (first + lane < end)
                saxpy_item(x, y, a, n, first + lane);
    }
}
