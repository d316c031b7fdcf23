"""What widen decides, and what it says when it declines."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import widen_cases
from harness import Pair

import cltrans
from cltrans.plan.formula import Launch

BITS = {"char": 8, "short": 16, "int": 32, "float": 32, "long": 64, "double": 64}


def widen(body, spec="widen:width=4", before="", **arguments):
    head = "__kernel void k(__global int *a, int n)\n{\nint i = get_global_id(0);"
    source = f"{before}\n{head}\n{body}\n}}"
    return source, cltrans.transform(source, [spec], **arguments)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("a[i] = work_group_any(i);", "works on the group's work-items"),
        ("a[i] = get_sub_group_id();", "ties the kernel to its sub-groups"),
        (
            "switch (a[i]) { case 0: a[i]++; default: barrier(1); }",
            "reach a barrier here one by one",
        ),
        ("a[i] = acme_bfe(i, 1, 2);", "does not know the function 'acme_bfe'"),
        ("a[i] = sub_group_shuffle_xor(i, 1);", "sub_group_shuffle_xor works on the group's"),
        ("a[i] = convert_int((int2)(i));", "no single overload of 'convert_int'"),
        ("int4 v = convert_int4(i); a[i] = v.y;", "no single overload of 'convert_int4'"),
        ("a[i] = min(i, 2u);", "no single overload of 'min'"),
        ("a[i] = ((volatile __global int *)a)[0];", "volatile access"),
        ("while (atomic_cmpxchg(a, 0, 1)) {} a[i + 1] = 1; atomic_xchg(a, 0);", "may wait"),
        ("int e, was; do { e = 0; was = atomic_cmpxchg(a, e, i); } while (was != e);", "may wait"),
        ("int e; do e = *a & ~1; while (atomic_cmpxchg(a, e, e | 1) != e); a[i] = 1;", "may wait"),
        ("if (a[i]) goto end; a[i] = 1; end: ;", "goto has no masked form"),
        ("__constant int c = 3; a[i] = c;", "move it to file scope"),
        ("struct S { const int x; } s; a[i] = a[i] + (&s)->x;", "cannot be held once"),
        ("float t[n]; a[i] = t[0];", "depends on a variable"),
        ("a[a[0] ? 0 : 1] = atomic_inc(a + 2) + *(int[]){i};", "store it in a variable"),
    ],
)
def test_declines_with_the_place_and_the_reason(body, reason):
    source, result = widen(body)
    (remark,) = result.remarks
    assert (remark.transformation, remark.kernel, remark.applied) == ("widen", "k", False)
    assert reason in remark.message
    assert remark.location.line == 5
    assert result.source == source
    assert len(result.plans["k"].variants) == 1


def test_declines_what_would_only_be_looped_over():
    _, result = widen('printf("%d", i);')
    assert "only be looped over" in result.remarks[0].message


def test_declines_where_a_parameter_hides_a_builtin_it_needs():
    body = "{ int x = a[get_global_id(0)]; if (x) x = select; a[get_global_id(0)] = x; }"
    result = cltrans.transform(
        f"__kernel void k(__global int *a, int select) {body}", ["widen:width=4"]
    )
    assert "rename it" in result.remarks[0].message


def test_declines_where_private_arrays_would_overflow_the_stack():
    _, result = widen(
        "float t[65536]; t[n] = a[i]; a[i] = t[0] + 1;", "widen:width=16", target="cpu"
    )
    assert "its private arrays would take" in result.remarks[0].message


def test_a_kernel_whose_output_would_be_invalid_does_not_cost_the_file():
    good = "struct S { int x; }; __kernel void good(__global int *a) { a[get_global_id(0)] = 1; }"
    _, result = widen(
        "struct S s; { struct S { long y[3]; }; a[i] = sizeof s + a[i]; }", before=good
    )
    assert [(r.kernel, r.applied) for r in result.remarks] == [("good", True), ("k", False)]


@pytest.mark.parametrize("macro", ["value", "active", "p", "mask", "Unaligned"])
def test_support_functions_avoid_macros(macro):
    body = "if (a[i] > 0) a[i] = a[i + 1];"
    _, result = widen(body, "widen:width=8", options=f"-D{macro}=7", target="cpu")
    assert result.remarks[0].applied


@pytest.mark.parametrize("selector", ["n", "a[i]"])
def test_a_long_switch_does_not_nest(selector):
    cases = "".join(f"case {n}: x = {n * n}; break;" for n in range(300))
    _, result = widen(f"int x = 0; switch ({selector}) {{ {cases} }} a[i] = x;")
    assert result.remarks[0].applied


def test_what_the_kernel_computes_in_vain_is_left_out():
    body = "float unused = 0; for (int k = 0; k < n; k++) unused += exp((float)a[k]); a[i] = i;"
    output = widen(body)[1].source
    assert (output.count("exp("), output.count("k < n")) == (1, 1)


def test_names_the_lines_that_run_lane_by_lane():
    _, result = widen("int x = a[i] * 2;\natomic_add(a, x);")
    assert result.remarks[0].message.endswith("lane by lane at line 6")


@pytest.mark.parametrize(
    ("name", "target", "entry"),
    [
        ("saxpy", "nvidia", "saxpy_x4"),
        ("brighten", "nvidia", "brighten_x16"),
        ("mandelbrot", "nvidia", "mandelbrot"),
        ("mandelbrot", "cpu", "mandelbrot_x16"),
        ("fir", "cpu", "fir_x32"),
    ],
)
def test_the_width_follows_the_kernel_and_the_target(name, target, entry):
    plan = cltrans.transform(widen_cases.SUITE / f"{name}.cl", ["widen"], target=target).plans[name]
    assert plan.choose(Launch((4096, 4096), arguments=(4096,) * 8))[0].entry == entry
    assert plan.choose(Launch((8,)))[0].entry == name


@pytest.mark.parametrize(
    ("body", "on_cpu", "on_gpu"),
    [
        ("a[i] = a[i] * 2 + 1;", True, True),
        ("a[i] = a[n + (a[i] & 255)];", False, True),
        ("if (a[i] > 5) a[i] = 1;", False, True),
        (
            "int v = a[n + (a[i] & 255)]; do { v = v * v + (v >> 3); } while (0); a[i] = v;",
            False,
            True,
        ),
        ("float x = a[i]; if (x > 9) x = sin(x); a[i] = x;", True, False),
        (
            "int s = 0; for (int k = -2; k < 3; k++) if (i + k >= 0) s += a[n + i + k]; a[i] = s;",
            True,
            False,
        ),
    ],
)
def test_leaves_alone_what_is_measured_to_lose(body, on_cpu, on_gpu):
    applied = [widen(body, "widen", target=t)[1].remarks[0].applied for t in ("cpu", "gpu")]
    assert applied == [on_cpu, on_gpu]


@pytest.mark.parametrize(
    "body",
    [
        "a[u + n] = 1;",
        "int at = 2 * get_global_id(0), v = a[i + n] * 3; a[at] = v; a[at + 1] = -v;",
    ],
)
def test_an_index_that_could_wrap_keeps_huge_buffers_out(body):
    _, result = widen(f"uint u = i; {body}", target="cpu")
    entries = [
        result.plans["k"].choose(Launch((64,), largest_buffer=size))[0].entry
        for size in (4 * (2**32 - 4), 4 * (2**32 - 3))
    ]
    assert entries == ["k_x4", "k"]


@pytest.mark.parametrize("width", [8, 16, pytest.param(64, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", ["arithmetic", "memory"])
@pytest.mark.thorough
def test_no_vector_is_wider_than_the_target_bears(name, width):
    source = widen_cases.TRAP_HEADER + (Path(__file__).parent / f"kernels/{name}.cl").read_text()
    result = cltrans.transform(source, [f"widen:width={width}"], target="cpu")
    assert all(remark.applied for remark in result.remarks)
    vectors = re.findall(rf"({'|'.join(BITS)})(16|8|4|2)(?!\d)", result.expanded_source)
    assert max(BITS[element] * int(length) for element, length in vectors) == 256


def test_new_names_avoid_the_users_names_and_macros():
    before = "#define first 1\n#if 0\n#define lane 2\n#endif\nint k_item(int end) { return end; }"
    _, result = widen("int begin = a[i]; a[i] = k_item(begin) + first;", before=before)
    assert "size_t first2 = begin2 + get_global_id(0) * 4;" in result.source
    assert "k_item2(a, n, first2 + lane2);" in result.source


@pytest.mark.parametrize(
    "golden", sorted(Path(__file__).parent.glob("golden/*.cl")), ids=lambda path: path.stem
)
def test_golden_files_show_the_current_output(golden):
    """They are for readers. Refresh one with `cltrans apply` and the options in its name."""
    name, target, width = golden.stem.split("-")
    folders = ("examples", "benchmarks", "benchmarks/drafts")
    paths = (widen_cases.ROOT / folder / "kernels" / f"{name}.cl" for folder in folders)
    source = next(filter(Path.exists, paths))
    spec = "widen" if width == "auto" else f"widen:width={width}"
    assert cltrans.transform(source, [spec], target=target).source == golden.read_text()


@pytest.mark.parametrize(
    ("index", "tests"),
    [
        ("k * n + i", "(size_t)(a + i) % sizeof(int4) == 0 && n % 4 == 0"),
        ("(k + 1) * n + i", "(size_t)(a + n + i) % sizeof(int4) == 0 && n % 4 == 0"),
        ("at(k, i)", "(size_t)(a + i) % sizeof(int4) == 0"),
        ("k * (n >> 1) + i + 5", "(size_t)(a + i + 5) % sizeof(int4) == 0 && (n >> 1) % 4 == 0"),
        ("k + i", None),
        ("k * 6 + i", None),
        ("k * k * n + i", None),
        ("a[k] + i", None),
    ],
)
def test_a_gpu_tests_a_loops_alignment_once(index, tests):
    before = "int at(int row, int column) { return row * 64 + column; }"
    body = f"int s = 0; for (int k = 0; k < n; k++) s += a[{index}]; a[i] = s;"
    found = re.search(r"if \((.*)\) \{\s*for", widen(body, before=before, target="gpu")[1].source)
    assert (found and found[1]) == tests


def test_rows_keep_ids_of_dimension_1_below_int_max():
    _, result = widen(
        "int y = get_global_id(1); if (y < n) a[y * n + i] = 1;", "widen:width=4,rows=4"
    )
    launches = (Launch((64, 8), global_offset=(0, 2**31 - rest)) for rest in (9, 8))
    assert [result.plans["k"].choose(each)[0].entry for each in launches] == ["k_x4x4", "k"]
    assert "y_r0 + 3 < n" in result.source


@pytest.mark.parametrize(
    ("name", "target", "words"),
    [
        ("losers/scale_quads", "cpu", "already works on vectors"),
        ("losers/cut_off", "cpu", "already works on vectors"),
        ("losers/uneven_loop", "cpu", "width 8 (about"),
        ("losers/closest_label", "nvidia", "would no longer fit the cache"),
        ("kernels/row_scores", "cpu", "trips along each row"),
        ("fresh/page_rank", "cpu", "lane by lane"),
        ("tiling/code_distances", "cpu", "lane by lane"),
    ],
)
def test_it_holds_back_where_more_lanes_would_lose(name, target, words):
    path = Path(__file__).parents[3] / "benchmarks" / "drafts" / f"{name}.cl"
    assert words in cltrans.transform(path, ["promote", "widen"], target=target).remarks[-1].message


SLIDING_BYTES = """__global uchar *b = (__global uchar *)a; int least = INT_MAX;
    for (int d = 0; d < n; d++) {
        int s = 0; for (int k = 0; k < 5; k++) s += abs(b[i + k] - b[i + k + d + n]);
        least = min(least, s); }
    a[i + n] = least;"""
CLAMPED = "a[i] = a[n + clamp(i, 0, n - 1)] + a[2 * n + clamp(i + 1, 0, n - 1)];"


@pytest.mark.parametrize(
    ("body", "target", "is_widened"),
    [
        (CLAMPED, "nvidia", True),
        ("a[i * n] = i;", "nvidia", False),
        (SLIDING_BYTES, "nvidia", False),
        ("float v = a[i]; a[i] = v < 9 ? v : tgamma(v) + erfc(v);", "nvidia", False),
        ("for (int k = 0; k < n; k++) a[(k + 1) * n + k + i] = k;", "nvidia", False),
        ("a[16 * i] = a[16 * i + 1] * n;", "nvidia", False),
        ("int s = 0; for (int k = 0; k < n; k++) s += a[k * n + i]; a[i] = s;", "amd", True),
    ],
)
def test_a_gpu_is_priced(body, target, is_widened):
    assert widen(body, "widen", target=target)[1].remarks[0].applied == is_widened


def costs_of(name, **factors):
    target = cltrans.Target.of(name)
    scaled = tuple((key, value * factors.get(key, 1)) for key, value in target.unit_costs)
    return replace(target, unit_costs=scaled if factors else ())


@pytest.mark.parametrize(
    ("body", "name", "factors"),
    [
        (CLAMPED, "nvidia", {"work_item": 0.25, "cached_load": 4}),
        ("a[i] = exp(a[i] * 0.5f);", "cpu", {"vector_library_call": 4, "library_call": 0.25}),
    ],
)
def test_measured_costs_change_the_choice(body, name, factors):
    found = (widen(body, "widen", target=x)[1] for x in (name, costs_of(name, **factors)))
    assert [each.remarks[0].applied for each in found] == [True, False]


def test_a_device_that_nobody_measured_gets_only_clear_gains():
    path = Path(__file__).parents[3] / "benchmarks/drafts/fresh/terrain_slope.cl"
    found = (
        cltrans.transform(path, ["reorder", "widen"], target=x).source
        for x in ("nvidia", costs_of("nvidia"))
    )
    assert ["reordered_x4" in each for each in found] == [True, False]
    assert widen("a[i] *= 2;", "widen", target=costs_of("nvidia"))[1].remarks[0].applied


@pytest.mark.parametrize("target", ["cpu", "nvidia"])
def test_work_items_that_a_guard_sends_away_do_not_fill_the_device(target):
    body = (
        "if (i >= n) return; float s = 0; for (int k = 0; k < n; k++) s += a[k * n + i]; a[i] = s;"
    )
    plan = widen(body, "widen", target=target)[1].plans["k"]
    few, many = (plan.choose(Launch((1 << 22,), arguments=(0, n)))[0] for n in (20, 1 << 22))
    assert (few.entry, many.entry[:3]) == ("k", "k_x")


def test_a_gpu_leaves_images_alone():
    source = """kernel void k(read_only image2d_t in, write_only image2d_t out, float gain) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(out, at, read_imagef(in, at) * gain); }"""
    assert not cltrans.transform(source, ["widen"], target="nvidia").remarks[0].applied


PIXELS = """
__kernel void k(__global const uchar *in, __global uchar *out, __constant uchar *table, int step, int rows)
{{
    int x = get_global_id(0), y = get_global_id(1);
    int at = mad24(y, step, x * {channels});
    for (int row = 0; row < 1; row++)
        if (y < rows) {{ {body} y++; at += step; }}
}}"""


@pytest.mark.parametrize(
    ("channels", "body"),
    [
        (1, "out[at] = table[in[at]];"),
        (3, "vstore3(vload3(0, in + at).zyx, 0, out + at);"),
        (3, "uchar v = in[at]; out[at] = v; out[at + 1] = v + 1; out[at + 2] = v + 2;"),
    ],
)
def test_a_gpu_keeps_narrow_stores_and_constant_tables_close_together(channels, body):
    source = PIXELS.format(channels=channels, body=body)
    plan = cltrans.transform(source, ["widen"], target="nvidia").plans["k"]
    small, large = (Launch(x, arguments=(8192,) * 5) for x in [(1280, 720), (8192, 8192)])
    assert plan.choose(small)[0].entry == "k"
    assert plan.choose(large)[0].entry in ("k", "k_x2")


@pytest.mark.parametrize("target", ["cpu", "nvidia"])
@pytest.mark.parametrize(("busy", "is_wide"), [(1 << 24, True), (1 << 21, False), (100, False)])
def test_a_launch_whose_work_items_mostly_store_nothing_runs_the_original(target, busy, is_wide):
    _, result = widen(f"int v = a[i] * 3; if (i < {busy}) a[i] = v;", "widen", target=target)
    assert (result.plans["k"].choose(Launch((1 << 24,)))[0].entry != "k") == is_wide


def test_declines_where_neighbours_repeat_each_other():
    _, result = widen("a[get_global_id(1)] = 3 * n;", "widen", target="nvidia")
    assert "repeat each other's work" in result.remarks[0].message


@pytest.mark.parametrize("test", ["(i + n) % 2 == 0", "i & 1", "i % n == 0"])
def test_a_cpu_leaves_alone_what_every_other_work_item_skips(test):
    body = f"if ({test}) a[i] = (a[i - 1] + a[i + 1] + a[i - n] + a[i + n]) * 3 + a[i];"
    assert not widen(body, "widen", target="cpu")[1].remarks[0].applied


def test_a_cpu_leaves_alone_gathers_in_a_loop_whose_ends_differ_between_lanes():
    source = """kernel void k(global float *in, constant float *h, global float *out, int taps)
    {
        int i = get_global_id(0), j = get_global_id(1), n = get_global_size(0);
        int first = i + taps / 2 >= n ? i + taps / 2 + 1 - n : 0;
        int end = i < taps / 2 ? i + taps / 2 + 1 : taps;
        float sum = 0;
        for (int u = first; u < end; u++)
            for (int v = 0; v < taps; v++)
                sum += h[u + v * taps] * in[i + taps / 2 - u + (j + v) * n];
        out[i + j * n] = sum;
    }"""
    assert not cltrans.transform(source, ["widen"], target="cpu").remarks[0].applied


WINDOW = "for (int j = -2; j <= 2; j++) for (int k = -2; k <= 2; k++)"
NEAR = "a[clamp(i + j * n + k, 0, n * n)]"


@pytest.mark.parametrize(
    "body",
    [
        f"int c = a[i], s = 0; {WINDOW} {{ int v = {NEAR}; if (c == 0 && v) s += v * v; }} a[i] = s;",
        f"""uchar seen[256]; for (int k = 0; k < 256; k++) seen[k] = 0;
            int most = 0; {WINDOW} most = max(most, (int)++seen[{NEAR} & 255]); a[i] = most;""",
    ],
)
def test_work_that_a_compiler_spares_the_original_is_no_gain(body):
    assert not widen(body, "widen", target="cpu")[1].remarks[0].applied


def test_the_names_of_the_users_helpers_change_no_price():
    def remark(name):
        body = f"if ({name}(a[i])) for (int k = 0; k < n; k++) a[a[i + k] & 255] = k;"
        before = f"int {name}(int v) {{ return v & 1; }}"
        return widen(body, "widen", before=before, target="cpu")[1].remarks[0].message

    assert remark("count_of_odd") == remark("odd")


def test_a_gpu_widens_ids_that_are_written_as_in_cuda(queue):
    source = """int own(void) {
            int id = get_group_id(0) * get_local_size(0) + get_local_id(0); return id; }
        kernel void k(global int *a, int n) { int i = own(); if (i < n) a[i] = a[i] * 3 + i; }"""
    assert cltrans.transform(source, ["widen"], target="nvidia").remarks[0].applied
    pair = Pair(queue, source, ["widen:force=true"], target="nvidia")
    args = [np.arange(200, dtype=np.int32), np.int32(187)]
    pair.check("k", (192,), args, local=(6,))
    pair.check("k", (192,), args, local=(6,), offset=(4,), falls_back=True)


@pytest.mark.parametrize(
    ("guard", "size", "local", "is_wide"),
    [
        ("", 1 << 22, None, False),
        ("", 1 << 22, (64,), False),
        ("", 1 << 22, (16,), True),
        ("", 4_000_037, None, True),
        ("if (i < n)", 1 << 22, None, True),
    ],
)
def test_a_cpu_leaves_to_the_driver_what_that_puts_on_vectors(guard, size, local, is_wide):
    def entry(target):
        plan = widen(f"{guard} a[i] = a[i] * 3 + 1;", "widen", target=target)[1].plans["k"]
        return plan.choose(Launch((size,), local, arguments=(0, size)))[0].entry

    assert (entry("cpu") != "k") == is_wide
    assert entry(replace(cltrans.Target.of("cpu"), keeps_loops_scalar=True)) != "k"


def test_a_gpu_takes_no_rows_across_a_diagonal():
    source = """kernel void k(global float *a, global float *o, int n) {{
        int j = get_global_id(0), i = get_global_id(1); {} float s = 0;
        for (int t = 0; t < n; t++) s += a[t * n + i] * a[t * n + j];
        o[i * n + j] = s; }}"""
    results = (
        cltrans.transform(source.format(guard), ["widen"], target="nvidia")
        for guard in ("if (j >= n) return;", "if (j < i) return;")
    )
    assert [" rows" in each.remarks[0].message for each in results] == [True, False]


@pytest.mark.parametrize(
    "body",
    [
        "__global uchar *s = (__global uchar *)a; if (s[i] >= 'a' && s[i] <= 'z') s[i] -= 32;",
        "float u = a[i] * 0.5f; int j = clamp(u, 0.f, 9.f); a[i] = a[n + j] * u + a[n + j + 1];",
    ],
)
def test_a_cpu_leaves_alone_short_kernels_that_would_go_by_lane(body):
    assert not widen(f"if (i >= n) return; {body}", "widen", target="cpu")[1].remarks[0].applied


def test_a_cpu_widens_pixels_of_three_bytes():
    body = """__global uchar *s = (__global uchar *)a; int j = 3 * get_global_id(0);
        if (i < n) gray[i] = (77 * s[j] + 150 * s[j + 1] + 29 * s[j + 2]) >> 8;"""
    source = f"kernel void k(global int *a, global uchar *gray, int n) {{ int i = get_global_id(0); {body} }}"
    (remark,) = cltrans.transform(source, ["widen"], target="cpu").remarks
    assert remark.applied and "lane by lane" not in remark.message


@pytest.mark.parametrize(
    ("body", "pays"),
    [
        ("if (i < n && i % 2) a[i] = a[n + i];", False),
        ("if (i < n) a[i] = a[n + i] / n;", True),
        ("if (i < n) a[i] = a[n + (i + 17) % n];", True),
    ],
)
def test_a_cpu_widens_divisions_but_not_every_other_lane(body, pays):
    target = replace(cltrans.Target.of("cpu"), max_vector_bits=1024)
    assert widen(body, "widen", target=target)[1].remarks[0].applied == pays


def test_a_plain_reversal_is_left_to_the_driver():
    message = widen("a[i] = a[n - i];", "widen", target="cpu")[1].remarks[0].message
    assert "groups too short" in message


def test_long_vectors_are_loaded_and_stored_whole_on_a_cpu():
    _, result = widen("if (i < n) a[i] += 3;", "widen:width=8", target="cpu")
    assert "store_int8(load_int8(a + i)" in result.source


@pytest.mark.parametrize(
    ("body", "is_left_to_the_driver"),
    [
        ("if (i < n) a[i] = 3;", True),
        ("if (i == n) a[i] = 3;", False),
        ("if (i < n) a[i]++;", False),
    ],
)
def test_a_guarded_fill_is_left_to_a_driver_with_masks(body, is_left_to_the_driver):
    target = replace(cltrans.Target.of("cpu"), native_vector_bits=512)
    message = widen(body, "widen", target=target)[1].remarks[0].message
    assert ("groups too short" in message) == is_left_to_the_driver
