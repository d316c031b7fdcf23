import warnings
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest
import tile_cases
from harness import Pair, assert_clean
from tile_cases import COLUMNS, PRELUDE, ROWS, SMALL, arguments

import cltrans

DRAFTS = Path(__file__).parents[3] / "benchmarks" / "drafts"


def kernel(body):
    return f"{PRELUDE} KERNEL(k) {{ INSIDE {{ float sum = 0; {body} OUT = sum; }} }}"


def test_traps_give_the_same_bits(queue):
    pair = tile_cases.check_traps(queue, None)
    grid = COLUMNS, ROWS
    pair.check("sum_in_memory", grid, arguments(0), local=(1, 1), falls_back=True)
    a, b, image, _, *sizes = arguments(COLUMNS)
    pair.check("turn", (1, 1), [a, b, image, image, *sizes], falls_back=True)


def test_traps_are_clean_under_oclgrind(tool):
    assert_clean(tool("oclgrind"), tile_cases.__file__)


@pytest.mark.parametrize(
    "body",
    [
        "EACH if (image[y * columns + x] > 2) sum += a[y * n + k + 1000] * B;",
        "EACH sum += a[(uint)(k - n) % 5u + y] * B;",
        "for (int d = -n; d <= n; d++) sum += PIXEL(y, clamp(x + d, 0, columns - 1));",
    ],
)
def test_a_launch_that_the_host_cannot_vouch_for_runs_the_original(queue, body):
    pair = Pair(queue, kernel(body), [SMALL])
    pair.check("k", (COLUMNS, ROWS), arguments(), local=(1, 1), falls_back=True)


@pytest.mark.parametrize(
    "body",
    [
        "float *p = &sum; EACH *p += A * B;",
        "const float v = x + y; const float *p = &v; EACH sum += A * B; sum += *p;",
        "float v[2]; v[0] = x; v[1] = y; float *p = v; EACH sum += A * B; sum += p[0] - p[1];",
        "float v = x; size_t at = (size_t)&v, z = at; EACH sum += A * B; sum += *(float *)z;",
    ],
)
def test_each_result_keeps_its_own_pointer_to_a_private_variable(queue, body):
    Pair(queue, kernel(body), [SMALL]).check("k", (COLUMNS, ROWS), arguments())


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("sum = a[y];", "share no load"),
        ("if (4 & 1) EACH sum += A * B;", "share no load"),
        ("sum = PIXEL(y, x);", "save little"),
        ("for (int k = 0; k <= y; k++) sum += A * B;", "do not follow from the arguments"),
        ("EACH { if (A > 0) break; sum += B; }", "left early"),
        ("EACH sum += out[k];", "also writes"),
        ("EACH sum += ((volatile __global float *)a)[y * n + k];", "volatile"),
        ("EACH sum += A * B; barrier(0);", "work-groups"),
        ("typedef float real; EACH sum += (real)A * B;", "file scope"),
        ("float v[2] = {1, 2}; EACH v[k & 1] += A * B; sum = v[0];", "'v' could not be kept"),
        ("if (PIXEL(y, x) > 0) EACH sum += A * B;", "few work-items"),
        ("EACH { float u = A, v = B; if (u > 0) sum += u / v; }", "need this load"),
        ("EACH sum += A * B * image[(int)(A * B)];", "still wait"),
        ("float c = PIXEL(y, x); EACH { float v = A * B; if (c > 0) sum += v; }", "need this loop"),
        ("EACH sum += ((ulong)a[y * n + k] * x + 7) % 4294967311UL;", "small part"),
        ("EACH sum += a[(min(x, rows) + y * rows) * n + k];", "may load one element"),
        ("EACH sum += A * B; while (sum > 1) sum /= 2;", "nothing to stage"),
        (
            "EACH { float c = b[k * n + x]; sum += sin(A) * cos(c) * tan(A * c) / log(c); }",
            "small part",
        ),
        ("EACH sum += PIXEL(y, x + k);", "serve it better"),
    ],
)
def test_it_says_why_not(body, reason):
    (remark,) = cltrans.transform(kernel(body), ["tile"], target="nvidia").remarks
    assert (remark.applied, reason in remark.message) == (False, True), remark


