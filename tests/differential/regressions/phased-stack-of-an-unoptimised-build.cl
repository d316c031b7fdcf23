#pragma OPENCL FP_CONTRACT OFF
#define CHOOSE(test, then, otherwise) ((test) ? (then) : (otherwise))
__constant short table[6] = {3, -1, 400, 0, -32768, 7};

void barrier_in_helper(void) { barrier(CLK_LOCAL_MEM_FENCE); }

int index_of(int row, int column) { return row * 3 + column; }

typedef struct { uint a[3]; uint b; uint c[3]; } Record0;

static inline int3 helper0(int j0, Record0 v1, __constant short *q2) {
    uint seen = j0;
    const int length4 = (seen > q2[(uchar)j0]) ? 1 : 2;
    uint16 a3[length4 /* at most 2 */];
    for (int k5 = 0; k5 < length4; k5++) a3[k5] = ((uint16)((uint)table[j0]));  // needed
    return (((int3)((int)q2[((j0 + 7) & 3)], (int)65535L, (int)v1.a[(((index_of(j0, j0) - j0) * 2) & 1)])) >> (int)255u);  // needed
}

typedef struct { char a; int b; } Record1;

static inline int helper1(int j0, Record1 v1) {
    uint seen = j0;
    const int length3 = clamp((int)((((uchar4)((uchar)j0, (uchar)table[clamp((int)j0, 0, 5)], (uchar)j0, (uchar)v1.b)) >> ((uchar4)((uchar)seen, (uchar)v1.a, (uchar)seen, (uchar)j0)))).x, 10, 19);
    int a2[length3 /* at most 19 */];
    for (int k4 = 0; k4 < length3; k4++) a2[k4] = (ulong)seen ^ (seen + k4);  // needed
    return (table[0] + 256u) ^ seen;  // needed
}

__attribute__((reqd_work_group_size(32, 1, 1)))
__kernel void kernel0(__global uint *sums, int n, int m, int w, int u, __global const Record0 *in0, __global short *out0, __global const int *feed, __global int *row, int trips, int skip) {
    int x = get_global_id(0) - get_global_offset(0);
    int i = x;
    int lx = get_local_id(0);
    int lid = lx;
    uint seen = i;
    __local int tile0[2][32][3];
    int3 v1 = helper0(((uint)(lx - 6) % 4), ((Record0){{seen, out0[i + 2]}}), &table[((uint)(m - n) % 3)]);
    Record1 a2[10];
    for (int k3 = 0; k3 < 10; k3++) a2[k3] = ((Record1){256u});  // needed
    for (int k4 = 0; k4 < 2; k4++) for (int k5 = 0; k5 < 3; k5++) tile0[k4][lid][k5] = ((a2[clamp((int)seen, 0, 9)].b < u) ? u : a2[clamp((int)(i + 3), 0, 9)].a) ^ (seen + k4 + 5u * k5);  // needed
    barrier(CLK_LOCAL_MEM_FENCE);  // needed
    {
        atomic_min(&tile0[((uint)v1.x % 2)][27][0], (int)helper1(((long)x * 3), a2[clamp((int)i, 0, 9)]));
    }
    barrier(CLK_LOCAL_MEM_FENCE);  // needed
    for (int k8 = 2; trips + 2 > k8; k8++) {
        seen = seen * 31 + feed[i * 40 + k8];
    }
    seen = seen * 31 + v1.z;
    sums[i] = seen;
}
