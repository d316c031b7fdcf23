"""`Program` transforms once, and nothing about the cache can change a result."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest
from cltrans.transforms import Widen
from harness import launch

import cltrans
from cltrans.runtime import transforming
from cltrans.storage import cache, shelf

SOURCE = """#include "step.h"
__kernel void k(__global int *a) { int t[40], i = get_global_id(0); t[i] = STEP; a[i] = t[i] + MORE; }"""
PASSES = ["pool", "widen:width=4"]


class Project:
    def __init__(self, queue, folder, monkeypatch):
        self.queue, self.folder, self.reads = queue, folder, 0
        for name in ("near", "far"):
            (folder / name).mkdir()
        (folder / "far" / "step.h").write_text("#define STEP 1")
        monkeypatch.setenv("CLTRANS_CACHE_DIR", str(folder / "cache"))
        parse = transforming.parse

        def counting(*given):
            self.reads += 1
            return parse(*given)

        monkeypatch.setattr(transforming, "parse", counting)

    def run(self, source=SOURCE, passes=PASSES, more=0, **keywords):
        """The kernel's value, and whether the source had to be read."""
        before, options = self.reads, f"-DMORE={more} -I {self.folder}/near -I {self.folder}/far"
        self.program = cltrans.Program(self.queue.context, source, passes, **keywords).build(
            options
        )
        (found,) = launch(self.queue, self.program.k, (8,), [np.zeros(8, np.int32)])
        return *set(found), self.reads > before


@pytest.fixture
def project(queue, tmp_path, monkeypatch):
    return Project(queue, tmp_path, monkeypatch)


def test_a_warm_result_is_the_cold_one(project):
    assert project.run() == (1, True)
    cold = project.program.result
    assert project.run() == (1, False)
    warm = project.program.result
    assert (warm.source, warm.plans, warm.remarks, warm.diff()) == (
        cold.source,
        cold.plans,
        cold.remarks,
        cold.diff(),
    )
    assert project.reads == 1
    assert warm.expanded_source == cold.expanded_source
    assert str(warm.remarks[0].details) == str(cold.remarks[0].details) == "k needs 160 bytes"


def test_everything_that_matters_is_in_the_key(project, monkeypatch):
    project.run()
    assert project.run(SOURCE.replace("= STEP", "= 2 * STEP")) == (2, True)
    assert project.run(more=2) == (3, True)
    assert project.run(passes=["pool"]) == (1, True)
    assert project.run(target="gpu") == (1, True)
    (project.folder / "far" / "step.h").write_text("#define STEP 4")
    assert project.run() == (4, True)
    (project.folder / "near" / "step.h").write_text("#define STEP 5")
    assert [project.run(), project.run()] == [(5, True), (5, False)]
    monkeypatch.setattr(cache, "package_digest", lambda _: "another version")
    assert project.run() == (5, True)


def test_a_pass_from_a_script_is_never_cached(project):
    @dataclass(frozen=True)
    class Edited(Widen):
        pass

    assert [project.run(passes=[Edited(4)]) for _ in range(2)] == [(1, True)] * 2


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:99], lambda data: data.replace(b"STEP", b"MORE"), lambda _: b"\xff"],
)
def test_a_corrupt_entry_costs_only_time(project, damage):
    project.run()
    (entry,) = (project.folder / "cache").glob("*.result")
    entry.write_bytes(damage(entry.read_bytes()))
    assert [project.run(), project.run()] == [(1, True), (1, False)]


def test_a_cache_that_cannot_be_written_costs_only_time(project):
    (project.folder / "cache").write_text("a file, which not even root can write into")
    assert [project.run(), project.run()] == [(1, True)] * 2


def test_old_entries_make_room(project, monkeypatch):
    monkeypatch.setattr(shelf, "_MOST_ENTRIES", 2)
    for width in (2, 4, 8):
        project.run(passes=[f"widen:width={width}"])
    assert len(list((project.folder / "cache").glob("*.result"))) == 2


CHILD = """
import numpy as np, pyopencl as cl, pyopencl.array as cla, cltrans
from concurrent.futures import ThreadPoolExecutor
context = cl.create_some_context(interactive=False)
source = "kernel void k(global int *a, int n) { int t[n], i = get_global_id(0); t[i % n] = i; a[i] += t[i % n]; }"
def work(_):
    a = cla.to_device(queue := cl.CommandQueue(context), np.zeros(100, np.int32))
    cltrans.Program(context, source, ["pool"], strict=True).build().k(queue, (100,), None, a, 70)
    return list(a.get()) == list(range(100))
print(all(ThreadPoolExecutor(8).map(work, range(8))))
"""


def test_eight_processes_of_eight_threads_share_it(tmp_path, monkeypatch):
    monkeypatch.setenv("CLTRANS_CACHE_DIR", str(shared := tmp_path / "cltrans"))
    monkeypatch.setenv(
        "POCL_CACHE_DIR", str(tmp_path / "pocl")
    )  # empty, so that they race there too

    def child(_):
        return subprocess.check_output([sys.executable, "-c", CHILD], text=True)

    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(child, range(8))) == {"True\n"}
    assert len(list(shared.iterdir())) == 1
