"""Integer divisions: those that a driver treats differently on vectors, and those on doubles."""

import numpy as np
import pytest
from harness import Pair, launch

import cltrans
from cltrans.toolkit import Fault, Target

AT_RISK = Target(name="gpu", is_gpu=True, driver_faults=Fault.ZERO_DIVISOR)
SOURCE = """
int share(int a, int b) { return a / b; }
kernel void k(global const int *x, global const uchar *y, global int *out, int n, int m)
{
    int i = get_global_id(0), a = x[i], b = x[i + 1], r = 0;
    BODY
    out[i] = r + 1;
}"""


def remark(body, target="nvidia"):
    source = SOURCE.replace("BODY", body)
    return cltrans.transform(source, ["widen:width=4"], target=target).remarks[0]


def arguments(n):
    x = np.arange(65, dtype="i4") % 5 - 2
    return [x, x.astype("u1"), np.zeros(64, "i4"), np.int32(n), np.int32(1)]


@pytest.mark.parametrize(
    "body",
    [
        "r = a / b;",
        "r = a; r %= y[i];",
        "r = share(a, b);",
        "r = n / i;",
        "r = 5; if (a) r /= x[0];",
        "r = ((int2)(a, b) / (int2)(2, b)).y;",
        "r = a / x[0];",
        "if (a) r = a / b;",
        "if (b) r = a / (b - 1);",
        "if (b) r = a / (uchar)b;",
        "if (b || a) r = a / b;",
        "if (b) r = share(a, b); r += share(b, a);",
    ],
)
def test_a_divisor_that_data_may_make_zero_is_left_to_the_driver(body):
    assert "divisor may be zero" in remark(body).message
    assert remark(body, Target(name="cpu", is_gpu=False, driver_faults=Fault(0))).applied


@pytest.mark.parametrize(
    "body",
    [
        "r = b ? a / b : 0;",
        "if (b != 0 && a != 1) r = share(a, b) + i % b;",
        "if (!b) return; r = a % b;",
        "r = a / max(b, 1) + a / (y[i] + 1) + i / -1;",
        "uchar alpha = y[i]; if (alpha) r = a * 255 / alpha;",
        "int2 v = (int2)(a, b) / 2 + (int2)(a, b) / (int2)(3, n) + (int2)(b, a) % n; r = v.x ^ v.y;",
        "uchar2 v = (uchar2)(y[i], 7) / (uchar)2; r = v.x + v.y;",
    ],
)
def test_a_divisor_that_is_never_zero_is_widened(queue, body):
    assert remark(body).applied
    pair = Pair(queue, SOURCE.replace("BODY", body), ["widen:width=4"], target=AT_RISK)
    pair.check("k", (64,), arguments(3))


@pytest.mark.parametrize("n", [0, 1, 3])
def test_the_launch_checks_a_divisor_from_the_arguments(queue, n):
    source = SOURCE.replace("BODY", "r = m; if (b) r /= n - m; r += a / n + a % n;")
    pair = Pair(queue, source, ["widen:width=4"], target=AT_RISK)
    pair.check("k", (64,), arguments(n), falls_back=n < 3)


@pytest.mark.parametrize(
    "body, trap",
    [
        ("r = a / b + a % b;", "zero"),
        ("r = x[i] % x[0]; if (x[0]) r += share(a, x[0]);", "zero"),
        ("r = a; r %= i; a /= i; r += a;", "zero"),
        ("r = x[i] / x[i + 1] * x[i + 1];", "zero"),
        ("r = a * b / b;", "zero"),
        ("r = 1 / b;", "zero"),
        ("r = a / -1;", "-1"),
        ("if (b) r = a / b + a % b;", "-1"),
        ("if (b != 0 && b != -1) r = a / b * b + a % b;", None),
        ("r = (a + b / 2) / b + 3 * y[i] / b + a % x[0];", None),
        ("if (b > 0) r = a / b + a % b;", None),
        ("if (b) r = i / b + i % b;", None),
        ("uint c = a, d = b; if (d) r = c / d + c % d;", None),
        ("r = a / b;", None),
        ("r = a % b + a / n + a / 3;", None),
    ],
)
def test_a_division_that_a_cpu_driver_may_do_another_way_must_not_trap(body, trap):
    found = remark(body, "cpu")
    assert f"divisor may be {trap}" in found.message if trap else found.applied


@pytest.mark.parametrize("n", [-2, -1, 0, 3])
def test_the_launch_checks_the_divisor_of_a_quotient_and_its_remainder(queue, n):
    source = SOURCE.replace("BODY", "a = a == 2 ? INT_MIN : a; r = a / n ^ a % n;")
    target = Target(name="cpu", is_gpu=False, driver_faults=Fault.PAIRED_DIVISIONS)
    pair = Pair(queue, source, ["widen:width=4"], target=target)
    pair.check("k", (64,), arguments(n), falls_back=n in (-1, 0))


