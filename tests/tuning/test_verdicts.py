"""What makes two versions the same: each element by itself, on the launch that the user makes."""

import numpy as np
import pyopencl as cl
import pyopencl.array
import pyopencl.tools
import pytest
from bad_passes import Recount

import cltrans
from cltrans.frontend.unit import load
from cltrans.runtime.transforming import SourceOnDevices
from cltrans.testing import check_pass
from cltrans.tuning.bench.process import InProcessWorker
from cltrans.tuning.contender import Contender
from cltrans.tuning.inputs import host_launch
from cltrans.tuning.session import Session
from cltrans.tuning.verify.refill import refillable

N = 4096
KERNEL = (
    "%s __kernel void k(__global const float *a, __global %s *o) { int i = get_global_id(0); %s }"
)
A = np.random.default_rng(0).uniform(0.5, 1, N).astype("f4")
ZEROS = np.zeros(N, "f4")


def version(text):
    return Contender.of("original", cltrans.transform(text), "k", None)


def launch_of(queue, text, args, items=N):
    return host_launch(queue, version(text).version, ((items,), None, None), args)


def verdicts(queue, old, *new, args=(A, ZEROS), out="float", helpers="", items=N):
    """For each new body, its first mismatch as text, or None. It is `compare` without the timing."""
    old, *new = (KERNEL % (helpers, out, body) for body in (old, *new))
    source = SourceOnDevices(load(old), None, queue.context, [queue.device])
    session = Session(
        InProcessWorker(queue, launch_of(queue, old, args, items), None), source, version(old)
    )
    found = [next(map(str, session.verify(version(each)).mismatches), None) for each in new]
    assert session.unchanged().notes == ()
    return found


def test_a_small_component_is_judged_beside_large_ones(queue):
    body = "float x = a[i]; o[i] = (float4)(x * 1e4f, x * 2e4f, as_float(%s), %s);"
    old, sign, index = (body % each for each in [("i", "x/99"), ("i", "-x/99"), ("0", "x/99")])
    found = verdicts(queue, old, sign, index, args=(A, np.zeros((N, 4), "f4")), out="float4")
    assert [each.split(" is ")[0] for each in found] == ["o[0, 3]", "o[1, 2]"]


def test_each_member_of_a_struct_is_judged_by_itself(queue):
    body = "o[i].large = a[i] * 1e6f; o[i].small = %s; o[i].count = i;"
    old, right, wrong = (body % each for each in ("a[i] / 1e4f", "a[i] * 1e-4f", "a[i] / 9999"))
    rows, helpers = np.zeros(N, "f4,f4,i4"), "typedef struct { float large, small; int count; } S;"
    found = verdicts(queue, old, right, wrong, args=(A, rows), out="S", helpers=helpers)
    assert (found[0], bool(found[1])) == (None, True)


def test_an_update_is_judged_by_its_own_size(queue):
    bodies = "o[i] += a[i] * .01f;", "o[i] += a[i] * .0105f;", "", "o[i] += a[i] / 100;"
    wrong, empty, right = verdicts(queue, *bodies, args=(A, A * 200))
    assert (bool(wrong), bool(empty), right) == (True, True, None)
    assert all(verdicts(queue, "o[i] += a[i] * 1e-7f;", "", args=(A, A.copy())))


@pytest.mark.parametrize(
    ("old", "right", "wrong"),
    [
        # Every result is nothing but the rounding error of a product.
        (
            "float p = a[i] * a[i], q = a[i] * a[i]; o[i] = p - q;",
            "o[i] = fma(a[i], a[i], -(a[i] * a[i]));",
            "o[i] = a[i] * 1e-4f;",
        ),
        # No float comes in, the built-in is in a helper, and its last bit differs.
        (
            "o[i] = grown(i + 1) - 1;",
            "o[i] = nextafter(grown(i + 1), 9.0f) - 1;",
            "o[i] = grown(i + 20) - 1;",
        ),
        (
            "float2 s = 0; for (int j = 0; j < 64; j++) { float2 p = (a[j] - .75f) * (float2)(a[i ^ j], 3); s += p; } o[i] = fmax(s.x - s.y / 4, 0);",
            "float s = 0, t = 0; for (int j = 0; j < 64; j++) s = fma(a[j] - .75f, a[i ^ j], s), t += (a[j] - .75f) * 3; o[i] = fmax(s - t / 4, 0);",
            "float s = 0, t = 0; for (int j = 0; j < 63; j++) s = fma(a[j] - .75f, a[i ^ j], s), t += (a[j] - .75f) * 3; o[i] = fmax(s - t / 4, 0);",
        ),
        # With noise, this loop would never see the same value twice.
        (
            "float x = 1, y; do { y = x; x = fmax(y * .7f, a[i] * .3f); } while (x != y); o[i] = exp(x * 1e-4f) - 1;",
            "o[i] = expm1(a[i] * .3f * 1e-4f);",
            "o[i] = expm1(a[i] * 1e-4f);",
        ),
    ],
    ids=["contraction", "built-in", "long sum", "converging loop"],
)
def test_results_that_cancel_may_differ_by_rounding_alone(queue, old, right, wrong):
    helpers = "float grown(int n) { return exp(n * 1e-6f); }"
    found = verdicts(queue, old, right, wrong, helpers=helpers, args=(A, A.copy()))
    assert (found[0], bool(found[1])) == (None, True)


