"""The launches on which `reorder` and `group` are checked. As a script, it uses Oclgrind."""

import numpy as np
from harness import Pair, oclgrind_queue

SOURCE = """
ulong asked(uint d) {
    return get_global_id(d) + 32 * get_global_size(d) + 1024 * get_global_offset(d);
}
int column(void) { return get_global_id(1); }

__kernel void asks_about_the_grid(__global long *out, int rows, int cols) {
    ulong sum = get_work_dim() + get_global_size(0) * 4 + get_global_offset(1) * 256;
    for (int d = 0; d < get_work_dim() + (rows < 0); d++) sum = sum * 4099 + asked(d);
    out[(get_global_id(2) * 32 + get_global_id(0)) * 32 + column()] += sum;
}

__kernel void guarded(__global long *out, int rows, int cols) {
    int row = get_global_id(0), col = get_global_id(1);
    if (row >= rows || col >= cols) return;
    out[(get_global_id(2) * 32 + row) * 32 + col] += row * 100 + col + 1;
}

__kernel void as_in_cuda(__global long *out, int rows, int cols) {
    int row = get_group_id(0) * get_local_size(0) + get_local_id(0);
    int col = get_group_id(1) * get_local_size(1) + get_local_id(1);
    out[row * 32 + col] += row * 100 + col + 1;
}

__kernel void two_digits(__global long *out, int rows, int cols) {
    int i = get_global_id(0), row = i % rows, col = i / rows;
    out[row * 64 + col] += i + get_global_size(0) * 4096 + get_work_dim();
}

__kernel void three_digits(__global long *out, int rows, int cols) {
    int i = get_global_id(0), z = i / (rows * cols), rest = i - z * rows * cols;
    out[(z * 32 + rest / cols) * 32 + rest % cols] += i + 1;
}"""
# The grid, the local size and the offset. The first has fewer dimensions than the kernels read.
GRIDS = [
    ((12,), None, None),
    ((7, 19), None, None),
    ((8, 18), (4, 3), (3, 5)),
    ((4, 6, 3), (2, 1, 3), (1, 0, 2)),
]


def arguments(rows=5, cols=7):
    return [np.arange(32 * 32 * 8), np.int32(rows), np.int32(cols)]


def check_grids(queue, spec):
    pair = Pair(queue, SOURCE, [spec])
    for grid, local, offset in GRIDS:
        for name, args in ("asks_about_the_grid", ()), ("guarded", ()), ("guarded", (30, 30)):
            pair.check(name, grid, arguments(*args), local=local, offset=offset)
    pair.check("as_in_cuda", (8, 18), arguments(), local=(4, 3))
    # There, the offset is no part of the kernel's ids.
    pair.check("as_in_cuda", (8, 18), arguments(), local=(4, 3), offset=(1, 2), falls_back=True)
    for name in "two_digits", "three_digits":
        for items in 105, 101:
            pair.check(name, (items,), arguments())
    return pair


if __name__ == "__main__":
    for each in "reorder:force=true", "group:force=true":
        check_grids(oclgrind_queue(), each)
    print("checked")
