#pragma OPENCL FP_CONTRACT OFF
#define CHOOSE(test, then, otherwise) ((test) ? (then) : (otherwise))
typedef union { uint whole; uchar bytes[4]; } Word;
__constant short table[6] = {3, -1, 400, 0, -32768, 7};

int index_of(int row, int column) { return row * 3 + column; }

typedef struct { float a; float b; float c; } Record0;

float helper0(int j0) {
    uint seen = j0;
    seen += (uchar)table[clamp((int)(j0 + j0), 0, 5)];
    seen += (char)(bool)(!seen ? j0 : 4);
    ushort j2 = j0;
    {
        if ((((j0 * 16) + (index_of(j2, j0) + 3)) < j0)) goto label3;
        {
            uint j4 = (long)((j2 * j0) + j2);
            seen = seen * 31 + j4;
        }
        label3:;  // needed
    }
    seen = seen * 31 + j2;
    return (0.1f + 0.0f) + (uchar)seen;  // needed
}

__kernel void helper1005(__global uint *sums, int n, int m, int w, int u, __global const int *restrict in0, __global float *out0, __global float *out1, __global uint *flag) {
    long x = get_global_id(0);
    long i = x;
    uint seen = i;
    if (i == n) flag[m] += (-table[4]);
    int v0 = convert_long_rtp(fmin(fmax(helper0(((uint)(i - 3) % 16)), (-120.0f)), 120.0f));
    bool v1 = ((((ulong)get_work_dim() == as_uint(fmax(out1[i + 2], (-1e+30f)))) ? (float)n : (float)v0) <= (float)m);
    seen += (char)SMALL;
    long j2 = (((i + 8) - n) - 5);
    if (j2 >= 0 && j2 < 6) {
        seen = seen * 31 + table[j2];
        {
            if ((!((seen & 1) && convert_int_sat(v0)))) goto label3;
            {
            }
            label3:;  // needed
        }
    }
    seen = seen * 31 + v1;
    seen = seen * 31 + v0;
    sums[i] = seen;
}

__kernel void kernel1(__global uint *sums, int n, int m, int w, int u, __global const int *restrict in0, __global float *out0, __global float *out1, __global uint *flag) {
    helper1005(sums, n, m, w, u, in0, out0, out1, flag);
}
