#pragma OPENCL FP_CONTRACT OFF
#define CHOOSE(test, then, otherwise) ((test) ? (then) : (otherwise))
__constant short table[6] = {3, -1, 400, 0, -32768, 7};

typedef struct { ushort a; ushort b; ushort c[2]; } Record1;

typedef struct { uint a; uint b; uint c; } Record2;

typedef struct { int a; short b; double c[2]; } Record3;

__kernel void kernel2(__global uint *sums, int n, int m, int w, float u, __global const Record2 *in0, __global int *out0, __local float *tile0) {
    uint x = get_global_id(0);
    uint y = get_global_id(1);
    uint i = y * w + x;
    int lx = get_local_id(0);
    int ly = get_local_id(1);
    int lid = ly * 16 + lx;
    uint seen = i;
    __local float *tile0_mine = tile0 + lid * 8;
    __local uint tile1[1024];
    Record1 v0 = {seen};
    Record3 a1[4];
    for (int k2 = 0; k2 < 4; k2++) a1[k2] = ((Record3){v0.c[0], table[((uint)n % 6)]});  // needed
    char a3[7];
    for (int k4 = 0; k4 < 7; k4++) a3[k4] = (v0.b >= x) ^ (seen + k4);  // needed
    for (int k5 = 0; k5 < 8; k5++) tile0_mine[k5] = table[(((lx * 6) + ((lx + k5) - m)) & 3)] ^ (seen + k5);  // needed
    for (int k6 = 0; k6 < 4; k6++) tile1[lid * 4 + k6] = (out0[i * 3 + clamp((int)((n * k6) + ((m * 16) + (uint)y)), 0, 2)] ^ k6) ^ (seen + k6);  // needed
    barrier(CLK_LOCAL_MEM_FENCE);  // needed
    if (!ly) {
        for (int j9 = n; j9 < (int)n + 7 * (int)3; j9 += 7) {
            if ((out0[i * 3 + clamp((int)128UL, 0, 2)] & 2)) { sums[i] = seen; return; }
        }
    }
}
