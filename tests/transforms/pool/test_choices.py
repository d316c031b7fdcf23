"""Which arrays the pass takes, where it puts them, and what it says."""

from pathlib import Path

import pytest
from cltrans.transforms import PoolAllocator

import cltrans
from cltrans.passes.specs import as_transformation
from cltrans.plan.formula import Launch
from cltrans.presets import standard_passes

ROOT = Path(__file__).parents[3]
MIXED = """
#define LEVELS 40
__kernel void k(__global float *a)
{
    const float table[20] = {1, 2};
    float unwritten[20] = {3, 4}, small[16], large[17], deep[LEVELS], loaded[32];
    int i = get_global_id(0);
    small[i] = large[i] = deep[i] = loaded[i] = a[i];
    a[i] = table[i] + unwritten[i] + small[1] + large[1] + deep[1] + vload2(0, loaded).x;
}"""


@pytest.mark.parametrize(
    ("options", "taken"),
    [
        ("", "large, deep interleaved and loaded contiguous"),
        ("layout=contiguous", "large, deep, loaded contiguous"),
        ("min_bytes=0", "unwritten, small, large, deep interleaved and loaded contiguous"),
        ("min_bytes=129", "deep interleaved"),
        ("arrays=table+small", "table, small interleaved"),
        ("dimensions=LEVELS", "deep interleaved"),
    ],
)
def test_which_arrays_are_taken(options, taken):
    (remark,) = cltrans.transform(MIXED, [f"pool:{options}"]).remarks
    assert remark.applied
    assert remark.message.startswith(f"{taken}, in ")


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("struct { float *p; } s = {t}; s.p[0] = 1;", "stored in memory"),
        ("float *p = t, **q = &p; **q = 1;", "stored in memory"),
        ("float x, *p = n ? &x : t; *p = 1;", "may also point to 'x'"),
        ("*(float *)((size_t)t + 4) = 1;", "come back from an integer"),
    ],
)
def test_an_array_whose_pointers_cannot_be_followed(body, reason):
    source = f"__kernel void k(__global float *a, int n) {{ float t[LEN]; {body} *a = t[n]; }}"
    result = cltrans.transform(source, ["pool"], options="-DLEN=100")
    assert (result.source, result.remarks[0].applied) == (source, False)
    assert reason in result.remarks[0].message
    with pytest.raises(cltrans.SourceError, match=f"sized at run time.*{reason}"):
        cltrans.transform(source, ["pool"], options="-DLEN=n")


@pytest.mark.parametrize(
    ("spec", "target", "end", "applied"),
    [
        ("pool", "gpu", "48", False),
        ("pool", "gpu", "n", True),
        ("pool", "cpu", "48", True),
        ("pool:placement=local", "gpu", "48", True),
    ],
)
def test_an_array_that_a_gpu_keeps_in_registers_stays_there(spec, target, end, applied):
    source = f"""
    __kernel void k(__global float *a, int n)
    {{
        float t[48];
        for (int i = 0; i < {end}; i++)
            t[i] = a[i] + (i ? t[i - 1] : 0);
        a[0] = t[20] * t[47];
    }}"""
    assert cltrans.transform(source, [spec], target=target).remarks[0].applied == applied


@pytest.mark.parametrize(
    ("length", "spaces"),
    [("100", ["local"]), ("1000", []), ("5000", ["global"]), ("n", ["local", "global"])],
)
def test_the_standard_passes_use_global_memory_only_where_they_must(length, spaces):
    source = f"""__kernel void k(__global float *a, int n) {{
        float t[{length}];
        for (int i = 0; i < n; i++)
            t[i] = a[i];
        a[get_global_id(0)] = t[(int)a[n]];
    }}"""
    pool = standard_passes(cltrans.Target.of("nvidia"))["*"][1]
    variants = cltrans.transform(source, [pool], target="nvidia").plans["k"].variants
    assert [each.entry.removeprefix("k_") for each in variants if each.entry != "k"] == spaces


def test_the_launch_decides_between_local_and_global_memory():
    source = ROOT / "benchmarks" / "kernels" / "edit_distance.cl"
    plans = {
        target: cltrans.transform(source, ["pool"], options="-DMAX_LEN=len", target=target).plans
        for target in ("nvidia", "cpu")
    }

    def entry(target, length, left=48 << 10):
        given = Launch((4096,), (128,), arguments=(0, 0, 0, length, 9), local_memory_left=left)
        return plans[target]["edit_distance"].choose(given)[0].entry.removeprefix("edit_distance_")

    assert [entry("nvidia", 48), entry("nvidia", 4000)] == ["local", "global"]
    assert [entry("nvidia", 48, left=1000), entry("cpu", 48)] == ["global", "global"]


