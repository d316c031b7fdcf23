"""One header serves several devices, and picks when it builds."""

import os
import subprocess
import sys
from pathlib import Path

import pyopencl as cl
import pytest
from command_line import SAXPY, run

import cltrans
from cltrans.frontend.unit import load
from cltrans.pipeline import read
from cltrans.runtime.devices import device_name
from cltrans.storage.tuning_file import Entry, Key, add_to_file

HOST = r"""
#include <stdio.h>
#include "k.h"
int main(int count, char **words)
{
    enum { N = 1 << 20 };
    static float values[N];
    cl_platform_id platforms[8];
    cl_device_id device;
    size_t size = N, at;
    for (at = 0; at < N; at++) values[at] = at % 9;
    clGetPlatformIDs(8, platforms, NULL);
    clGetDeviceIDs(platforms[atoi(words[count - 1])], CL_DEVICE_TYPE_ALL, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_mem x = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof values, values, NULL);
    cltrans_kernel *k = k_create_saxpy(k_build(context, NULL, NULL, NULL), NULL);
    if (k_launch_saxpy(queue, k, 1, NULL, &size, NULL, x, x, 2, N, 0, NULL, NULL)) return 1;
    clEnqueueReadBuffer(queue, x, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL);
    for (at = 0; at < N; at++) if (values[at] != at % 9 * 3) return 2;
    return printf("%s", k->last.entry) < 0;
}"""
PLATFORM = int(os.environ.get("PYOPENCL_TEST", "0"))


@pytest.fixture
def entry(tool, opencl_headers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def taken(*words):
        done = run("apply", SAXPY, "--header", "k.h", *words)
        assert done.returncode == 0, done.stderr
        command = [
            tool("gcc"),
            "-std=c99",
            "-Wall",
            "-Werror",
            "-xc",
            "-",
            "-o",
            "host",
            "-lOpenCL",
        ]
        subprocess.run(command, input=HOST, text=True, check=True)
        return subprocess.check_output(["./host", str(PLATFORM)], text=True)

    return taken


def tuned(*winners):
    for name, kind, spec in winners:
        target = cltrans.Target.of(kind)
        key = Key.of(read(load(SAXPY), None, target), "saxpy", name)
        add_to_file(Path("t.json"), Entry("saxpy", key, (spec,)), target)
    return "--tuning", "t.json"


def test_the_tuned_device_then_its_kind_then_the_original(entry):
    device = cl.get_platforms()[PLATFORM].get_devices()[0]
    kind, other = ("gpu", "cpu") if device.type & cl.device_type.GPU else ("cpu", "gpu")
    standard = entry("--auto", "--target", kind)
    assert standard.startswith("saxpy_") and entry("--auto") == standard
    assert entry("--auto", "--target", other) == "saxpy"
    elsewhere = [
        (f"{device.name} 2 ({device.platform.name})", kind, "widen:width=64"),
        ("Another", other, "widen:width=8"),
    ]
    assert entry(*tuned(*elsewhere)) == standard
    assert entry(*tuned((device_name(device), kind, "widen:width=2"))) == "saxpy_x2"
    assert entry("--tuning", "t.json", "--target", "Another") == "saxpy"


@pytest.mark.parametrize("words", [(), ("--auto",)])
def test_auto_is_also_for_a_kernel_that_a_tuning_leaves_out(words, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    other = "kernel void twice(global float *a) { a[get_global_id(0)] *= 2; }"
    Path("two.cl").write_text(Path(SAXPY).read_text() + other)
    output = run("apply", "two.cl", *tuned(("First", "nvidia", "widen:width=2")), *words).stdout
    assert ("saxpy_x2" in output, "twice_x4" in output) == (True, bool(words))


def test_cmake_names_a_device_of_a_tuning_file(tool, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    tuned(("First", "gpu", "widen:width=2"), ("Second", "gpu", "widen:width=64"))
    Path("host.c").write_text("")
    Path("CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.20)
        project(t C)
        find_package(cltrans REQUIRED)
        add_library(host host.c)
        cltrans_add_kernels(host "{SAXPY}" TUNING t.json DEVICE second)""")
    folder = run("--cmake-dir").stdout.strip()
    subprocess.run([tool("cmake"), "-B", "build", f"-Dcltrans_DIR={folder}"], check=True)
    subprocess.run(["cmake", "--build", "build"], check=True)
    header = Path("build/cltrans/host/saxpy.cl.h").read_text()
    assert ("saxpy_x64" in header, "saxpy_x2" in header) == (True, False)


def test_only_a_header_takes_several_targets():
    done = run("apply", SAXPY, "--auto", "--target", "cpu", "--target", "gpu")
    assert (done.returncode, "only a header" in done.stderr) == (2, True)
