#pragma OPENCL FP_CONTRACT OFF
#define CHOOSE(test, then, otherwise) ((test) ? (then) : (otherwise))
__constant short table[6] = {3, -1, 400, 0, -32768, 7};

__kernel void kernel2(__global uint *sums, int n, int m, int w, int u, __global const int *in0, __global uint *out0, __global int *out1) {
    const int x = get_global_id(0) - get_global_offset(0);
    int y = get_global_id(1) - get_global_offset(1);
    int i = y * w + x;
    uint seen = i;
    const int length3 = m + 1;
    char a2[length3 /* at most 5 */][2];
    for (int k4 = 0; k4 < length3; k4++) for (int k5 = 0; k5 < 2; k5++) a2[k4][k5] = (-k4) ^ (seen + k4 + 5u * k5);  // needed
    if (((i ^ in0[w]) & 3)) return;
}
