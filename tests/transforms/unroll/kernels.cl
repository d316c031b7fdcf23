#define TAPS 5
#define AT(k) a[g + (k)]
__constant int ROUNDS = TAPS - 2;

int folded(int x)
{
    int k;
    for (k = 3; k > 0; k--)
        x = x * 3 + k;
    return x + k;
}

__kernel void in_macros_and_helpers(__global const int *a, __global int *out)
{
    int g = get_global_id(0);
    for (int k = 0; k < TAPS; ++k)
        out[g] += AT(k) * folded(k);
}

__kernel void triangle(__global const int *a, __global int *out)
{
    int g = get_global_id(0);
    for (int i = 0; i <= ROUNDS; i++)
        for (int j = 0; j < i; j++) {
            int own[2] = {a[g + j], i};
            out[g] = out[g] * 2 + own[g & 1];
        }
}

__kernel void counter_types(__global const int *a, __global int *out)
{
    int g = get_global_id(0);
    for (uchar c = 250; c != 3; c += 3)
        out[g] += sizeof(c) + c + ((uchar4)(200) + c).y;
    for (uint u = 2; u < 3; u--)
        out[g] += (u - 1 > 5) + clz(u);
    for (long big = 1L << 40; big; big >>= 14)
        out[g] += (big << 20 >> 30) + a[g];
    for (int least = INT_MIN; least < INT_MIN + 2; least = least + 1)
        out[g] += sizeof(least) + (0 - least / 2 > 9);
    for (char down = -1; down > -9; down *= 1 + 1)
        out[g] -= -down;
}

__kernel void leaves_early(__global const int *a, __global int *out)
{
    int g = get_global_id(0), k;
    for (k = 0; k < 3; k++) {
        switch (a[g + k] % 3) {
        case 0: out[g] += k; break;
        case 1: return;
        }
    }
    for (k = 0; k < 4; k++)
        if (a[g + k] % 4 == 0)
            break;
    out[g] += k;
    for (k = 0; k < 4; k++)
        if (a[g + k] % 5 == 0)
            goto done;
done:
    out[g] += 10 * k;
}

__kernel void counter_changes(__global const int *a, __global int *out)
{
    int g = get_global_id(0), k, *alias = &k;
    for (k = 0; k < 6; k++)
        *alias += a[g] & 1, out[g] += k;
    for (int j = 0; j < 6; j++)
        out[g] += j += a[g] & 1;
    for (int j = 0; j < 0; j++)
        out[g] = 0;
    if (a[g] & 2)
        for (int j = 0; j < 2; j++)
            if (a[g] & 4) out[g] += j; else out[g]--;
    else
        out[g] *= 3;
}

__kernel void with_barriers(__global const int *a, __global int *out)
{
    __local int sums[8];
    int l = get_local_id(0);
    sums[l] = a[get_global_id(0)];
    for (int half_size = 4; half_size > 0; half_size >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (l < half_size)
            sums[l] += sums[l + half_size];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = sums[0];
}
