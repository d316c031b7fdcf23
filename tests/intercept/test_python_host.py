"""PyOpenCL programs reach the layer through the loader in pyopencl's wheel."""

import json
import tomllib
from pathlib import Path

import numpy as np
import pytest
from command_line import run

import cltrans
from cltrans.launches.file import read_launch

START = """
import numpy as np, pyopencl as cl, pyopencl.array as cla
queue = cl.CommandQueue(cl.create_some_context(False))
def kernel(text): return cl.Program(queue.context, text).build().all_kernels()[0]
"""
BLUR = """__kernel void blur(__global const float *in, __global float *out, int radius, float gain)
{
    int i = get_global_id(0);
    float sum = 0;
    for (int j = 0; j <= 2 * radius; j++)
        sum += in[i + j];
    out[i] = gain * sum;
}"""
BLURS = f"""
blur, a = kernel({BLUR!r}), cla.to_device(queue, np.arange(1 << 20, dtype="f4") % 7)
out = cla.zeros_like(a)
for radius, gain in [(8, 1), (8, 2), (8, 3), (40, 1)] * 2:
    blur(queue, (1 << 19,), None, a.data, out.data, np.int32(radius), np.float32(gain))
print(out.get().sum(dtype="f8"))
"""


def app(body):
    Path("app.py").write_text(START + body)
    return "app.py"


def test_record_keeps_each_radius():
    assert run("record", "-o", "out", app(BLURS)).returncode == 0
    launches = [tomllib.loads(path.read_text()) for path in Path("out").glob("*.toml")]
    assert sorted((x["arguments"]["radius"], x["launches"]) for x in launches) == [(8, 6), (40, 2)]
    assert len({each["arguments"]["in"] for each in launches}) == 1


def test_record_says_when_it_misses_a_costly_shape():
    body = BLURS.replace("[(8, 1), (8, 2), (8, 3), (40, 1)] * 2", "[(r, 1) for r in RADII]")
    done = run("record", "-o", "out", app(f"RADII = [*range(20, 28), *[19] * 30]{body}"))
    assert "blur has too many shapes of launch to keep them all" in done.stderr


def test_record_keeps_overlaps():
    text = "__kernel void k(__global const int *a, __global int *o) { o[0] = a[1]; }"
    body = f"""whole = cla.arange(queue, 4096, dtype="i4").data
kernel({text!r})(queue, (1,), None, whole[:8192], whole[4096:]).wait()"""
    assert run("record", "-o", "out", app(body)).returncode == 0
    a, o = read_launch(next(Path("out").glob("k-*.toml"))).values(
        cltrans.transform(text).plans["k"]
    )
    assert o.ctypes.data - a.ctypes.data == 4096
    assert (a.tolist(), o.tolist()) == (list(range(2048)), list(range(1024, 4096)))


def test_optimize_leaves_winners_that_run_takes():
    # NVIDIA's driver fails in a fork of its user, and each run's server is a fork of the command.
    parent = 'import os; assert "libpocl" not in open(f"/proc/{os.getppid()}/maps").read()'
    plain = run("run", "-p", "unroll", app(BLURS.replace("(40, 1)", "(200, 1)") + parent)).stdout
    done = run("optimize", "--budget", "6", "--html", "o.html", "app.py")
    assert (done.returncode, set(done.stdout.splitlines(True))) == (0, {plain}), done.stderr
    assert "runs up to four times" in done.stderr
    results = json.loads(Path("cltrans-tuning.json").read_text())["results"]
    assert {"radius": 200} in [each["steering"] for each in results]
    has_winner = any(each["passes"] for each in results)
    assert ("wall time" in Path("o.html").read_text()) == has_winner
    again = run("run", "app.py")
    assert (again.stdout, "transformed 1 of" in again.stderr) == (plain, has_winner)


