"""Widening kernels that depend on their work-groups, and several rows at once."""

from itertools import permutations

import numpy as np
import pad_cases
import pyopencl as cl
import pytest
from harness import Pair, assert_clean, oclgrind_queue

import cltrans

i32 = np.int32
GROUPS = """
#define AT (get_global_id(1) * 100 + get_global_id(0))
__kernel void ids(__global int *out, __local int *unused)
{
    if (get_local_id(0) >= 30)
        return;
    int sum = 0;
    for (uint d = 0; d < 3; d++)
        sum = (sum * 7 + get_local_id(d) + 3 * get_local_size(d) + 5 * get_group_id(d) + get_num_groups(d)) % 10007;
    out[AT] = sum + 11 * get_global_offset(0) + get_global_size(0);
}

int reduced(__local int *sums, int value)
{
    int lid = get_local_id(1) * get_local_size(0) + get_local_id(0);
    sums[lid] = value;
    for (int stride = 32; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < stride)
            sums[lid] += sums[lid + stride];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    return sums[0];
}

__kernel __attribute__((reqd_work_group_size(32, 2, 1)))
void reduction(__global int *out, __local int *sums)
{
    const int rounds = 2;
    __local int last, seen[rounds];
    int value = out[AT];
    for (int round = 0; round < rounds; round++) {
        value += reduced(sums, value) % 17;
        if (get_local_id(0) == 5 && get_local_id(1) == 1)
            seen[round] = last = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value += last;
    }
    out[AT] = value + seen[0];
}

__kernel void rows_that_are_aligned_or_not(__global int *out, __local int *tile)
{
    int x = get_local_id(0), lid = get_local_id(1) * 32 + x, y = get_local_id(1), sum = 0;
    for (int j = 0; j < 2; j++) {
        tile[lid] = out[700 + y * 3 + j * 32 + x];
        barrier(CLK_LOCAL_MEM_FENCE);
        sum += tile[63 - lid];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[AT] = sum;
}

__kernel void barriers_behind_data(__global int *out, __local int *ring)
{
    int lid = get_local_id(1) * 32 + get_local_id(0), value = out[AT];
    ring[lid] = 3;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int left = ring[lid]; left > 0; left--) {
        barrier(CLK_LOCAL_MEM_FENCE);
        ring[lid] = value;
        barrier(CLK_LOCAL_MEM_FENCE);
        value += ring[63 - lid] % 5;
    }
    out[AT] = value;
}"""
ROWS = """
#define X get_global_id(0)
#define Y get_global_id(1)
int place(int x) { return (Y - get_global_offset(1)) * 40 + x + get_global_size(1); }

__kernel void product(__global const int *in, __global int *out, int n)
{
    int x = X, y = Y, sum = 0;
    if (x >= n || y >= n - 20)
        return;
    for (int k = 0; k < 9; k++) {
        if (k == 7)
            break;
        sum += in[y * 9 + k] * in[k * n + x];
    }
    out[place(x)] = sum;
}

__kernel void rows_that_part(__global const int *in, __global int *out, int n)
{
    int x = X, y = Y, count = 0, own[3];
    for (int k = 0; k < 5; k++) {
        own[k % 3] = in[k + x] + y;
        if (in[y] % 5 == k && k > 2)
            break;
        for (int j = 0; j < y % 3; j++)
            count += j;
        atomic_inc(out);
    }
    out[place(x)] = count;
    if (in[y + x] & 1)
        return;
    out[place(x)] += own[y % 3];
}

__kernel void guards_on_rows(__global const int *in, __global int *out, int n)
{
    int x = X, y = Y, sum = 0;
    if (y == 4 || 17 - y < 2 || (uint)y - 1 > n || x < y)
        return;
    for (int k = 0; k < 3; k++)
        sum += in[k * n + x] * y;
    if (sum & 1) {
        if (y & 1)
            return;
        sum++;
    }
    out[place(x)] = sum;
}"""


def check_groups(queue, width, target):
    pair = Pair(queue, GROUPS, [f"widen:width={width}"], target=target)
    for name in pair.result.plans:
        args = [np.arange(800, dtype=i32), cl.LocalMemory(256)]
        pair.check(name, (64, 4), args, local=(32, 2), offset=(3, 2))


def check_rows(queue, rows, target):
    pair = Pair(queue, ROWS, [f"widen:width=4,rows={rows}"], target=target)
    data = np.random.default_rng(1).integers(0, 50, 400, dtype=i32)
    for name in pair.result.plans:
        assert pair.result.plans[name].variants[0].entry == f"{name}_x4x{rows}"
        for grid, offset in (((37, 19), (2, 1)), ((8, 1), None), ((40, 16), None)):
            pair.check(name, grid, [data, np.zeros(900, i32), i32(35)], offset=offset)


@pytest.mark.parametrize(
    ("width", "target"), [(2, "gpu"), (4, "gpu"), (8, "cpu"), (16, "cpu"), (32, "cpu")]
)
def test_groups(queue, width, target):
    check_groups(queue, width, target)


@pytest.mark.parametrize(("rows", "target"), [(2, "cpu"), (3, "gpu"), (8, "gpu")])
def test_rows(queue, rows, target):
    check_rows(queue, rows, target)


def test_clean_under_oclgrind(tool):
    assert_clean(tool("oclgrind"), __file__, options="-cl-opt-disable")


def test_a_group_that_the_width_does_not_divide_runs_the_original(queue):
    kernel = cltrans.Program(queue.context, GROUPS, ["widen:width=4"]).build().ids
    entries = [kernel.choose(queue, (24,), local, ())[0].entry for local in ((8,), (6,), None)]
    assert entries == ["ids_x4", "ids", "ids"]


@pytest.mark.parametrize("name", pad_cases.suite_launches())
def test_the_suites_kernels_with_local_memory(queue, name):
    grid, group, args = pad_cases.suite_launches()[name]
    pair = Pair(queue, (pad_cases.SUITE / f"{name}.cl").read_text(), ["widen:width=4"])
    pair.check(name, grid, args, local=group)


@pytest.mark.parametrize(
    "passes", list(permutations(["widen:width=2", "pad", "pool"])), ids="-".join
)
def test_the_three_passes_compose_in_every_order(queue, passes):
    source = """
    __kernel __attribute__((reqd_work_group_size(32, 4, 1)))
    void k(__global int *a, int n)
    {
        __local int tile[32][32];
        int own[20], x = get_local_id(0), y = get_local_id(1);
        int i = get_global_id(1) * 64 + get_global_id(0);
        for (int k = 0; k < n; k++)
            own[k] = a[i] * k + x;
        tile[x][y] = own[a[i] % max(n, 1)] * 3;
        barrier(CLK_LOCAL_MEM_FENCE);
        a[i] = tile[31 - x][3 - y] + own[7] * 5;
    }"""
    pair = Pair(queue, source, passes, target="nvidia")
    assert [r.applied for r in pair.result.remarks] == [True] * 3, pair.result.remarks
    pair.check("k", (64, 8), [np.arange(512, dtype=i32), i32(20)], local=(32, 4))


if __name__ == "__main__":
    check_groups(oclgrind_queue(), 4, "gpu")
    check_groups(oclgrind_queue(), 16, "cpu")
    check_rows(oclgrind_queue(), 3, "gpu")
    print("checked")
