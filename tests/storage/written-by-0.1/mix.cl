__kernel void scale(__global float *x, __global const float *y, float2 by, int n)
{
    int i = get_global_id(0);
    if (i < n)
        x[i] = x[i] * by.x + y[i] * by.y;
}

__kernel void turn(__global int *a, __local int *tile, int n)
{
    int own[n], lid = get_local_id(0);
    own[lid % n] = tile[lid * 32] = a[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = tile[(get_local_size(0) - 1 - lid) * 32] + own[lid % n];
}
