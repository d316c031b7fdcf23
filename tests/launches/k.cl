typedef struct { int a; float b; } pair;
__kernel void k(__global float *x, __global float *same, __global int3 *v, __global uchar *ones, __global int *none,
                __local int *tile, image2d_t image, sampler_t how, pair p, float2 f, ulong n) {}
