// The work-items share nothing, so with WAIT defined as nothing the results are the same.
#define KERNEL(name) __kernel void name(__global int *out, __global const int *data, int m)
#define I get_global_id(0)
#define L get_local_id(0)

KERNEL(uneven_loop_in_a_loop_with_barriers)
{
    int x = data[I], r = x;
    for (int t = 0; t < m; t++) {
        for (uint j = 0; j <= L; j++)
            r = (r * 3 + x ^ (r >> 3)) & 0xffff;
        WAIT;
        r += t;
        WAIT;
    }
    out[I] = r;
}

KERNEL(branch_after_a_barrier_in_a_branch)
{
    int r = I;
    bool chosen = data[I] > 1;
    if (m > 0) {
        WAIT;
        for (int k = 0; k < m; k++)
            r = r * 17 + k;
        if (chosen)
            out[I] ^= r + 1;
    }
    out[I] += r;
}

KERNEL(groups_return_before_and_items_after)
{
    int own[4] = {data[I], m, 5};
    const int first = data[I] & 3;
    if (get_group_id(0) == 1)
        return;
    own[first] += L;
    WAIT;
    if (L % 3 == 0)
        return;
    out[I] = own[first] + own[m] * 7;
}

void step_on(int *value, int by)
{
    *value += by;
    WAIT;
    *value *= 3;
}

KERNEL(loop_that_only_looks_uneven)
{
    int r = data[I];
    for (int at = L; at < m * get_local_size(0); at += get_local_size(0))
        step_on(&r, at);
    m += r;
    WAIT;
    out[I] = m;
}