def test_a_fixed_size_keeps_the_original_and_a_run_time_size_does_not():
    source = ROOT / "benchmarks" / "kernels" / "tridiagonal.cl"
    fixed = cltrans.transform(source, ["pool"])
    assert fixed.plans["tridiagonal"].variants[-1].entry == "tridiagonal"
    assert not [line for line in fixed.diff().splitlines()[2:] if line.startswith("-")]
    sized = cltrans.transform(source, ["pool"], options="-DMAX_LEVELS=levels")
    assert "void tridiagonal(" not in sized.source and "void solve(" not in sized.source
    assert sized.plans["tridiagonal"].baseline == "pool:placement=global,layout=contiguous"


def test_names_can_be_chosen():
    names = "stack_type=arena,stack_top=lower,stack_end=upper"
    names += ",stack_argument=ydstack,stack_local=ylstack"
    source = cltrans.transform(MIXED, [f"pool:placement=global,layout=contiguous,{names}"]).source
    assert "*lower, *upper;\n} arena;" in source
    assert "arena ylstack = ydstack;" in source


def test_without_check_bounds_no_launch_waits():
    source = "__kernel void k(__global int *a) { int t[*a]; t[0] = 1; a[1] = t[0]; }"
    for check in (True, False):
        result = cltrans.transform(source, [PoolAllocator(stack_bytes=64, check_bounds=check)])
        kinds = {each.kind for each in result.plans["k"].variants[0].hidden}
        assert ("status" in kinds) == ("atomic_max" in result.source) == check


@pytest.mark.parametrize(
    "body",
    [
        "for (int j = 0; j < 3; j++) { barrier(1); if (a[j]) continue; a[j] = own(a[9]); }",
        "if (get_local_id(0)) a[0] = own(a[9]) + sometimes(a[8]); barrier(1);",
    ],
)
def test_a_vote_that_part_of_the_group_could_miss_is_refused(body):
    source = f"""
    int own(int n) {{ int t[n]; t[0] = 1; return t[0]; }}
    int sometimes(int waits) {{ if (waits) barrier(1); return 0; }}
    __kernel void k(__global int *a) {{ {body} }}"""
    with pytest.raises(cltrans.SourceError, match=r"vote.*check_bounds"):
        cltrans.transform(source, ["pool:stack_bytes=64"])


def test_spec_strings_read_back():
    given = PoolAllocator(arrays=["a", "b"], dimensions="N", check_bounds=False, max_bytes=5)
    assert as_transformation(str(given)) == given


@pytest.mark.parametrize(
    "options", ["placement=shared", "max_bytes=0", "stack_top=end", "stack_type=int", "arrays=a;b"]
)
def test_bad_options(options):
    with pytest.raises(cltrans.UsageError, match=options.partition("=")[0]):
        cltrans.transform(MIXED, [f"pool:{options}"])


def test_the_golden_file_shows_the_current_output():
    """It is for readers. Refresh it with `cltrans apply -p pool:placement=global`."""
    result = cltrans.transform(
        ROOT / "examples" / "kernels" / "median.cl", ["pool:placement=global"]
    )
    assert result.source == (Path(__file__).parent / "golden" / "median-global.cl").read_text()


SWAP = "if (t[j] > t[j + 1]) { float x = t[j]; t[j] = t[j + 1]; t[j + 1] = x; }"


@pytest.mark.parametrize(
    ("length", "work", "reason"),
    [
        (25, f"for (int i = 0; i < 25; i++) for (int j = 0; j < 24 - i; j++) {SWAP}", "registers"),
        (25, f"for (int j = 1; j < 24; j *= 2) {SWAP}", "registers"),
        (25, "twice(t);", "registers"),
        (25, f"for (int i = 0; i < n; i++) for (int j = 0; j < n - i; j++) {SWAP}", "in local"),
        (100, f"for (int i = 0; i < n; i++) for (int j = 0; j < n - i; j++) {SWAP}", "in local"),
        (300, "s = t[n]; for (int k = 0; k < n; k++) s = sin(s) + a[k];", "too little of its time"),
    ],
)
def test_local_memory_is_for_arrays_that_take_the_time(length, work, reason):
    source = f"""
    void twice(float *p) {{ for (int k = 0; k < 25; k++) p[k] *= 2; }}
    __kernel void k(__global float *a, int n)
    {{
        float t[{length}], s = 0;
        for (int k = 0; k < 25; k++)
            t[k] = a[get_global_id(0) + k * n];
        {work}
        a[get_global_id(0)] = s + t[12];
    }}"""
    (remark,) = cltrans.transform(source, ["pool:must_gain=true"], target="nvidia").remarks
    assert reason in remark.message
