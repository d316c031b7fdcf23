from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest

import cltrans
from cltrans.testing import check_pass

SOURCE = Path(__file__).with_name("kernels.cl")
KERNELS = list(cltrans.transform(SOURCE).plans)


@pytest.mark.parametrize("kernel", KERNELS)
def test_results_stay_the_same(queue, kernel):
    args = [np.random.default_rng(0).integers(0, 99, 72, np.int32), np.ones(64, np.int32)]
    check_pass(
        "unroll:factor=4",
        SOURCE,
        kernel,
        global_size=(64,),
        local_size=(8,),
        args=args,
        queue=queue,
    )


def test_only_loops_that_cannot_be_written_out_remain():
    result = cltrans.transform(SOURCE, ["unroll"])
    assert result.source.count("for (") == 4
    assert [remark.kernel for remark in result.remarks if not remark.applied] == []
    assert "out[g] += a[g + 4] * folded(4);" in result.source.replace("(4)]", "4]")


@pytest.mark.parametrize(
    ("loop", "reason"),
    [
        ("for (int k = 0; k < n; k++) a[k] = 0;", "not a constant"),
        ("for (int k = 0; k < 17; k++) a[k] = 0;", "more than max_trips=16"),
        ("for (uchar k = 0; k < 256; k += 128) a[k] = 0;", "more than max_trips"),
        ("for (float k = 0; k < 2; k++) a[0] += k;", "not a constant"),
        ("for (volatile int k = 0; k < 2; k++) a[k] = 0;", "may change 'k'"),
        ("for (int k = 0; k < 2; k++) { if (n) continue; a[k] = 0; }", "break or a continue"),
        ("switch (n) for (n = 0; n < 2; n++) { case 1: a[n] = 0; }", "case label"),
        ("for (n = 0; n < 2; n++) { int w[sizeof a[n]] = {1}; a[n] = w[n]; }", "names its counter"),
        ("for (char k = 0; k < 2; k++) a[k] = sizeof(int[sizeof(int[sizeof k])]);", "its counter"),
        ("for (char k = 0; k < 2; k++) a[k] = (int[2 * sizeof k]){1}[n];", "names its counter"),
        ("for (int k = 0; k < 2; k++) {\n#pragma unroll sizeof(k)\nwhile (--*a); }", "its counter"),
        ("\n#pragma unroll 1\nfor (int k = 0; k < 2; k++) a[k] = 0;", "nothing to change"),
    ],
)
def test_why_a_loop_stays(loop, reason):
    source = f"__kernel void k(__global int *a, int n) {{ {loop} }}"
    result = cltrans.transform(source, ["unroll"])
    assert result.source == source
    assert reason in result.remarks[0].message


def nest(depth):
    loops = (f"for (int k{n + 1} = k{n}; k{n + 1} < k{n} + 2; k{n + 1}++)" for n in range(depth))
    return f"__kernel void k(__global int *a) {{ const int k0 = 0; {' '.join(loops)} a[k{depth}] += k3; }}"


def test_a_nest_of_dependent_loops_is_written_out_only_so_far(queue):
    check_pass("unroll", nest(8), "k", global_size=(1,), args=[np.ones(64, "i4")], queue=queue)
    assert len(cltrans.transform(nest(30), "unroll").source) < 30_000


def test_a_label_keeps_a_statement(queue):
    source = "__kernel void k(__global int *a) { switch (a[0]++) { case 1: for (int j = 0; j < 0; j++) a[1]++; } }"
    check_pass("unroll", source, "k", global_size=(1,), args=[np.ones(2, "i4")], queue=queue)


def test_what_is_unreadable_stops_each_caller_and_no_other_function():
    loop = "int s = 0; for (int j = 0; j < 2; j++) s += j; return s"
    source = f"""
        int plain(void) {{ {loop}; }}
        int odd(void) {{ {loop} + plain() + vendor_thing(); }}
        int caller(void) {{ {loop} + odd(); }}
        int other(void) {{ {loop} + plain(); }}
        __kernel void k(__global int *a) {{ a[0] = caller() + other(); }}"""
    remarks = cltrans.transform(source, "unroll").remarks
    assert sorted(each.location.line for each in remarks if each.applied) == [2, 5]


def test_a_pragma_that_the_compiler_ignores_draws_no_warning(queue):
    source = """kernel void k(global float *out, global const float *a, int w, int n) {
        int x = get_global_id(0);
        if (x >= w) return;
        for (int j = 0; j < n; j++) out[x] += a[j] / (x - a[j]); }"""
    passes = ["promote:force=true", "widen:width=16", "unroll:factor=4"]
    result = cltrans.transform(source, passes, target=queue.device)
    assert "#pragma unroll 4" in result.source
    cl.Program(queue.context, result.source).build(["-Werror"])