@pytest.mark.parametrize(
    "body",
    [
        "r = a / b * b;",
        "r = a / n * n;",
        "r = a / b ^ a % b;",
        "int2 v = (int2)(a, b), w = v / n + v % n; r = w.x ^ w.y;",
    ],
)
def test_a_division_by_zero_gives_what_it_gave_whether_widened_or_not(queue, body):
    pair = Pair(queue, SOURCE.replace("BODY", body), ["widen:width=8"])
    theirs, ours = (launch(queue, x.k, (64,), arguments(0)) for x in (pair.original, pair.program))
    np.testing.assert_array_equal(ours[2], theirs[2])


OF_FLOATS = """
double ratio(double a, double b) { return a / b; }
kernel void k(global const float *x, global float *out, global double *wide)
{
    int i = get_global_id(0);
    float a = x[i], b = x[i + 1];
    BODY
}"""


@pytest.mark.parametrize(
    "body, is_at_risk",
    [
        ("out[i] = a / (double)b;", True),
        ("out[i] = a / 255.0;", True),
        ("a /= 3.0; out[i] = a;", True),
        ("out[i] = convert_float(ratio(a, b));", True),
        ("out[i] = sqrt((double)a);", True),
        ("out[i] = a / b + sqrt(a);", False),
        ("out[i] = (a / b) * 0.1;", False),
        ("wide[i] = (a / b) + (double)a;", False),
    ],
)
def test_exact_keeps_the_last_bit_of_a_division_that_the_driver_may_narrow(queue, body, is_at_risk):
    source = OF_FLOATS.replace("BODY", body)

    def is_widened(spec, target):
        return cltrans.transform(source, [spec], target=target).remarks[0].applied

    assert is_widened("widen:width=4,exact=true", "nvidia") != is_at_risk
    assert is_widened("widen:width=4,exact=true", "cpu")
    assert is_widened("widen:width=4", "nvidia")
    if not is_at_risk:
        x = np.random.default_rng(1).uniform(1, 99, 65).astype("f4")
        pair = Pair(queue, source, ["widen:width=4,exact=true"])
        pair.check("k", (64,), [x, np.zeros(64, "f4"), np.zeros(64)])


EXTREMES = """
kernel void quotients(global const T *a, global const T *b, global T *out, T n)
{
    int i = get_global_id(0);
    out[i] = a[i] / b[i] ^ a[i] / n;
}
kernel void remainders(global const T *a, global const T *b, global T *out, T n)
{
    int i = get_global_id(0);
    out[i] = a[i] % b[i] ^ a[i] % n;
}"""


@pytest.mark.declined_with(Fault.ZERO_DIVISOR)
@pytest.mark.parametrize("options", ["", "-cl-fast-relaxed-math -cl-single-precision-constant"])
@pytest.mark.parametrize(("element", "kind"), [("int", "i4"), ("uint", "u4")])
def test_whole_quotients_and_their_neighbours_are_exact(queue, element, kind, options):
    rng, limits = np.random.default_rng(1), np.iinfo(kind)
    b = np.maximum(rng.integers(0, limits.max, 30_000) >> rng.integers(0, 32, 30_000), 1)
    b[::7] = 49  # whose reciprocal rounds down
    a = rng.integers(limits.min, limits.max, b.size) // b * b + rng.integers(-1, 2, b.size)
    a[::11], a[::13] = limits.max, limits.min
    b *= rng.choice([1, -1 if limits.min else 1], b.size)
    a = np.clip(a, limits.min + (b == -1), limits.max)
    arrays = [each.astype(kind) for each in (a, b, 0 * a)]
    pair = Pair(queue, f"typedef {element} T;{EXTREMES}", ["widen:width=8"], options.split())
    for name in ("quotients", "remainders"):
        pair.check(name, b.shape, [*arrays, np.dtype(kind).type(49)])
    target = Target.of(queue.device)
    if target.has_vector_registers and target.max_vector_bits >= 1024:
        assert "double8" in pair.result.source


@pytest.mark.parametrize("before", ["", "#define double float\n"])
def test_a_cpu_divides_integers_as_doubles(queue, before):
    source = before + SOURCE.replace("BODY", "r = a * 40000001 / n;")
    target = Target(name="cpu", is_gpu=False)
    assert "double8" in cltrans.transform(source, ["widen:width=8"], target=target).source
    Pair(queue, source, ["widen:width=8"]).check("k", (64,), arguments(3))


def test_a_cpu_without_doubles_divides_integers_as_they_are():
    target = Target(name="small", is_gpu=False, macros=())
    source = SOURCE.replace("BODY", "r = a / n;")
    assert "double" not in cltrans.transform(source, ["widen:width=8"], target=target).source
