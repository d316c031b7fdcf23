#pragma OPENCL FP_CONTRACT OFF
#define CHOOSE(test, then, otherwise) ((test) ? (then) : (otherwise))
__constant short table[6] = {3, -1, 400, 0, -32768, 7};

void barrier_in_helper(void) { barrier(CLK_LOCAL_MEM_FENCE); }

int index_of(int row, int column) { return row * 3 + column; }

uint helper0(int j0, int *q2) {
    uint seen = j0;
    return (12 | q2[0]) ^ seen;  // needed
}

__kernel void kernel2(__global uint *sums, int n, int m, int w, short u, __global const ushort *in0, __global const char *in1, __global uint *out0) {
    const int x = get_global_id(0);
    int y = get_global_id(1);
    int i = y * w + x;
    uint seen = i;
    const int length3 = m + 19;
    int a2[length3 /* at most 23 */];
    for (int k4 = 0; k4 < length3; k4++) a2[k4] = (in1[(1061 - i)] >> u) ^ (seen + k4);  // needed
    uint v5 = helper0(m, (a2 + ((m - 1) + m)));
}
