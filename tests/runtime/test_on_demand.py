"""A large program pays only for the kernels that it uses."""

import numpy as np
import pyopencl as cl
import pytest
from harness import launch

import cltrans
from cltrans.frontend.narrowing import WholeSource
from cltrans.frontend.options import BuildOptions
from cltrans.frontend.unit import load
from cltrans.runtime.transforming import SourceOnDevices

KERNELS = "".join(
    f"__kernel void k{n}(__global int *a, int by) {{ a[get_global_id(0)] += by * step({n}); }}\n"
    for n in range(8)
)
SOURCE = "#define step(n) (n + 1)\n" + KERNELS
ARGS = [np.arange(64, dtype="i4"), 3]


@pytest.fixture
def asked(monkeypatch):
    kernels, real = [], SourceOnDevices.transformed

    def transformed(self, selection, kernel=None, is_apart=False):
        kernels.append(kernel)
        return real(self, selection, kernel, is_apart)

    monkeypatch.setattr(SourceOnDevices, "transformed", transformed)
    return kernels


def check(queue, program, number):
    kernel = getattr(program, f"k{number}")
    assert (launch(queue, kernel, (64,), ARGS)[0] == ARGS[0] + 3 * (number + 1)).all()
    assert kernel.program is program
    return kernel.choose(queue, (64,), None, [None, 3]).variant.entry


def test_kernels_are_transformed_as_they_are_used(queue, asked):
    program = cltrans.Program(queue.context, SOURCE, {"k2": [], "*": ["widen:width=4"]}).build()
    assert (asked, program.num_kernels, hasattr(program, "k9")) == ([], 8, False)
    assert [check(queue, program, n) for n in (5, 2, 5)] == ["k5_x4", "k2", "k5_x4"]
    assert asked == ["k5", "k2"]
    assert [check(queue, program, n) for n in (0, 1, 7)] == ["k0_x4", "k1_x4", "k7_x4"]
    assert asked[2:] == ["k0", None]
    assert (
        program.result.source
        == cltrans.transform(SOURCE, {"k2": [], "*": ["widen:width=4"]}, target=queue.device).source
    )
    assert len(program.all_kernels()) == 8


def test_a_header_counts_as_it_was_at_the_build(queue, tmp_path):
    (header := tmp_path / "step.h").write_text("#define step(n) (n + 1)\n")
    program = cltrans.Program(queue.context, '#include "step.h"\n' + KERNELS, ["widen:width=4"])
    program.build(["-I", str(tmp_path)])
    header.write_text("#define step(n) 0\n")
    assert check(queue, program, 3) == "k3_x4"


def test_a_huge_source_is_read_only_as_far_as_kernels_reach(monkeypatch):
    monkeypatch.setattr("cltrans.frontend.unit._HUGE", 10)
    helpers = "int unused(int x) { return x + 1; }\nint step(int n) { return n + 1; }\n"
    result = cltrans.transform(helpers + KERNELS, ["widen:width=4"])
    assert (result.trees().unit.unread, result.source.startswith(helpers)) == ({"unused"}, True)
    assert all(each.applied for each in result.remarks)


def test_kernels_that_share_a_variable_stay_in_one_program(queue):
    shared = """__global int total = 0;
__kernel void put(__global int *a) { if (!get_global_id(0)) total = 7; }
__kernel void get(__global int *a) { a[get_global_id(0)] = total; }"""
    try:
        program = cltrans.Program(queue.context, SOURCE + shared, ["widen:width=4"]).build(
            "-cl-std=CL2.0"
        )
        launch(queue, program.put, (64,), ARGS[:1])
    except cl.Error:
        pytest.skip("the driver has no program-scope variables")
    plain = launch(queue, cl.Kernel(program, "get"), (64,), ARGS[:1])
    assert (launch(queue, program.get, (64,), ARGS[:1])[0] == plain[0]).all()


def test_narrowing_keeps_lines_directives_and_types():
    source = """typedef struct __attribute__((packed)) { int x; } cell;
__constant int table[] = {1, 2};
int used(int x);
int unused(int x) {
#define LATER 2
#pragma unroll
    for (;;) { return x; }
}
#define TWO(a, b) int a(void) { return 1; } int b(void) { return needed(); }
int needed(void) { return 2; }
TWO(one, two)
__attribute__((noinline)) int used(int x) { return x + one(); }
__kernel void other(void) { unused(1); }
__kernel void k(__global cell *a) { a->x = used(LATER) + table[1] + __LINE__; }"""
    unit = WholeSource(load(source), BuildOptions(), {}).unit_of("k")
    assert set(unit.module.functions) == {"needed", "one", "two", "used", "k"}
    assert "14" in [each.text for each in unit.preprocessed.tokens]


def test_a_header_that_asks_for_its_place_is_not_written_in(queue, tmp_path):
    (tmp_path / "step.h").write_text("#define step(n) (n + 1)\nenum { HERE = sizeof(__FILE__) };\n")
    source = '#include "step.h"\n' + KERNELS.replace("by *", "HERE *")
    programs = (
        cl.Program(queue.context, source),
        cltrans.Program(queue.context, source, ["widen:width=4"]),
    )
    kernels = (each.build(["-I", str(tmp_path)]).k1 for each in programs)
    want, got = (launch(queue, each, (64,), [ARGS[0], np.int32(3)])[0] for each in kernels)
    assert (want == got).all()
