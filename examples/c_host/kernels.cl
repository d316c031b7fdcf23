#include "sizes.h"

__kernel void saxpy(__global const float *x, __global float *y, float a, int n)
{
    int i = get_global_id(0);
    if (i < n)
        y[i] = a * x[i] + y[i];
}

// Sums the smaller half of each window.
__kernel void low_sum(__global const float *x, __global float *y, int window)
{
    float sorted[64];
    int i = get_global_id(0);
    for (int j = 0; j < window; j++) {
        int k = j;
        for (; k > 0 && sorted[k - 1] > x[i + j]; k--)
            sorted[k] = sorted[k - 1];
        sorted[k] = x[i + j];
    }
    y[i] = 0;
    for (int j = 0; j < window / 2; j++)
        y[i] += sorted[j];
}

// The host gives `tile` room for TILE * TILE floats.
__kernel void transpose(__global const float *x, __global float *y, int n, __local float *tile)
{
    int u = get_local_id(0), v = get_local_id(1);
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    tile[v * TILE + u] = x[(top + v) * n + left + u];
    barrier(CLK_LOCAL_MEM_FENCE);
    y[(left + v) * n + top + u] = tile[u * TILE + v];
}
