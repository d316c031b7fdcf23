#pragma OPENCL FP_CONTRACT OFF
#define CHOOSE(test, then, otherwise) ((test) ? (then) : (otherwise))
__constant short table[6] = {3, -1, 400, 0, -32768, 7};

void barrier_in_helper(void) { barrier(CLK_LOCAL_MEM_FENCE); }

int index_of(int row, int column) { return row * 3 + column; }

__attribute__((reqd_work_group_size(8, 2, 2)))
__kernel void kernel0(__global uint *sums, int n, int m, int w, ushort u, __global const uchar *in0, __global int *out0, __global int *same_out0, __global float *out1) {
    size_t x = get_group_id(0) * get_local_size(0) + get_local_id(0);
    size_t y = get_global_id(1) - get_global_offset(1);
    size_t z = get_group_id(2) * get_local_size(2) + get_local_id(2);
    size_t i = (z * 6 + y) * w + x;
    int lx = get_local_id(0);
    int ly = get_local_id(1);
    int lz = get_local_id(2);
    int lid = (lz * 2 + ly) * 8 + lx;
    uint seen = i;
    if (m == 4) return;
    barrier(CLK_LOCAL_MEM_FENCE);  // needed
    barrier(CLK_LOCAL_MEM_FENCE);  // needed
    __global const uchar *q3 = (lid > y) ? (in0 + 3733) : (in0 + (((lx * 4) + (x * 4)) + m));
    if ((!((q3[clamp((int)(((24 - n) + lz) + 6), 0, 1)] & 2) || ((((lz + x) - i) * 2) >= x)))) { sums[i] = seen; return; }
}
