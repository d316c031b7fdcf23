"""The kernels that the tests of the runtime share."""

import numpy as np
import pyopencl.array as cla

SOURCE = """
typedef struct { char tag; float weight; } item;
__kernel void add(__global int *a, int amount) { a[get_global_id(0)] += amount; }
__kernel void mixed(__global float *out, __global const float *maybe, item s, float3 v, uchar c, long big)
{
    int i = get_global_id(0);
    out[i] = (maybe ? maybe[i] : -1) + s.tag * s.weight + v.z + c + (big >> 40);
}
__kernel void turn(__global int *a, __local int *shared)
{
    shared[get_local_id(0)] = a[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    a[get_global_id(0)] = shared[get_local_size(0) - 1 - get_local_id(0)];
}
__kernel void sample(__read_only image2d_t image, sampler_t how, __global float *out)
{
    int i = get_global_id(0);
    out[i] = 2 * read_imagef(image, how, (int2)(i, 0)).x + i;
}"""


N, ONE = 24, np.int32(1)


ADD = SOURCE.splitlines()[2]


def zeros(queue, dtype=np.int32, count=N):
    return cla.to_device(queue, np.zeros(count, dtype))
