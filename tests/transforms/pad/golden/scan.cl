#define GROUP 256

// Leaves 1 free after every 32 elements, to spread them over the banks.
int skewed(int i)
{
    return i + (i >> 5);
}

// Exclusive prefix sum of each block of 2 * GROUP values.
__kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void scan(__global const int *in, __global int *out)
{
    __local int tree[2 * GROUP + 15];
    int lid = get_local_id(0), base = get_group_id(0) * 2 * GROUP;
    tree[skewed(lid)] = in[base + lid];
    tree[skewed(lid + GROUP)] = in[base + lid + GROUP];

    int stride = 1;
    for (int active = GROUP; active > 0; active >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < active) {
            int right = stride * (2 * lid + 2) - 1;
            tree[skewed(right)] += tree[skewed(right - stride)];
        }
        stride <<= 1;
    }
    if (lid == 0)
        tree[skewed(2 * GROUP - 1)] = 0;
    for (int active = 1; active <= GROUP; active <<= 1) {
        stride >>= 1;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < active) {
            int right = stride * (2 * lid + 2) - 1;
            int left = tree[skewed(right - stride)];
            tree[skewed(right - stride)] = tree[skewed(right)];
            tree[skewed(right)] += left;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[base + lid] = tree[skewed(lid)];
    out[base + lid + GROUP] = tree[skewed(lid + GROUP)];
}
