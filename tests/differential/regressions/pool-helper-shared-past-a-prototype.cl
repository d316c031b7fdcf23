#pragma OPENCL FP_CONTRACT OFF
#define CHOOSE(test, then, otherwise) ((test) ? (then) : (otherwise))
__constant short table[6] = {3, -1, 400, 0, -32768, 7};

void barrier_in_helper(void) { barrier(CLK_LOCAL_MEM_FENCE); }

int index_of(int row, int column) { return row * 3 + column; }

float helper0(int first, int p) {
    uint seen = first;
    const int begin = clamp((int)first, 1, 2);
    char a2[3][begin /* at most 2 */];
    for (int end = 0; end < 3; end++) for (int id = 0; id < begin; id++) a2[end][id] = mul_hi((ushort)end, (ushort)end) ^ (seen + end + 5u * id);  // needed
    uchar v8 = p;
    uint active[17];
    for (int k10 = 0; k10 < 17; k10++) active[k10] = (v8 + k10) ^ (seen + k10);  // needed
    return select((float)v8, (float)a2[(((first * 4) + (first * 4)) & 1)][((uint)((first * 16) + (68 - (index_of(first, first) + 8))) % begin)], (int)first) + (uchar)seen;  // needed
}

int helper1(int p, int lane);

__attribute__((reqd_work_group_size(16, 4, 1)))
__kernel void kernel0(__global uint *sums, int n, int m, int w, int u, __global const uint *in0, __global const uint *in1, __global int *out0) {
    size_t x = get_global_id(0);
    size_t y = get_global_id(1);
    size_t i = y * w + x;
    int lx = get_local_id(0);
    int ly = get_local_id(1);
    int lid = ly * 16 + lx;
    uint seen = i;
    __local float tile0[16][4];
    __local char tile1[2048];
    uchar pool[18];
    for (int end = 0; end < 18; end++) pool[end] = min((uint)out0[i], (uint)(-1)) ^ (seen + end);  // needed
    tile0[lx][ly] = seen ^ (seen + 1);  // needed
    for (int active = 0; active < 32; active++) tile1[lid * 32 + active] = (12 ^ out0[i]) ^ (seen + active);  // needed
    barrier(CLK_LOCAL_MEM_FENCE);  // needed
    {
        tile1[lid * 32 + ly] |= (helper1(m, pool[(ly + 1)]) & ((short)9 + (char)table[1]));
    }
    barrier_in_helper();  // needed
}

int3 helper3(int j0, uchar v1) {
    uint seen = j0;
    float a2[22];
    for (int k3 = 0; k3 < 22; k3++) a2[k3] = convert_int(fmin(fmax(helper0(j0, table[3]), (-120.0f)), 120.0f)) ^ (seen + k3);  // needed
    return (((int3)(SMALL, (int)table[5], (int)table[clamp((int)(j0 - 8), 0, 5)])) & ((int3)((int)v1, (int)65535L, (-3))));  // needed
}

int2 helper4(int j0, int v1) {
    uint seen = j0;
    int a2[5];
    for (int k3 = 0; k3 < 5; k3++) a2[k3] = convert_uint_sat(k3) ^ (seen + k3);  // needed
    uint j5 = ((j0 - 3) + j0);
    int j6 = (j0 + j0);
    vstore3(helper3(6, j5), 0, (a2 + 2));
    return (vload2(0, (a2 + clamp((int)(((j6 * 2) + 4) - 6), 0, 3))) % (((int)seen & (int2)(7)) + (int2)(1)));  // needed
}

static uint helper5(int j0, __global int2 *q2, float4 *q3) {
    uint seen = j0;
    q3[(((j0 * j0) + ((j0 + j0) + 2)) & 3)].z = seen;
    return (convert_uint_rtp(fmin(fmax(q3[((uint)(index_of(j0, j0) + j0) % 5)].y, 0.0f), 120.0f)) < j0) ^ seen;  // needed
}

__kernel void kernel3(__global uint *sums, int n, int m, int w, float u, __global const uint *in0, __constant uint2 *in1, __global int2 *out0, __global int2 *out1) {
    int x = get_global_id(0);
    int i = x;
    int lx = get_local_id(0);
    int lid = lx;
    uint seen = i;
    __local float tile0[32][8];
    int v0 = (bool)(out0[1 * 67 + i].y ^ table[(((((lx * m) + index_of(lid, i)) + i) - 3) & 3)]);
    uchar3 v1 = ((uchar3)((uchar)0, (uchar)SMALL, (uchar)1));
    float4 a2[5] = {((float4)((float)v0)), ((float4)((float)out0[((31 - (232 - index_of(w, lid))) & 1) * 67 + i].x, (float)in1[(((lx * 2) + lx) + 3)].x, (float)out1[i + 2].y, (float)v0)), ((float4)(0.0f))};
    char a3[24] = {convert_ushort_sat_rte(fmax(u, (-1e+30f)))};
    for (int k4 = 0; k4 < 8; k4++) tile0[lid][k4] = (v1.x > 0 ? n % v1.x : 1) ^ (seen + k4);  // needed
    barrier_in_helper();  // needed
    {
        out1[i + 2] = (helper4(((i + x) & 15), v0) & (int)a3[clamp((int)lx, 0, 23)]);
        uint v5 = helper5(clamp((int)(i + lx), 0, 15), &out1[i + 2], a2);
    }
    barrier(CLK_LOCAL_MEM_FENCE);  // needed
}

int helper1(int p, int lane) {
    uint seen = p;
    seen += (uint)(int)(fmin(fmax(helper0((ushort)p, (seen * p)), (-120.0f)), 120.0f));
    return abs((short)((short)seen | 1)) ^ seen;  // needed
}
