"""`Program` stands in for `pyopencl.Program`."""

import numpy as np
import pyopencl as cl
import pytest

import cltrans

SOURCE = """
__kernel void add(__global int *a, int amount) { a[get_global_id(0)] += amount; }
__kernel void plain(__global int *a) { a[get_local_id(0)] = 1; }
"""
ONE = np.int32(1)


@pytest.fixture
def program(queue):
    return cltrans.Program(queue.context, SOURCE, passes=["widen:width=4"]).build()


class Counters:
    def __init__(self, queue, count=24):
        self.queue, self.host = queue, np.zeros(count, np.int32)
        self.buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=self.host)

    def read(self):
        cl.enqueue_copy(self.queue, self.host, self.buffer)
        return list(self.host)


def test_it_is_a_pyopencl_program_with_the_users_kernels(program):
    assert isinstance(program, cl.Program)
    assert isinstance(program.add, cl.Kernel)
    assert (program.add.function_name, program.add.num_args) == ("add", 2)
    assert sorted(kernel.function_name for kernel in program.all_kernels()) == ["add", "plain"]
    assert (program.num_kernels, len(program.kernel_names.split(";"))) == (2, 2)
    with pytest.raises(AttributeError):
        _ = program.missing


def test_routes_that_bypass_the_plan_run_the_original(queue, program):
    counters, kernel = Counters(queue), program.add
    kernel(queue, (24,), None, counters.buffer, ONE)
    kernel(queue, (24,), None, counters.buffer, np.int32(10))
    cl.enqueue_nd_range_kernel(queue, kernel, (24,), None)
    cl.Kernel(program, "add")(queue, (24,), None, counters.buffer, np.int32(100))
    assert counters.read() == [121] * 24


def test_pyopencls_launch_keywords(queue, program):
    counters, kernel = Counters(queue), program.add
    kernel.set_scalar_arg_dtypes([None, np.int32])
    event = kernel(queue, (3,), (6,), counters.buffer, 5, g_times_l=True, global_offset=(1,))
    kernel(queue, (0,), None, counters.buffer, 7, allow_empty_ndrange=True, wait_for=[event]).wait()
    assert counters.read() == [0] * 6 + [5] * 18  # the offset counts groups too


@pytest.mark.parametrize(
    ("grid", "group", "count"),
    [((24,), (1 << 20,), 1), ((24,), (4, 1), 1), ((24,), None, 0), ((24,), None, 2), (24, None, 1)],
)
def test_a_bad_launch_fails_as_it_does_without_cltrans(queue, program, grid, group, count):
    arguments = [Counters(queue).buffer, *[ONE] * count]
    with pytest.raises((cl.Error, TypeError, ValueError)) as plain:
        cl.Kernel(program, "add")(queue, grid, group, *arguments)
    with pytest.raises(plain.type):
        program.add(queue, grid, group, *arguments)


def test_the_devices_limits_hold_under_another_target(queue):
    program = cltrans.Program(queue.context, SOURCE, ["widen:width=16"], target="nvidia").build()
    is_limited = cltrans.Target.of(queue.device).max_vector_bits < 512
    assert ("int16" not in program.result.source) == is_limited


def test_a_file_finds_its_neighbours(queue, tmp_path):
    (tmp_path := tmp_path / "my kernels").mkdir()
    (tmp_path / "step.h").write_text("#define STEP (2 * BASE)\n")
    path = tmp_path / "add.cl"
    text = '\ufeff#include "step.h"\r\n' + SOURCE.replace("+= amount", "+= STEP")
    path.write_bytes(text.encode() + b"// caf\xe9")
    counters = Counters(queue)
    program = cltrans.Program(queue.context, path, ["widen:width=4"]).build(["-DBASE=3"])
    program.add(queue, (24,), None, counters.buffer, ONE)
    assert counters.read() == [6] * 24


def test_bytes_in_strings_reach_the_driver(queue):
    source = b'__kernel void k(__global int *a) { a[get_global_id(0)] = (uchar)"\xe9"[0]; }'
    counters = Counters(queue)
    cltrans.Program(queue.context, source, ["widen:width=4"]).build().k(
        queue, (24,), None, counters.buffer
    )
    assert counters.read() == [0xE9] * 24


