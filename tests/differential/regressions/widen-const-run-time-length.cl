#pragma OPENCL FP_CONTRACT OFF
#define CHOOSE(test, then, otherwise) ((test) ? (then) : (otherwise))
__constant short table[6] = {3, -1, 400, 0, -32768, 7};

static int helper1(int others) {
    uint seen = others;
    const int pool = 4 + (uint)others % 15;
    uchar skewed[pool /* at most 18 */];
    for (int stack = 0; stack < pool; stack++) skewed[stack] = (others - seen) ^ (seen + stack);  // needed
    return table[1] ^ seen;  // needed
}

__kernel void kernel0(__global uint *sums, int n, int m, int w, float u, __global const int *in0, __global uint *out0, __global uint *counters) {
    int x = get_global_id(0) - get_global_offset(0);
    int i = x;
    int lx = get_local_id(0);
    uint seen = i;
    const int holds = !n ? 2 : 3;
    int a2[holds /* at most 3 */][7];
    for (int p = 0; p < holds; p++) for (int begin = 0; begin < 7; begin++) a2[p][begin] = popcount((int)begin) ^ (seen + p + 5u * begin);  // needed
    barrier(CLK_LOCAL_MEM_FENCE);  // needed
    if ((helper1((a2[((uint)(((i * 4) + w) + 8) % holds)][clamp((int)((i + lx) - 6), 0, 6)] & 255)) == i)) { sums[i] = seen; return; }
}
