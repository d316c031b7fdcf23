"""The ways to build a program."""

import os
import subprocess
import sys

import pyopencl as cl
import pytest
from drop_in import ADD, ONE, N, zeros

import cltrans
from cltrans.runtime.devices import driver_error
from cltrans.runtime.planned import PlannedProgram


def test_binaries_hold_the_originals(queue, program):
    again = cltrans.Program(queue.context, [queue.device], program.binaries).build()
    again.add(queue, (N,), None, a := zeros(queue), ONE)
    assert set(a.get()) == {1}


@pytest.mark.filterwarnings("ignore:Pre-build")
def test_compile_and_link(queue):
    texts = "int step(void);" + ADD.replace("amount;", "step();"), "int step(void) { return 9; }"
    parts = [
        cltrans.Program(queue.context, text.replace("step", "nine")).compile() for text in texts
    ]
    cl.link_program(queue.context, parts).add(queue, (N,), None, (a := zeros(queue)).data, ONE)
    assert set(a.get()) == {9}


@pytest.mark.on_a_cpu
def test_without_passes_it_takes_the_standard_ones(queue):
    assert len(cltrans.Program(queue.context, ADD).build().result.plans["add"].variants) == 2
    assert cltrans.Program(queue.context, ADD, []).build().result.source == ADD


def test_unreadable_source_is_built_as_it_is(queue):
    source = "_Alignas(8) __constant int unread = 1;" + ADD
    with pytest.warns(cltrans.FallbackWarning, match="cannot read this source") as caught:
        program = cltrans.Program(queue.context, source).build()
    program.add(queue, (N,), None, a := zeros(queue), ONE)
    ours = [each.filename for each in caught if each.category is cltrans.FallbackWarning]
    assert (set(a.get()), ours) == ({1}, [__file__])
    with pytest.raises(cltrans.SourceError, match="<source>:1:"):
        cltrans.Program(queue.context, source, strict=True).build()
    with pytest.raises(cl.RuntimeError, match="BUILD_PROGRAM_FAILURE"):
        cltrans.Program(queue.context, ADD + "oops").build()


SEVERAL_DEVICES = """
import numpy as np, pyopencl as cl, pyopencl.array as cla, cltrans
found = next(p for p in cl.get_platforms() if p.name == "Portable Computing Language").get_devices()
context = cl.Context(found)
source = "kernel void k(global int *a, int n) { int t[n], i = get_global_id(0); t[i % n] = i; a[i] += t[i % n]; }"
kernel = cltrans.Program(context, source, ["pool", "widen:width=4"], strict=True).build().k
for device in found:
    a = cla.to_device(queue := cl.CommandQueue(context, device), np.ones(100, np.int32))
    kernel(queue, (100,), None, a, 70)
    print(list(a.get()) == list(range(1, 101)))
"""


def test_a_context_with_several_devices():
    settings = os.environ | {"POCL_DEVICES": "basic pthread"}
    done = subprocess.run(
        [sys.executable, "-c", SEVERAL_DEVICES], env=settings, capture_output=True, text=True
    )
    assert done.stdout == "True\nTrue\n", done.stderr


def test_a_header_that_drivers_would_look_up_differently(queue, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "include").mkdir()
    for folder, step in ((".", 1), ("include", 2)):
        (tmp_path / folder / "step.h").write_text(f"#define STEP {step}")
    source = '#include "step.h"\n' + ADD.replace("+= amount", "+= STEP")
    with pytest.raises(cltrans.SourceError, match="drivers differ"):
        cltrans.Program(queue.context, source, ["widen:width=4"], strict=True).build("-I include")


def test_a_broken_project_file_that_is_not_ours_does_no_harm(queue, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pyproject.toml").write_text("[project")
    assert cltrans.Program(queue.context, ADD).build().kernel_names == "add"


def failing_builds(monkeypatch, log, count):
    """Makes the first builds fail. Gives the list that counts all of them."""
    builds, build = [], cl.Program.build

    def failing(*arguments):
        builds.append(None)
        if len(builds) <= count:
            code = cl.status_code.BUILD_PROGRAM_FAILURE
            raise driver_error(cl.RuntimeError, "clBuildProgram", code, log)
        return build(*arguments)

    monkeypatch.setattr(cl.Program, "build", failing)
    return builds


def test_a_build_that_loses_the_race_for_pocls_cache_is_tried_again(queue, monkeypatch):
    builds = failing_builds(monkeypatch, "Device cpu failed to build the program", 2)
    program = cltrans.Program(queue.context, ADD, ["widen:width=4"], strict=True).build()
    program.add(queue, (N,), None, a := zeros(queue), ONE)
    assert (set(a.get()), len(builds)) == ({1}, 3)


def test_the_builds_of_compare_and_tune_are_tried_again_too(queue, monkeypatch):
    builds = failing_builds(monkeypatch, "Device cpu failed to build the program", 2)
    program = PlannedProgram(queue.context, ADD).build()
    assert (program.kernel_names, len(builds)) == ("add", 3)


@pytest.mark.parametrize(
    ("log", "attempts"), [("error: a.cl:1:1: no\n", 1), ("Error(s) while linking\n", 1), ("", 8)]
)
def test_a_build_that_keeps_failing_is_given_up(queue, monkeypatch, log, attempts):
    builds = failing_builds(monkeypatch, f"{log}Device cpu failed to build the program", 99)
    with pytest.raises(cl.RuntimeError):
        cltrans.Program(queue.context, ADD, []).build()
    assert len(builds) == attempts


WITH_A_DRIVERS_VARIABLE = """
import pyopencl as cl, pyopencl.array as cla, cltrans
queue = cl.CommandQueue(cl.create_some_context(False))
source = "__kernel void k(__global T *a) { a[get_global_id(0)] = sizeof(0.5); }"
program = cltrans.Program(queue.context, source, ["widen:width=4"], strict=True).build()
program.k(queue, (64,), None, (a := cla.empty(queue, 64, "i4")).data)
print(program.result.remarks[0].applied, a.get().sum())
"""


def test_options_from_the_drivers_own_variable_count(queue):
    if "Portable" not in queue.device.platform.name:
        pytest.skip("it is PoCL's variable")
    flags = {"POCL_EXTRA_BUILD_FLAGS": "-DT=int -cl-single-precision-constant"}
    command = [sys.executable, "-W", "ignore", "-c", WITH_A_DRIVERS_VARIABLE]
    assert subprocess.check_output(command, env=os.environ | flags, text=True) == "True 256\n"
