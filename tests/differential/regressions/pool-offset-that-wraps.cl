#pragma OPENCL FP_CONTRACT OFF
#define CHOOSE(test, then, otherwise) ((test) ? (then) : (otherwise))
typedef union { uint whole; uchar bytes[4]; } Word;
__constant short table[6] = {3, -1, 400, 0, -32768, 7};

int index_of(int row, int column) { return row * 3 + column; }

typedef struct { ushort a; ushort b; ushort c[2]; } Record0;

typedef struct { int a; int b; } Record1;

__kernel void kernel2(__global uint *sums, int n, int m, int w, ushort u, __global const Record1 *in0, __global const uchar *in1, __global short *out0, __global uint *out1) {
    const int x = get_global_id(0) - get_global_offset(0);
    const int y = get_global_id(1) - get_global_offset(1);
    int i = y * w + x;
    uint seen = i;
    if (x != m) {
        float v0 = ((-(float)y * (float)in0[i].a) - ((-7.3f) * (float)in1[i]));
        Record1 v1 = ((Record1){1});
        int a2[19] = {in1[(w + i)], x, table[(12 - (y + 7))]};
        a2[m] >>= (i > 0 ? ((short)a2[y] + (uchar)(uint)(fmin(fmax(v0, 0.0f), 120.0f))) / i : 1);
        if ((((short)n + m) < i)) {
            if (((((w + 6) > m) || (int)((uint)v1.b * a2[clamp((int)((i + 6) + i), 0, 18)])))) {
                seen += (char)(int)((uint)((((char)2 + (char)w) + 129) & 511) - (int)((uint)u + v1.b));
            }
        }
        seen = seen * 31 + as_uint(fmax(v0, (-1e+30f)));
        seen = seen * 31 + v1.a;
        for (int k3 = 0; k3 < 19; k3++) seen = seen * 31 + a2[k3];
        sums[i] = seen;
    }
}
