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

// saxpy, with each work-item doing 4 neighbours in dimension 0.
// Launch it at offset 0 there; it covers the original ids from begin up to end.
__kernel void saxpy_x4(__global const float *x, __global float *y, float a, int n, ulong begin,
                       ulong end)
{
    size_t first = begin + get_global_id(0) * 4;
    int i = first;
    if (first + 4 <= end && i + 3 < n) {
        vstore4(a * vload4(0, x + i) + vload4(0, y + i), 0, y + i);
    } else {
        #pragma unroll 1
        for (int lane = 0; lane < 4 && first + lane < end; lane++)
            saxpy_item(x, y, a, n, first + lane);
    }
}
