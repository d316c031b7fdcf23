"""The ways to build a program."""

import os
import subprocess
import sys

import pyopencl as cl
import pytest
from drop_in import ADD, ONE, N, zeros

import cltrans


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


def test_without_passes_it_takes_the_standard_ones(queue):
    assert len(cltrans.Program(queue.context, ADD).build().result.plans["add"].variants) == 2
    assert cltrans.Program(queue.context, ADD, []).build().result.source == ADD


def test_unreadable_source_is_built_as_it_is(queue):
    source = ADD.replace("{", "<%")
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
