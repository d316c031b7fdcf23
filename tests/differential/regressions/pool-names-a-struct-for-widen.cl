#pragma OPENCL FP_CONTRACT OFF
#define CHOOSE(test, then, otherwise) ((test) ? (then) : (otherwise))
__constant short table[6] = {3, -1, 400, 0, -32768, 7};

int index_of(int row, int column) { return row * 3 + column; }

__kernel void kernel0(__global uint *sums, int n, int m, int w, uint u, __global const uchar *in0, __global const ushort4 *in1, __global uint *out0) {
    int x = get_global_id(0);
    int y = get_global_id(1);
    int i = y * w + x;
    int ly = get_local_id(1);
    uint seen = i;
    barrier(CLK_LOCAL_MEM_FENCE);  // needed
    struct { __constant short *at; int step; } lane; lane.at = (table + ((index_of(ly, i) * 3) & 3));
    const int first = m + 5;
    uchar chosen[first /* at most 9 */];
    for (int stack = 0; stack < first; stack++) chosen[stack] = ((n + 4) + 6) ^ (seen + stack);  // needed
}