def test_a_build_log_has_the_users_file_and_line(queue, tmp_path):
    path = tmp_path / "my kernels.cl"
    path.write_text(SOURCE + "__kernel void bad(__global int *a) { __local int *p = a; *p = 1; }\n")
    with pytest.raises(cl.RuntimeError, match=r"(?s):4:\d+.*those of .*my kernels.cl"):
        cltrans.Program(queue.context, path, ["widen:width=4"]).build()


def stepping_by(queue, condition):
    source = f"#if {condition}\n#define STEP 2\n#else\n#define STEP 9\n#endif\n"
    source += SOURCE.replace("+= amount", "+= STEP")
    program = cltrans.Program(queue.context, source, ["widen:width=4"]).build()
    counters = Counters(queue)
    program.add(queue, (24,), None, counters.buffer, ONE)
    return set(counters.read()), program.result.remarks[0].applied


@pytest.mark.parametrize(
    "condition",
    [
        "defined(__clang__) && __clang_major__ > 2 && defined(_LP64)",
        "__OPENCL_C_VERSION__ >= CL_VERSION_2_0 && defined(__opencl_c_fp64) && defined(max)",
    ],
)
def test_the_driver_is_asked_for_its_own_macros(queue, condition):
    source = (
        f"__kernel void k(__global int *a) {{\n#if {condition}\n*a = 2;\n#else\n*a = 9;\n#endif\n}}"
    )
    counters = Counters(queue, 1)
    cl.Program(queue.context, source).build().k(queue, (1,), None, counters.buffer)
    assert stepping_by(queue, condition) == (set(counters.read()), True)


def test_ordinary_conditions_cost_no_question(queue, monkeypatch):
    monkeypatch.setattr("cltrans.runtime.macros._probe", lambda *_: pytest.fail("it asked"))
    source = "#ifndef _K_CL\n#define _K_CL\n#if defined(cl_khr_int64_base_atomics) && N\n#endif\n"
    cltrans.Program(queue.context, f"{source}{SOURCE}#endif", ["widen:width=4"]).build()


@pytest.mark.on_a_cpu
def test_trigraphs_digraphs_and_elifdef_mean_what_they_do_to_the_driver(queue):
    source = """%:define TRIPLE
    __kernel void k(__global int *a) <%
        int i = get_global_id(0), r = i; // what??/
        r += 5;
    ??=ifdef DOUBLE
        r *= 2;
    #elifdef TRIPLE
        r *= 3;
    #endif
        a<:i??) = r ??' 1;
    %>"""
    counters = Counters(queue)
    program = cltrans.Program(queue.context, source, ["widen:width=4"]).build()
    program.k(queue, (24,), None, counters.buffer)
    assert program.result.remarks[0].applied
    assert counters.read() == [i * 3 ^ 1 for i in range(24)]


def test_a_header_in_angle_brackets_is_the_one_that_the_driver_finds(queue, tmp_path):
    for folder, step in ((tmp_path, 2), (tmp_path / "include", 9)):
        folder.mkdir(exist_ok=True)
        (folder / "step.h").write_text(f"#define STEP {step}")
    path = tmp_path / "add.cl"
    path.write_text("#include <step.h>\n" + SOURCE.replace("+= amount", "+= STEP"))
    program = cltrans.Program(queue.context, path, ["widen:width=4"]).build(f"-I {folder}")
    assert "a[get_global_id(0)] += 2;" in program.result.expanded_source


def test_a_wrong_guess_about_the_driver_cannot_give_a_wrong_result(queue):
    with pytest.warns(cltrans.FallbackWarning):
        assert stepping_by(queue, "__has_builtin(__builtin_no_such_thing)") == ({9}, False)


def test_there_is_no_result_before_the_build(queue):
    with pytest.raises(cltrans.UsageError, match="until it is built"):
        _ = cltrans.Program(queue.context, SOURCE).result