def test_another_branch_is_no_rounding_error(queue):
    body = "o[i] = sqrt((float)i) %s 5 ? a[i] : 0;"
    assert verdicts(queue, body % "<=", body % "<")[0].endswith("; 1 elements differ")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("if (a[i] > .7f) o[i] = a[i]; else o[i] = 0;", "if (a[i] > .7f) o[i] = a[i];"),
        ("o[i] = a[i] * 1e12f;", "o[i] += a[i] * 1e12f;"),
        ("o[i] += a[i];", "o[i] = a[i];"),
        ("if (i < 9) o[i] = 1;", "o[i] = i < 9;"),
    ],
)
def test_zeros_in_an_output_hide_nothing(queue, old, new):
    assert verdicts(queue, old, new)[0].startswith("with other contents in o, o[")


def test_what_the_kernel_reads_keeps_its_contents(queue):
    assert verdicts(queue, "o[i] = fmin(o[i], 1) * 2;", "o[i] *= 2;", args=(A, A.copy())) == [None]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("x[i] = y[i];", "x y"),
        ("x[i] = 0; x[i] += y[i]; if (x[i] < 0) x[i] = 0;", "x y"),
        ("atomic_inc(&x[y[i]]);", "x"),
        ("int at = atomic_inc(x); y[at] = i;", "y"),
        ("while (atomic_xchg(x, 1)) {} y[0]++;", "y"),
        ("__global int *row = x + i; *(y + first(row)) = 1;", "y"),
        ("int t[2]; __global int *p = y; p[i] = x[i]; t[y[i]] = 1;", ""),
        ("int at = 0; if (x[i]) at = 9; vstore2((int2)1, at, y);", "y"),
        ("if (x[i]) y[i - 1] = 0;", "y"),
    ],
)
def test_indices_counters_and_locks_are_never_refilled(queue, body, expected):
    text = f"""int first(__global int *p) {{ return *p; }}
    __kernel void k(__global int *x, __global int *y) {{ int i = get_global_id(0); {body} }}"""
    launch = launch_of(queue, text, [np.zeros(8, "i4"), np.zeros(8, "i4")])
    assert refillable(cltrans.transform(text).trees().module, "k", launch) == expected.split()


def sharing(queue, kind, shift):
    """Two arguments of N floats, of which the second starts `shift` floats after the first."""
    host, flags = np.tile(A, 2), cl.mem_flags
    if kind == "numpy":
        return host[:N], host[shift:][:N]
    if kind == "host memory":
        return [
            cl.Buffer(queue.context, flags.USE_HOST_PTR, hostbuf=host[at:][:N]) for at in (0, shift)
        ]
    pool = cl.tools.MemoryPool(cl.tools.ImmediateAllocator(queue)) if kind == "pool" else None
    array = cl.array.to_device(queue, host, pool)
    if kind == "sub-buffers":
        return [array.data.get_sub_region(4 * at, 4 * N) for at in (0, shift)]
    return array[:N].data, array[shift:][:N]


@pytest.mark.parametrize(
    ("kind", "shift"),
    [
        ("numpy", 0),
        ("numpy", 1024),
        ("sub-buffers", 1024),
        ("array", 1024),
        ("pool", 1024),
        ("host memory", 1),
    ],
)
def test_arguments_overlap_as_they_do_for_the_user(queue, kind, shift):
    if shift == 1 and not queue.device.host_unified_memory:
        pytest.skip("the device works on copies of host memory")
    read = f"((volatile __global const float *)a)[i + {shift}]"
    bodies = f"o[i] = 1; o[i] += {read};", "o[i] = 2;", f"o[i] = 1 + {read};"
    right, wrong = verdicts(queue, *bodies, args=sharing(queue, kind, shift), items=1)
    assert (right, bool(wrong)) == (None, True)


@pytest.mark.parametrize("kind", ["numpy", "sub-buffers", "host memory"])
def test_arguments_that_only_touch_stay_apart(queue, kind):
    launch = launch_of(queue, KERNEL % ("", "float", ""), sharing(queue, kind, N))
    assert [list(block) for block in launch.blocks] == [["a"], ["o"]]


def test_a_comparison_that_shows_nothing_says_so(queue):
    launch = {"global_size": (N,), "args": [A, ZEROS], "queue": queue, "budget": 0}
    text = KERNEL % ("", "float", "o[get_group_id(0) * get_local_size(0) + get_local_id(0)] = 3;")
    for report in cltrans.compare(text, "k", [["widen:width=4"], ["unroll"]], **launch):
        assert report.verdict == "inconclusive: the new code never ran"
        assert report.notes[0].startswith("the new code never ran: ")
        assert "results match" not in str(report)
    other = f"#pragma OPENCL FP_CONTRACT OFF\n{text}"
    assert cltrans.compare(text, "k", other=other, **launch).doubts == ()
    report = cltrans.compare(KERNEL % ("", "float", "o[i] = exp(a[i] * 1e3f);"), "k", **launch)
    assert report.verdict == "inconclusive: the original writes only NaN and infinities"


def test_check_pass_and_tune_look_behind_zeros_too(queue):
    text = KERNEL % ("", "float", "if (i < 40) o[i] = i < 9;")
    launch = {"global_size": (N,), "args": [A, ZEROS], "queue": queue}
    with pytest.raises(AssertionError, match=r"other contents in o, o\[40\] is 0.0"):
        check_pass([Recount(), "widen:width=2"], text, "k", **launch)
    best = cltrans.tune(text, "k", candidates=[[Recount()], [Recount(41)]], **launch)
    assert [trial.status for trial in best.trials] == ["wrong", "wrong"]
