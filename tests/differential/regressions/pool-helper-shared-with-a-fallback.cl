#pragma OPENCL FP_CONTRACT OFF
#define CHOOSE(test, then, otherwise) ((test) ? (then) : (otherwise))
__constant short table[6] = {3, -1, 400, 0, -32768, 7};

typedef struct { uint a; uint b; } Record0;

int4 helper1(int begin, int p, const float *result, __global const int4 *lane) {
    return (*lane).s1012;  // needed
}

__attribute__((reqd_work_group_size(32, 2, 1)))
__kernel void kernel0(__global uint *sums, int n, int m, int w, int u, __global const float *in0, __global int4 *out0, __global int4 *same_out0, __global uint2 *out1, __local Record0 *tile0_block) {
    int x = get_global_id(0);
    const int y = get_global_id(1);
    int i = y * w + x;
    int lx = get_local_id(0);
    int ly = get_local_id(1);
    int lid = ly * 32 + lx;
    uint seen = i;
    __local Record0 *tile0 = tile0_block + 64;
    int stack = (((255UL > (ulong)get_group_id(0)) ? (float)seen : (float)same_out0[i].w) <= (float)out1[i * 2 + 1].x);
    float skewed[10];
    for (int begin = 0; begin < 10; begin++) skewed[begin] = stack ^ (seen + begin);  // needed
    const int live = clamp((int)n, 3, 10);
    float swizzled[live /* at most 10 */];
    for (int k5 = 0; k5 < live; k5++) swizzled[k5] = out0[i].z ^ (seen + k5);  // needed
    for (int row = 0; row < 16; row++) tile0[lid * 16 + row] = ((Record0){same_out0[i].z, x});  // needed
    barrier(CLK_LOCAL_MEM_FENCE);  // needed
    {
        out0[i] >>= helper1(((ulong)get_group_id(0) & 3), ly, &skewed[clamp((int)((m * 3) * 3), 0, 8)], &same_out0[i]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);  // needed
}
