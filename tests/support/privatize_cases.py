"""The launches on which `privatize` is checked. As a script, it runs them on Oclgrind."""

import numpy as np
from harness import Pair, oclgrind_queue

SOURCE = """
#define KERNEL(name) __kernel void name(__global const int *a, __global int *s, \\
    volatile __global uint *u, __global int *out, int n)
#define I ((get_global_id(2) * 16 + get_global_id(1)) * 64 + get_global_id(0))

KERNEL(sums_that_wrap) {
    atomic_add(s + (a[I] & 7), INT_MAX);
    atomic_sub(&s[a[I] & 3], a[I]);
    (void)atomic_dec(u + 1);
    atom_inc(u + (a[I] & 1));
}

KERNEL(each_neutral_value) {
    int v = a[I];
    atomic_min(s, abs(v) + 5);
    atomic_max(s + 1, -(int)abs(v) - 5);
    atomic_xor(s + 2, v);
    atomic_min(u, v | 1u << 31);
    atomic_and(u + 1, v | ~15);
    atomic_or(u + 2, v & 48);
    if (n < 0) atomic_max(u + 3, 9);
}

void vote(__global int *bins, int at) {
    if (at < 0) return;
    atomic_add(bins + at % 11, get_global_size(0) + get_global_offset(1) + get_work_dim());
}

KERNEL(helpers_returns_and_moved_arguments) {
    s += 4;
    while (n-- > 0) {
        vote(s - 2, a[I] + n);
        if (a[I] == n) return;
    }
    out[I] = n + get_global_size(1);
}

#define count 3
typedef float cell;

KERNEL(negative_floats) {
    cell v = a[I] * 1.5f - count;
    atomic_add(s, v);
    atomic_sub(s + 1, v);
    atomic_xor(s + 2, v);
}

KERNEL(more_counters_than_fit) { atomic_inc(out + I % 5 * 4000); }

KERNEL(beside_one_that_stays) {
    atomic_inc(s + 1);
    atomic_add(s + 2, atomic_add(u, 0) & 1);
}

KERNEL(as_in_cuda) { atomic_add(s + 3, a[get_group_id(0) * get_local_size(0) + get_local_id(0)]); }
"""
GRIDS = [((61,), None, None), ((12, 10), (4, 5), (3, 2)), ((7, 3, 4), None, (1, 0, 2))]


def arguments():
    rng = np.random.default_rng(1)
    a, s, out = (rng.integers(-20, 21, n, np.int32) for n in (8192, 16, 20000))
    s[:2] = 99, -99
    return [a, s, np.full(4, 2**32 - 3, np.uint32), out, np.int32(3)]


def check_traps(queue, target):
    pair = Pair(queue, SOURCE, ["privatize:force=true"], target=target)
    for name in pair.result.plans.keys() - {"as_in_cuda"}:
        for grid, local, offset in GRIDS if name != "beside_one_that_stays" else GRIDS[:1]:
            pair.check(name, grid, arguments(), local=local, offset=offset)
    pair.check("as_in_cuda", (60,), arguments(), local=(6,))
    return pair


if __name__ == "__main__":
    for each in "gpu", "cpu":
        check_traps(oclgrind_queue(), each)
    print("checked")
