"""A function may be declared inside another, with or without names for its parameters."""

import numpy as np
import pytest
from harness import Pair

SOURCE = """
int total(const int *values, __local int *tile, int count)
{
    int twice(int);
    int thrice(int count);
    int sum = 0;
    for (int j = 0; j < 2; j++)
        sum += twice(values[j + count]) + thrice(tile[get_local_id(0) * 32 + j]);
    return sum;
}

int twice(int x) { return 2 * x; }
int thrice(int x) { return 3 * x; }

__kernel void k(__global int *a)
{
    int total(const int *, __local int *tile, int);
    __local int tile[32 * 32];
    int i = get_global_id(0), values[64];
    for (int j = 0; j < 64; j++)
        tile[get_local_id(0) * 32 + j % 32] = values[j] = a[i] * j;
    a[i] = total(values, tile, i % 7);
}"""


@pytest.mark.parametrize("first", ["widen:width=4", "pool:min_bytes=0", "pad"])
def test_results_stay_the_same(queue, first):
    pair = Pair(queue, SOURCE, [first, "unroll", "widen:width=2"], target="nvidia")
    assert pair.result.remarks[0].applied
    pair.check("k", (64,), [np.arange(64, dtype=np.int32)], local=(32,))
