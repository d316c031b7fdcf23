"""From an unmodified program to its tuned run."""

import json
import textwrap
import tomllib
from pathlib import Path

import numpy as np
import pytest
from command_line import SAXPY, run

APP = '''
import sys
import numpy as np, pyopencl as cl, pyopencl.array as cla

queue = cl.CommandQueue(cl.create_some_context(False))
program = cl.Program(queue.context, """#include "step.h"
__kernel void add(__global int *a, __global const int *b, short by) { a[get_global_id(0)] += b[get_global_id(0)] * by * STEP; }
__kernel void shade(image2d_t image, sampler_t how, __global float *out, __local int *unused, float2 at)
{ out[get_global_id(0)] = read_imagef(image, how, at).y; }""").build("-DBASE=2 -I include")
a = cla.to_device(queue, np.arange(64, dtype="i4"))
add, gate = cl.Kernel(program, "add"), cl.UserEvent(queue.context)
add.set_args(a.data, a.data, np.int16(1))
for size in (8, 64, 64):
    cl.enqueue_nd_range_kernel(queue, add, (size,), None, wait_for=[gate])
gate.set_status(0)
image = cl.image_from_array(queue.context, np.full((2, 3, 4), 0.5, "f4"), 4)
how = cl.Sampler(queue.context, False, cl.addressing_mode.CLAMP, cl.filter_mode.NEAREST)
out = cla.to_device(queue, np.zeros(4, "f4"))
program.shade(queue, (4,), None, image, how, out.data, cl.LocalMemory(8), cl.cltypes.make_float2(1, 1))
print(a.get().sum(), out.get().sum(), isinstance(add, cl.Kernel), sys.argv[1:])
sys.exit(3)
'''
PRINTED = "18648 2.0 True ['-o', '--help']\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_record_tune_and_run():
    Path("include").mkdir()
    Path("include/step.h").write_text("#define STEP BASE\n")
    Path("app.py").write_text(APP)
    done = run("record", "-o", "launches", "app.py", "-o", "--help")
    assert (done.returncode, done.stdout) == (3, PRINTED), done.stderr
    add, shade = (
        tomllib.loads(path.read_text()) for path in sorted(Path("launches").glob("*.toml"))
    )
    assert (add["global_size"], add["arguments"]["b"], add["arguments"]["by"]) == (
        [64],
        {"same_as": "a"},
        1,
    )
    assert list(np.load(Path("launches", add["arguments"]["a"]))[6:10]) == [18, 21, 8, 9]
    assert (shade["arguments"]["image"]["order"], shade["arguments"]["at"]) == ("RGBA", [1, 1])

    done = run("tune", "launches", "--budget", "1", "--json", "--html", "report.html")
    assert done.returncode == 0, done.stderr
    assert [each["kernel"] for each in json.loads(done.stdout)["kernels"]] == ["add", "shade"]
    assert "<h2>shade</h2>" in Path("report.html").read_text()

    tuning = json.loads(Path("cltrans-tuning.json").read_text())
    for result, passes in zip(tuning["results"], (["widen:width=4"], []), strict=True):
        result["passes"] = passes  # what wins on so small a launch is chance
    Path("cltrans-tuning.json").write_text(json.dumps(tuning))
    done = run("run", "app.py", "-o", "--help")
    assert (done.returncode, done.stdout) == (3, PRINTED)
    assert done.stderr.splitlines() == [
        "cltrans: left shade alone: the tuning file has no winner for it",
        "cltrans: transformed 1 of the 2 kernels that the program launched",
    ]
    Path("include/step.h").write_text("#define STEP (BASE)\n")
    assert "stale" in run("run", "-m", "app").stderr


def test_the_program_runs_as_under_python():
    late = (
        "import threading, time\nthreading.Thread(target=lambda: time.sleep(0.5) or main()).start()"
    )
    Path("include").mkdir()
    Path("include/step.h").write_text("#define STEP BASE\n")
    body = textwrap.indent(APP.replace("sys.exit(3)", ""), "    ")
    Path("app.py").write_text(f"def main():\n{body}\n{late}\nprint(__file__)\n1 / 0")
    done = run("record", "-o", "launches", "app.py", expects_traceback=True)
    assert (done.returncode, done.stdout.splitlines()[0]) == (1, str(Path("app.py").absolute()))
    assert (done.stderr.count('File "'), "wrote 2 launch files" in done.stderr) == (1, True)


def test_a_draft_runs_as_it_is():
    assert run("compare", SAXPY, "--draft", "saxpy.toml", "-g", "1000").returncode == 0
    done = run(
        "compare",
        "saxpy.toml",
        "-p",
        "widen:width=2",
        "--vs",
        "widen:width=4 group:size=2",
        "--budget",
        "0",
        "--json",
    )
    reports = json.loads(done.stdout)["reports"]
    assert [(each["entry"], each["matches"]) for each in reports] == [
        ("saxpy_x2", True),
        ("saxpy_x4", True),
    ]
    both = run("compare", "saxpy.toml", "-p", "pad", "--vs", "widen:width=2", "--budget", "0")
    assert "[widen:width=2] " in both.stdout
    assert "must not replace it" in run("compare", SAXPY, "--draft", "saxpy.toml").stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["record", "-o", "out", "missing.py"], "there is no file missing.py"),
        (["characterize", "--measure", "-o", "no/t.json"], "there is no such folder"),
        (["compare", SAXPY, "-p", "widen", "--html", "."], "it is a folder"),
        (["run", SAXPY], "run optimize first"),
        (["tune", "."], "holds no launch file"),
        (["tune", SAXPY], "give the grid with -g"),
        (["tune", SAXPY, "-g", "64", "--vary", "TILE=8,big"], "as in TILE=8,16,32"),
    ],
)
def test_bad_usage(words, message):
    done = run(*words)
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


def test_a_draft_has_as_many_dimensions_as_its_kernel():
    run("compare", SAXPY.with_name("julia.cl"), "--draft", "julia.toml")
    assert tomllib.loads(Path("julia.toml").read_text())["global_size"] == [1024, 1024]