@pytest.mark.parametrize(
    ("sizes", "entry"),
    [
        ((2048, 2048, 2048), "_tiled_128x128"),
        ((1024, 1024, 64), "_tiled_64x64"),
        ((24, 4096, 4096), "_tiled_32x32"),
        ((2048, 2048, 8), ""),
        ((4, 4096, 4096), ""),
        ((64, 64, 4096), ""),
    ],
)
def test_the_launch_chooses_the_block(queue, sizes, entry):
    source = kernel("EACH sum += A * B;")
    program = cltrans.Program(queue.context, source, ["tile"], target="nvidia").build()
    buffers = [cl.Buffer(queue.context, 0, 4) for _ in range(4)]
    chosen = program.k.choose(queue, sizes[1::-1], None, [*buffers, *np.int32(sizes)]).variant.entry
    assert chosen.removesuffix("_phased") == f"k{entry}"


@pytest.mark.parametrize(
    ("element", "side", "is_tiled"),
    [("float", 2048, True), ("float", 2000, False), ("uchar", 2000, True)],
)
def test_a_cpu_tiles_a_transpose_only_where_its_cache_fails(queue, element, side, is_tiled):
    source = f"""kernel void k(global const {element} *a, global {element} *out, int n) {{
        out[get_global_id(1) * n + get_global_id(0)] = a[get_global_id(0) * n + get_global_id(1)];
    }}"""
    program = cltrans.Program(queue.context, source, ["tile"], target="cpu").build()
    args = [cl.Buffer(queue.context, 0, 4), cl.Buffer(queue.context, 0, 4), np.int32(side)]
    chosen = program.k.choose(queue, (side, side), (16, 16), args).variant.entry
    assert ("tiled" in chosen) == is_tiled


@pytest.mark.parametrize(
    ("target", "tiled"),
    [
        (
            "nvidia",
            "box_blur column_totals dense_layer pair_distances quarter_turn row_scores",
        ),
        ("cpu", "box_blur erode pair_distances quarter_turn"),
    ],
)
def test_the_drafts_that_it_takes(target, tiled):
    paths = sorted((DRAFTS / "kernels").glob("*.cl"))
    results = {
        path.stem: cltrans.transform(path, ["reorder", "tile"], target=target) for path in paths
    }
    assert [name for name, each in results.items() if each.remarks[1].applied] == tiled.split()


def test_a_tiled_product_is_short_and_keeps_the_users_names():
    result = cltrans.transform(
        DRAFTS / "kernels/dense_layer.cl", ["tile:results=8x8"], target="nvidia"
    )
    tiled = result.source[result.source.index("// dense_layer, with a block") :]
    assert len(tiled.splitlines()) < 80
    assert "x[sample * inputs + k]" in tiled and "weights[k * outputs + unit]" in tiled


def test_later_passes_leave_a_tiled_entry_alone():
    source = kernel("EACH sum += A * B;")
    result = cltrans.transform(source, [SMALL, "promote:force=true", "widen:width=2"], target="gpu")
    assert [each.entry for each in result.plans["k"].variants if "tiled" in each.entry] == [
        "k_tiled_8x4"
    ]


@pytest.mark.parametrize("options", ["results=3x4", "group=2x2x2", "depth=24", "results=0"])
def test_bad_options_are_refused(options):
    with pytest.raises(cltrans.UsageError, match="tile:"):
        cltrans.transform("", [f"tile:{options}"])


