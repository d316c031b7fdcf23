#pragma OPENCL FP_CONTRACT OFF
#define CHOOSE(test, then, otherwise) ((test) ? (then) : (otherwise))
__constant short table[6] = {3, -1, 400, 0, -32768, 7};

int index_of(int row, int column) { return row * 3 + column; }

typedef struct { int a; int b; int c; } Record0;

typedef struct { ulong a; Record0 b; int c[2]; } Record1;

__kernel void kernel3(__global uint *sums, int n, int m, int w, uint u, __global const ushort *in0, __constant uint *restrict in1, __global Record0 *out0, __global Record0 *same_out0, __global uint *counters) {
    const uint x = get_global_id(0) - get_global_offset(0);
    uint i = x;
    int lx = get_local_id(0);
    int lid = lx;
    uint seen = i;
    __local float tile0[2][48][16];
    __local int4 tile1[192];
    __local int4 *tile1_mine = tile1 + lid * 4;
    if (get_group_id(0) == 1) return;
    char3 v0 = min(convert_char3_sat(vload3(0, &table[clamp((int)(short)lid, 0, 3)])), (char)SMALL);
    float a1[4] = {SMALL, (float)out0[i + 4].c};
    Record1 a2[2] = {{v0.x, {out0[i + 4].a}}, {2}};
    for (int k3 = 0; k3 < 2; k3++) for (int k4 = 0; k4 < 16; k4++) tile0[k3][lid][k4] = all((~v0.s1001)) ^ (seen + k3 + 5u * k4);  // needed
    for (int k5 = 0; k5 < 4; k5++) tile1_mine[k5] = ((int4)((int)in1[i], a2[1].c[clamp((int)(((w * 2) + m) * 2), 0, 1)], (int)in0[i], (int)as_uint(fmax(a1[k5], (-1e+30f)))));  // needed
    barrier(CLK_LOCAL_MEM_FENCE);  // needed
    barrier(CLK_LOCAL_MEM_FENCE);  // needed
    if (!v0.y) { sums[i] = seen; return; }
}
