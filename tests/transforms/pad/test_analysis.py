"""The conflicts that the pass finds, and what it does and says about them."""

from math import gcd
from pathlib import Path

import pad_cases
import pytest
from cltrans.transforms import BankPadding

import cltrans


def report(body, element="int", spec="pad:local_size=32", target="nvidia"):
    source = f"""
    __kernel void k(__global {element} *a, int n)
    {{
        __local {element} t[2048];
        int x = get_local_id(0);
        {body}
    }}"""
    return cltrans.transform(source, [spec], target=target).remarks[0].details


def degrees(*arguments, **more):
    return [each.before for each in report(*arguments, **more).accesses]


@pytest.mark.parametrize(("element", "lanes"), [("int", 32), ("long", 16), ("float4", 8)])
@pytest.mark.parametrize("stride", [1, 2, 3, 8, 12, 32, 33])
def test_wider_elements_are_served_in_phases(element, lanes, stride):
    assert degrees(f"a[x] = t[x * {stride}];", element) == [gcd(stride, lanes)]


@pytest.mark.parametrize(("stride", "degree"), [(1, 1), (4, 1), (5, 2), (12, 1), (17, 3), (32, 8)])
def test_bytes_share_a_word(stride, degree):
    assert degrees(f"a[x] = t[x * {stride}];", "uchar") == [degree]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("a[x] = t[7] + t[x / 16 * 32];", [1, 2]),  # one word serves many lanes
        ("if (x < 4) a[x] = t[x * 32];", [4]),
        ("if (x >= 4) return; a[x] = t[x * 32];", [4]),
        ("a[x] = x < 8 && t[x * 32] ? 1 : t[x];", [8, 1]),
        ("for (int s = 1; s <= 8; s *= 2) a[x] += t[x * s];", [(1 + 2 + 4 + 8) / 4]),
        ("for (int k = 0; k < n; k++) a[x] += t[x * 2 + k];", [2]),
        ("if (a[x]) a[x] = t[x * 4];", [4]),
        ("if (n == 1) a[x] = t[x * 4];", [4]),
        ("if (get_global_id(0) < n) return; a[x] = t[x * 4];", [4]),
        ("switch (n) { case 0: a[x] = t[x * 2]; break; default: a[x] = t[x * 8]; }", [2, 8]),
        ("a[x] = t[a[x]];", [None]),
        ("int at = x; if (a[x]) at = 0; a[x] = t[at];", [None]),
        ("int at = x; while (a[at]) at++; a[x] = t[at];", [None]),
    ],
)
def test_degrees(body, expected):
    assert degrees(body) == expected


def test_the_banks_are_the_targets():
    assert degrees("a[x] = t[x * 32];", target="intel-gpu") == [16]
    assert degrees("a[x] = t[x * 4];", spec="pad:banks=8,local_size=32", target="cpu") == [4]


def test_the_report_draws_which_lane_hits_which_bank():
    text = str(report("a[x] = t[x * 16];")).splitlines()
    assert text[0].split() == ["line", "6", "t[x", "*", "16]:", "degree", "16", "->", "1"]
    assert text[1].split()[:4] == ["lane", "0", "1", "2"]
    assert text[2].split()[2:] == ["0", "16"] * 16
    assert len(set(text[3].split()[2:])) == 32


@pytest.mark.parametrize(("side", "shape"), [(32, (32, 8, 1)), (16, (16, 16, 1)), (8, (8, 8, 1))])
def test_the_assumed_group_fits_the_tile(side, shape):
    source = f"""
    __kernel void k(__global int *a)
    {{
        __local int t[{side}][{side}];
        t[get_local_id(0)][get_local_id(1)] = a[0];
    }}"""
    (remark,) = cltrans.transform(source, ["pad"]).remarks
    assert remark.details.group == shape
    assert "assumed" in remark.message


def changed_lines(name, **more):
    diff = cltrans.transform(pad_cases.SUITE / f"{name}.cl", ["pad"], **more).diff()
    return [" ".join(line.split()) for line in diff.splitlines()[2:] if line[0] in "+-"]


@pytest.mark.parametrize("target", ["gpu", "nvidia"])
@pytest.mark.parametrize(("name", "array"), [("transpose", "tile"), ("gram", "rows_b")])
def test_the_classic_padding_is_the_whole_diff(target, name, array):
    assert changed_lines(name, target=target) == [
        f"- __local float {array}[TILE][TILE];",
        f"+ __local float {array}[TILE][TILE + 1];",
    ]