@pytest.mark.on_a_cpu
def test_a_cpu_is_told_to_use_vectors_and_does_not_warn(queue):
    source = """int gap(int a, int b) { return popcount(a ^ b); }
    #define BODY int x = get_global_id(0), y = get_global_id(1), s = 0; \\
        for (int k = 0; k < n; k++) s += gap(a[x * n + k], a[y * n + k]); o[y * n + x] = s;
    __kernel void first(__global const int *a, __global int *o, int n) { BODY }
    __kernel void second(__global const int *a, __global int *o, int n) { BODY }"""
    with warnings.catch_warnings(action="error"):
        program = cltrans.Program(queue.context, source, ["tile:force=true"], target="cpu").build()
    assert [each.applied for each in program.result.remarks] == [True, True]
    assert "vectorize_width" in program.result.source


@pytest.mark.parametrize(
    "load",
    [
        "PIXEL(y, clamp(u, 0, columns - 1))",
        "PIXEL(y, (u + 2 * columns) % columns)",
        "a[(u - columns) % columns + columns]",
        "PIXEL(y, u < 0 ? -u : u >= columns ? 2 * columns - 2 - u : u)",
        "u >= 0 && u < columns ? PIXEL(y, u) : 1",
    ],
)
def test_a_cpu_copies_the_inside_of_a_row_and_then_its_edges(queue, load):
    body = f"for (int d = -n; d <= n; d++) {{ int u = x + d; sum = sum / 2 + ({load}); }}"
    pair = Pair(queue, kernel(body), ["tile:results=8x2"], target="cpu")
    assert "int from = " in pair.result.source
    for radius in 4, 9:
        pair.check("k", (COLUMNS + 3, ROWS), arguments(radius), local=(1, 1))


@pytest.mark.parametrize(
    "test",
    [
        "u >= 0 && u < columns && v >= 0 && v < rows",
        "!(u < 3 || v < 0 || v >= rows) && 2 * u <= 70",
    ],
)
@pytest.mark.parametrize(("target", "shape"), [("cpu", "8x2"), ("gpu", "2x1,group=4x2")])
def test_the_inside_skips_the_tests_of_the_edges(queue, test, target, shape):
    body = f"""int count = 0;
        for (int dy = -1; dy <= 1; dy++) for (int dx = -2; dx < n; dx++) {{
            int u = x - dx, v = y + dy;
            if ({test}) {{ if (PIXEL(v, u) > 0) {{ sum += PIXEL(v, u); count++; }} }} }}
        sum += count;"""
    pair = Pair(queue, kernel(body), [f"tile:results={shape}"], target=target)
    assert "} else {" in pair.result.source
    image = np.random.default_rng(1).uniform(-1, 1, 7 * 43).astype(np.float32)
    args = [image, image.copy(), image.copy(), np.zeros_like(image), *np.int32([7, 43, 3])]
    pair.check("k", (43, 7), args, local=(1, 1))


def test_a_dimension_that_is_worked_out(queue):
    source = """kernel void k(global const int *a, global int *out, int n) {
        int sum = get_global_id(n % 1);
        for (int k = 0; k < n; k++) sum += a[k * 8 + get_global_id(0)];
        out[get_global_id(0)] = sum; }"""
    args = [np.arange(40, dtype=np.int32), np.zeros(8, np.int32), np.int32(5)]
    Pair(queue, source, ["tile:force=true"]).check("k", (8,), args, local=(1,))


@pytest.mark.parametrize("target", ["cpu", "gpu"])
def test_a_window_with_a_loop_and_an_else_of_its_own(queue, target):
    body = """if (x + y < columns) for (int dy = 0; dy < 2; dy++) {
        if (x + dy > 3) sum += dy; else sum -= 2;
        for (int dx = 0; dx < 3; dx++) {
            float v = PIXEL(min(y + dy, rows - 1), min(x + dx, columns - 1));
            for (int j = 0; j < 3; j++) if (x + j < columns) sum += v; } }"""
    pair = Pair(queue, kernel(body), [SMALL], ["-Werror"], target=target)
    pair.check("k", (COLUMNS, ROWS), arguments(), local=(1, 1))