def test_what_cltrans_cannot_take_is_left_alone_with_a_reason():
    body = """
a = cla.to_device(queue, np.arange(64, dtype="i4"))
kernel("__kernel void odd(__global int *a) { __auto_type by = 2; a[get_global_id(0)] += by; }")(queue, (64,), None, a.data)
kernel("#warning none\\n__kernel void k(__global int *a) { a[get_global_id(0)] += 1; }")(queue, (64,), None, a.data)
shared = cl.SVM(cl.fsvm_empty(queue.context, 64, "i4"))
kernel("__kernel void svm(__global int *a) { a[get_global_id(0)] = 1; }")(queue, (64,), None, shared).wait()
print(a.get().sum(), shared.mem.sum())
"""
    done = run("run", "-p", "widen:width=4", app(body))
    assert (done.returncode, done.stdout) == (0, f"{np.arange(3, 67).sum()} 64\n")
    assert "left odd alone: " in done.stderr
    assert "left svm alone: it takes shared virtual memory" in done.stderr
    assert "transformed 1 of the 3" in done.stderr


def test_a_header_that_changes_after_the_build_is_not_trusted():
    Path("step.h").write_text("#define STEP 1\n")
    body = """
k = kernel('#include "step.h"\\n__kernel void k(__global int *a) { a[get_global_id(0)] = STEP; }')
import time; time.sleep(0.05); open("step.h", "w").write("#define STEP 2\\n")
k(queue, (64,), None, (a := cla.empty(queue, 64, "i4")).data)
print(a.get().sum())
"""
    done = run("run", "-p", "widen:width=4", app(body))
    assert (done.stdout, "has changed since" in done.stderr) == ("64\n", True)


@pytest.mark.parametrize(
    ("included", "swap"),
    [
        ("link", 'os.remove("current"); os.symlink("b", "current")'),
        ("a", 'os.rename("a", "c"); os.rename("b", "a"); open("a/stamp", "w")'),
    ],
)
def test_a_folder_of_headers_that_is_swapped_is_not_trusted(included, swap):
    for step, name in enumerate("ab", 1):
        Path(name).mkdir()
        Path(name, "step.h").write_text(f"#define STEP {step}\n")
    Path("current").symlink_to("a")
    Path("link").symlink_to("current")
    body = f"""
import os, time
source = '#include <step.h>\\n__kernel void k(__global int *a) {{ a[get_global_id(0)] = STEP; }}'
k = cl.Kernel(cl.Program(queue.context, source).build(["-I", "{included}"], cache_dir=False), "k")
time.sleep(0.05); {swap}
k(queue, (64,), None, (a := cla.empty(queue, 64, "i4")).data)
print(a.get().sum())
"""
    done = run("run", "-p", "widen:width=4", app(body))
    assert (done.stdout, "has changed since" in done.stderr) == ("64\n", True)


def test_options_that_the_program_gives_its_driver_through_the_environment():
    body = """
import os; os.environ["POCL_EXTRA_BUILD_FLAGS"] = "-DSTEP=2"
k = kernel("#ifndef STEP\\n#define STEP 1\\n#endif\\n__kernel void k(__global int *a) { a[get_global_id(0)] = STEP; }")
del os.environ["POCL_EXTRA_BUILD_FLAGS"]
k(queue, (64,), None, (a := cla.empty(queue, 64, "i4")).data)
print(a.get().sum())
"""
    done = run("run", "-p", "widen:width=4", app(body))
    assert (done.stdout, "POCL_EXTRA_BUILD_FLAGS" in done.stderr) == ("128\n", True)


def test_each_build_reads_its_own_headers():
    body = """
import os, time
def total(*options):
    source = '#include "step.h"\\n__kernel void k(__global int *a) { a[get_global_id(0)] = STEP; }'
    k = cl.Kernel(cl.Program(queue.context, source).build(options, cache_dir=False), "k")
    time.sleep(0.05)
    if "over" in options: os.remove("over/step.h")
    k(queue, (64,), None, (a := cla.empty(queue, 64, "i4")).data)
    print(a.get().sum())
os.mkdir("base"); os.mkdir("over")
for step in 1, 2:
    open("base/step.h", "w").write(f"#define STEP {step}\\n"); total("-I", "base")
open("over/step.h", "w").write("#define STEP 3\\n"); total("-I", "over", "-I", "base")
"""
    done = run("run", "-p", "widen:width=4", app(body))
    assert done.stdout.split() == ["64", "128", "192"]
    assert "may have held a header" in done.stderr
