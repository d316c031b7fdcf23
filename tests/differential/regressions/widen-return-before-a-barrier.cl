#pragma OPENCL FP_CONTRACT OFF
#define CHOOSE(test, then, otherwise) ((test) ? (then) : (otherwise))
__constant short table[6] = {3, -1, 400, 0, -32768, 7};

int index_of(int row, int column) { return row * 3 + column; }

void barrier_in_helper(void) { barrier(CLK_LOCAL_MEM_FENCE); }

__kernel void kernel1(__global uint *sums, int n, int m, int w, float u, __global const int *restrict in0, __global const int *in1, __global int *out0, __local short *tile0) {
    int x = get_global_id(0);
    int y = get_global_id(1);
    int i = y * w + x;
    int lx = get_local_id(0);
    int ly = get_local_id(1);
    int lid = ly * 16 + lx;
    uint seen = i;
    __local short *tile0_mine = tile0 + lid * 2;
    if (m == 4) return;
    bool v0 = (((m < out0[i]) || (int)((uint)out0[i] * in1[m])));
    for (int k1 = 0; k1 < 2; k1++) tile0_mine[k1] = (9 >> in0[i]) ^ (seen + k1);  // needed
    barrier(CLK_LOCAL_MEM_FENCE);  // needed
    if ((v0 == in0[i])) { sums[i] = seen; return; }
}
