// Only some indices are side by side.

__constant int table[8] = {3, 1, 4, 1, 5, 9, 2, 6};
typedef struct __attribute__((packed)) { char tag; int values[8]; } Packed;

__constant struct { int x; } nameless[2] = {{1}, {2}};
typedef struct { int x; } Box;
typedef const Box FixedBox;

KERNEL(types_without_a_plain_name)
{
    int i = get_global_id(0);
    FixedBox box = {a[i]};
    out[i] = box.x + sizeof(nameless) / sizeof(nameless[0]);
}

KERNEL(gather_and_scatter)
{
    int i = get_global_id(0);
    out[i * 5 % n] = a[abs(a[i])] + table[a[i] & 7] + a[i / 2];
    if (a[i] > 0)
        real[n - 1 - i] += f[i] * f[a[i]];
}

KERNEL(narrowed_index)
{
    int i = get_global_id(0);
    uchar wraps = i + 250;
    char negative = i + 100;
    uint below = i - 6;
    out[i] = a[wraps % n] + (wraps < n ? a[wraps] : 0) + negative + (below < n ? a[below] : 5);
    real[i] = (long)below + (ulong)(i - 6) / 3 + (long)(int)(get_global_id(0) + INT_MAX - 9);
}

KERNEL(padded_index_from_size)
{
    int i = get_global_id(0) + get_global_size(0) * get_global_id(1) - 4;
    if (i >= 0 && i < n)
        real[i] = f[i];
    if (i >= 0 && i < n && a[i] > 0)
        out[i] = 1;
}

KERNEL(pointers)
{
    int i = get_global_id(0);
    __global const int *mine = a + i, *any_other = a + abs(*mine);
    __global float *target = &real[i];
    __global const int *either = a[i] > 0 ? mine : a;
    if (either != a)
        any_other++;
    *target = *any_other + mine[0] + (any_other - a) + (either ? 1 : 2);
    out += i;
    n -= i;
    *out = *either + n;
}

KERNEL(narrow_elements)
{
    int i = get_global_id(0);
    __global const uchar *bytes = (__global const uchar *)a;
    __global short *halves = (__global short *)out;
    halves[i + 1] = bytes[i] + bytes[i + 3] * 2 + ((__global const uchar *)(a + i))[1];
    if (bytes[i] > 9)
        ((__global uchar *)real)[i] = i;
}

KERNEL(private_arrays)
{
    int i = get_global_id(0);
    const int weights[3] = {1, 2, n};
    int history[4] = {a[i], i}, same[2], grid[2][2];
    for (int k = 0; k < 2; k++)
        same[k] = grid[k][0] = grid[k][1] = k + n;
    if (a[i] > 0)
        history[a[i] & 3] += 9;
    grid[i & 1][1] = -1;
    out[i] = history[0] + history[1] * weights[i % 3] + history[3] + same[i & 1] + grid[0][1]
           + sizeof history;
}

KERNEL(vectors_of_its_own)
{
    int i = get_global_id(0);
    float4 v = (float4)(f[i], 1, i, f[i] * 2), fixed = (float4)(1, 2, 3, n);
    if (a[i] > 0)
        v.xy = fixed.zw;
    union { float real; int bits; } pun;
    pun.real = v.x;
    real[i] = v.x + v.y * 2 + (v + fixed).w;
    out[i] = pun.bits + vload2(0, a + i / 2).y;
}

KERNEL(atomics)
{
    int i = get_global_id(0);
    atomic_inc(out);
    if (a[i] > 0)
        atomic_add(&out[1 + (a[i] & 3)], a[i] * 2);
    for (int k = 0; k < 2; k++)
        atomic_max(out + 9, a[i] + k);
    real[i] = atomic_xchg(out + 10 + i % 190, 5) < 100;
}

KERNEL(packed_members)
{
    int i = get_global_id(0);
    if (i < 8)
        out[i] = ((__global const Packed *)a)->values[i] + i;
}

KERNEL(interleaved_stores)
{
    size_t j = get_global_id(0);
    int i = j;
    if (i >= n / 5)
        return;
    int v = a[i];
    __global uchar *bytes = (__global uchar *)(out + n / 5 * 3);
    out[3 * i] = v;
    out[3 * i + 1] = i;
    out[3 * i + 2] = n;
    bytes[4 * j] = a[i] * 9;
    bytes[4 * j + 1] = v > 0;
    bytes[4 * j + 2] = 200;
    bytes[4 * j + 3] = -v;
    real[2 * i] = f[i];
    real[2 * i + 1] = v * 0.5f;
}

KERNEL(stores_that_only_look_interleaved)
{
    int i = get_global_id(0);
    if (i >= n / 5)
        return;
    real[2 * i] = f[i];
    real[2 * i + 1] = real[2 * i] + 1;
    out[3 * i] = a[i];
    out[3 * i + 1] = i;
    out[3 * i + 1] = n;
    __global int *tail = out + n / 5 * 3;
    __global float *other = real + n / 5 * 2;
    tail[2 * i] = i;
    other[2 * i + 1] = i;
}
