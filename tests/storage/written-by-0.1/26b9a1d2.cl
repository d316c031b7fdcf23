__kernel void scale(__global float *x, __global const float *y, float2 by, int n)
{
    int i = get_global_id(0);
    if (i < n)
        x[i] = x[i] * by.x + y[i] * by.y;
}