def test_a_cpu_and_an_array_without_conflicts_are_left_alone():
    assert changed_lines("transpose", target="cpu") == []
    source = "__kernel void k(__local int *t) { t[get_local_id(0)] = 1; }"
    for target, reason in (("cpu", "has no banks"), ("gpu", "no bank conflicts")):
        (remark,) = cltrans.transform(source, ["pad"], target=target).remarks
        assert not remark.applied
        assert reason in remark.message


@pytest.mark.parametrize(
    "spec", ["pad", pytest.param("pad:method=swizzle", marks=pytest.mark.slow)]
)
@pytest.mark.slow
def test_a_second_run_changes_nothing(spec):
    for source in (
        pad_cases.SOURCE,
        *(pad_cases.SUITE / f"{n}.cl" for n in pad_cases.suite_launches()),
    ):
        once = cltrans.transform(source, [spec], target="nvidia")
        twice = cltrans.transform(source, [spec, spec], target="nvidia")
        assert (twice.source, twice.plans) == (once.source, once.plans)
        assert cltrans.transform(once.source, [spec], target="nvidia").source == once.source


@pytest.mark.parametrize(
    "store", ["int r = 0; t[r][y * get_local_size(0) + x] = 1;", "put(t, 0, y * n + x);"]
)
def test_a_first_row_that_stands_for_the_whole_array_is_not_padded(store):
    source = f"""
    void put(__local int t[][32], int row, int at) {{ t[row][at] = 1; }}
    __kernel void k(__global int *a, int n)
    {{
        __local int t[32][32];
        int x = get_local_id(0), y = get_local_id(1);
        {store}
        *a = t[x][y];
    }}"""
    assert "padded" not in cltrans.transform(source, ["pad"]).remarks[0].message


def test_a_helper_that_another_kernel_needs_stays():
    source = """
    int at(__local int *t, int i) { return t[i * 32]; }
    __kernel void a(__global int *out) { __local int t[1024]; *out = at(t, get_local_id(0)); }
    __kernel void b(__global int *out) { __local int t[1024]; *out = at(t, 3); }"""
    output = cltrans.transform(source, ["pad"]).source
    assert all(line in output for line in source.splitlines() if "void a" not in line)
    assert "at_padded(t, get_local_id(0))" in output


@pytest.mark.parametrize(
    "options", ["local_size=0", "local_size=1x2x3x4", "banks=3", "method=shift"]
)
def test_bad_options(options):
    with pytest.raises(cltrans.UsageError, match=options.partition("=")[0]):
        cltrans.transform("", [f"pad:{options}"])


def test_a_shape_may_be_written_either_way():
    assert BankPadding(local_size="32x8") == BankPadding(local_size=[32, 8])


@pytest.mark.parametrize("name", ["scan", "sort_rows"])
def test_golden_files_show_the_current_output(name):
    """They are for readers. Refresh one with `cltrans apply -p pad --target nvidia`."""
    output = cltrans.transform(pad_cases.SUITE / f"{name}.cl", ["pad"], target="nvidia").source
    assert output == (Path(__file__).parent / "golden" / f"{name}.cl").read_text()


def test_a_helpers_name_does_not_pass_for_a_map():
    source = """int skewed_row(int x) { return x * 32; }
    __kernel void k(__global int *a) { __local int t[1024]; t[skewed_row(get_local_id(0))] = a[0]; }"""
    assert cltrans.transform(source, ["pad:local_size=32"]).remarks[0].applied


@pytest.mark.parametrize("length", ["(1L<<58)", "9223372036854775807L", "18446744073709551616"])
@pytest.mark.parametrize(
    "body",
    [
        "__local float t[32][N]; t[0][x * 32] = 1;",
        "__local float t[2][N][32]; t[0][x][0] = 1;",
        "__local struct { float v[N]; } t[32]; t[0].v[x * 32] = 1;",
    ],
)
def test_rows_too_long_for_any_device_are_left_alone(body, length):
    source = f"__kernel void k() {{ int x = get_local_id(0); {body} }}"
    result = cltrans.transform(source, ["pad:local_size=32"], options=[f"-DN={length}"])
    assert result.source == source
    assert "larger than any local memory" in result.remarks[0].message
