#pragma OPENCL FP_CONTRACT OFF
#define CHOOSE(test, then, otherwise) ((test) ? (then) : (otherwise))
__constant short table[6] = {3, -1, 400, 0, -32768, 7};

__kernel void kernel1(__global uint *sums, int n, int m, int w, ulong u, __global const uint *in0, __global const uint *in1, __global ushort *out0) {
    uint x = get_group_id(0) * get_local_size(0) + get_local_id(0);
    uint y = get_global_id(1) - get_global_offset(1);
    uint i = y * w + x;
    int lx = get_local_id(0);
    int ly = get_local_id(1);
    int lid = ly * get_local_size(0) + lx;
    uint seen = i;
    __local float tile0[16][4];
    tile0[lx][ly] = ((uint)table[5] << ly) ^ (seen + 1);  // needed
    barrier(CLK_LOCAL_MEM_FENCE);  // needed
    seen = seen * 31 + as_uint(fmax(((__local float *)tile0)[((uint)(((char)lid * 2) - 2) % 64)], (-1e+30f)));
    __local const float *q2 = tile0[clamp((int)(int)i, 0, 15)];
}

