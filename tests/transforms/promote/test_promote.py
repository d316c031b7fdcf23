import re

import numpy as np
import promote_cases
import pyopencl as cl
import pytest
from harness import PART_ALIGNMENT, Pair, Part, assert_clean

import cltrans

ROW_SUMS = """
__kernel void k(__global const int *a, __global const int *b, __global int *out, int n) {
    int i = get_global_id(0);
    for (int k = 0; k < n; k++)
        out[i] += a[i * n + k] ^ b[k];
}"""


def numbers(count):
    return np.random.default_rng(count).integers(-99, 99, count, np.int32)


def remark_on(source, spec="promote", target="gpu"):
    return cltrans.transform(source, [spec], target=target).remarks[0]


@pytest.mark.parametrize("ahead", [1, 4])
@pytest.mark.parametrize("path", promote_cases.TRAPS, ids=lambda path: path.stem)
def test_traps_give_the_same_bits(queue, path, ahead):
    promote_cases.check_traps(queue, path, ahead)


def test_traps_are_clean_under_oclgrind(tool):
    assert_clean(tool("oclgrind"), promote_cases.__file__, 4, options="-cl-opt-disable")


def test_buffers_that_share_memory_take_the_original(queue):
    pair, n = Pair(queue, ROW_SUMS, ["promote:force=true"]), np.int32(40)
    shared, other = numbers(1024), numbers(40)
    pair.check("k", (1,), [shared, other, shared, n], falls_back=True)
    pair.check("k", (1,), [Part(shared, PART_ALIGNMENT), other, shared, n], falls_back=True)
    pair.check("k", (8,), [shared, shared, other, n])  # both are only read


def test_each_launch_is_asked_whether_its_buffers_are_apart(queue):
    program = cltrans.Program(queue.context, ROW_SUMS, ["promote:force=true"]).build()
    a, b = (cl.Buffer(queue.context, 0, 4096) for _ in range(2))
    launches = ([a, a, out, np.int32(8)] for out in (b, a, b))
    entries = [program.k.choose(queue, (4,), None, args).variant.entry for args in launches]
    assert entries == ["k_ahead", "k", "k_ahead"]


@pytest.mark.parametrize(
    "choice", ["int v = n > i ? o[i] : a[i];", "int v = a[i]; if (n > i) v = o[i];"]
)
def test_a_load_that_may_merge_with_one_of_a_written_buffer_is_not_restrict(choice):
    source = f"""__kernel void k(__global int *o, __global int *a, __global int *b, int n) {{
        int i = get_global_id(0); {choice} for (int j = 0; j < n; j++) o[i] += b[j] * v; }}"""
    made = cltrans.transform(source, ["promote:ahead=1,force=true"]).source
    assert re.findall(r"restrict (\w+)", made) == ["b"]


def test_only_buffers_that_are_only_read_become_restrict():
    source = cltrans.transform(ROW_SUMS, ["promote"]).source
    assert set(re.findall(r"restrict (\w+)", source)) == {"a", "b"}


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("for (int k = 0; k < n; k++)", "int k = n;", "no loop"),
        ("a[i * n + k]", "out[i + k]", "may be to the same element"),
        ("out[i]", "out[0]", "every work-item writes this same element"),
        ("b[k];", "atomic_inc(out + 99);", "an atomic"),
        ("int *out", "volatile int *out", "volatile"),
    ],
)
def test_it_says_why_an_element_stays_in_memory(old, new, reason):
    remark = remark_on(ROW_SUMS.replace(old, new), "promote:ahead=1")
    assert (remark.applied, reason in remark.message) == (False, True), remark


def test_a_rare_store_that_nothing_reads_stays_in_memory():
    source = ROW_SUMS.replace("out[i] += a[i * n + k] ^ b[k];", "if (a[i * n + k]) out[i] = k;")
    assert not remark_on(source, target="cpu").applied


def test_it_names_the_line_of_what_it_holds():
    assert "a register holds out (line 5)" in remark_on(ROW_SUMS).message


def test_a_cpu_gets_registers_and_no_blocks():
    assert "trips at a time" in remark_on(ROW_SUMS).message
    assert "trips at a time" not in remark_on(ROW_SUMS, target="cpu").message


def test_widen_works_on_its_output(queue):
    pair = Pair(queue, ROW_SUMS, ["promote:ahead=1", "widen:width=4"])
    assert pair.result.plans["k"].variants[0].entry == "k_promoted_x4"
    pair.check("k", (22,), [numbers(22 * 9), numbers(9), numbers(22), np.int32(9)])


@pytest.mark.parametrize(("test", "is_ahead"), [("", True), ("if (a > 0)", False)])
def test_it_loads_nothing_ahead_that_the_original_may_skip(test, is_ahead):
    source = f"""kernel void k(global float *p, global float *q, global float *o, int n) {{
        int i = get_global_id(0); float s = 0;
        for (int t = 0; t < n; t++) {{ float a = p[t], b = q[i * n + t]; {test} s += a / b; }}
        o[i] = s; }}"""
    assert ("k_ahead" in cltrans.transform(source, ["promote"], target="nvidia").source) == is_ahead


ROW_TOPS = """
kernel void k(global const int *a, global int *o, int w) {
    int i = get_global_id(0);
    START
    for (int x = 0; x < w; x++)
        if (a[AT] > o[i])
            o[i] = a[AT];
}"""


@pytest.mark.parametrize(
    ("start", "at", "pays"),
    [("", "i * w + x", False), ("o[i] = 0;", "i * w + x", True), ("", "x * w + i", True)],
)
def test_a_rare_store_along_a_row_is_not_worth_a_flag_on_a_cpu(start, at, pays):
    source = ROW_TOPS.replace("START", start).replace("AT", at)
    remark = remark_on(source, target="cpu")
    assert remark.applied == pays
    assert bool(re.search(r":7:.*keeping a flag", str(remark))) != pays
    assert remark_on(source, "promote:force=true", "cpu").applied
