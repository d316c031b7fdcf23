"""With AVX-512, LLVM 15 goes wrong where it spreads one bit of a mask register over a vector."""

import numpy as np
import pytest
from differential.case import Argument, Case, Kernel, Launch
from differential.worker import Worker, devices
from harness import Pair

import cltrans

SOURCE = """int parity(int value, int turn) { return (value ^ turn) & 1; }

__kernel void kernel0(__global int *out, __global const int *a, __global const int *u, int n)
{
    int i = get_global_id(0);
    float4 p = convert_float4(vload4(n, u));
    BODY
}"""
TESTS = "int x = p.x > 0 && p.y > 3, y = p.z < p.w;"
RISKY = [
    TESTS + "out[i] = ((a[i] ^ x) & 1) + ((a[i + 1] + y) & 1);",
    TESTS + "out[i] = ((a[i] > 0) & x) + ((a[i + 1] > 0) & y);",
    TESTS + "out[i] = parity(a[i], x) + parity(a[i + 1], y);",
    TESTS + "out[i] = (uint)(a[i] + x) % 2 + (uchar)((a[i + 1] + y) << 7);",
    TESTS + "out[i] = ((a[i] + x) | -2) + (a[i + 1] + y) * 0x80000000u;",
    TESTS + "out[i] = (((a[i] ^ x) << 3) & 8) + (((a[i + 1] ^ y) << 3) & 8);",
    "uchar x = -(p > 0).z; int y = (p > 0).y; out[i] = ((a[i] + x) & 1) + ((2 * i + y) & 1);",
    "int x = 0; if (p.x > 0 && p.y > 3) x = 1; out[i] = (a[i] ^ x) & 1;",
    "int x = n * 2; if (p.x > 0 && p.y > 3) x ^= 1; out[i] = (a[i] ^ x) & 1;",
    "int x = select(0, 1, p.x > 0 && p.y > 3); out[i] = (uint)(a[i] ^ x) << 30 << 1;",
    TESTS + "out[i] = bitselect(0, a[i] ^ min(x, 1), 1) + ((a[i + 1] + abs(y)) & 3 & 5);",
]
HARMLESS = [
    TESTS + "out[i] = a[i] + x < 3;",
    "if (a[i] > 0) out[i] = ((__global const uchar *)a)[i];",
    "out[i] = (i + n) & 1;",
    "out[i] = (a[i] ^ (n > 3)) & 1;",
    "out[i] = (a[i] ^ u[p.x > 0]) & 1;",
    "out[i] = a[i] * (p.x > 0 ? p.y : p.z);",
    "if (p.x > 0) for (int k = 0; k < n; k += 3) out[i] += (a[i] + k) & 1;",
]


def widened(body, target):
    result = cltrans.transform(SOURCE.replace("BODY", body), ["widen:width=8"], target=target)
    assert result.remarks[0].applied
    return result.source


def test_they_build_and_keep_their_results(queue):
    buffers = [Argument("data", "int32", length) for length in (64, 65, 16)]
    launches = [Launch([64], [16], None, [n], n) for n in range(4)]
    kernels = [Kernel("kernel0", [*buffers, Argument("scalar", "int32")], launches)]
    with Worker(devices()[queue.device]) as worker:
        for body in RISKY:
            case = Case(SOURCE.replace("BODY", body), kernels, ["widen:width=8"], None, None, [])
            (outcome,) = worker.run(case)
            assert (outcome.fault, outcome.changed_by) == (None, ["widen"]), body


@pytest.mark.parametrize("body", RISKY)
def test_only_a_target_with_the_fault_is_cured(body):
    assert "volatile" in widened(body, "cpu")
    assert "volatile" not in widened(body, "nvidia")


@pytest.mark.parametrize("body", HARMLESS)
def test_other_scalars_stay_as_they_are(body):
    assert "volatile" not in widened(body, "cpu")


@pytest.mark.on_a_cpu
def test_a_constants_first_value_stays_constant(queue):
    source = """
    __constant int4 LIMITS = (int4)(1, 2, 3, 4);
    __kernel void k(__global int4 *out)
    {
        __constant int4 turn = (int4)(0.1f * 3 == 0.3);
        int i = get_global_id(0);
        for (int j = 0; j < 2; j++) out[i] += (out[i] ^ turn ^ (LIMITS.x > out[64].y)) & 1;
    }"""
    pair = Pair(queue, source, ["unroll"], target="cpu")
    pair.check("k", (64,), [np.arange(260, dtype=np.int32)])
    assert pair.result.source.count("+ zero") == 2
