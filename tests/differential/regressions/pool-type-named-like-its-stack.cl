#pragma OPENCL FP_CONTRACT OFF
#define CHOOSE(test, then, otherwise) ((test) ? (then) : (otherwise))
__constant short table[6] = {3, -1, 400, 0, -32768, 7};

int index_of(int row, int column) { return row * 3 + column; }

static inline int helper0(int j0) {
    uint seen = j0;
    return table[((uint)((char)j0 + 3) % 6)] ^ seen;  // needed
}

static uint helper2(int j0, __global ushort *q2) {
    uint seen = j0;
    return (((uchar)table[0] * (char)(*q2)) >> 2) ^ seen;  // needed
}

__kernel void kernel0(__global uint *sums, int n, int m, int w, ushort u, __constant uchar *in0, __global const ushort *in1, __global uint *out0, __global uint *same_out0, __global ushort *out1) {
    long x = get_global_id(0);
    long y = get_global_id(1);
    long i = y * w + x;
    uint seen = i;
    bool v1 = !out1[i];
    ulong a2[3][5];
    for (int k3 = 0; k3 < 3; k3++) for (int k4 = 0; k4 < 5; k4++) a2[k3][k4] = v1 ^ (seen + k3 + 5u * k4);  // needed
    out0[i + 4] -= (uint)(as_uint(fmax((-1.0f), (-1e+30f))) + helper0((table[m] & 15)));
    uint v8 = ((double)seen >= (float)a2[clamp((int)m, 0, 2)][(m - 1)]) && helper2(124, &out1[i]);
}
