"""A loader without layers is replaced, and the program still gets the device that it asks for."""

import subprocess
from pathlib import Path

import pytest
from command_line import run

# A loader that knows no layers, and lists the real one's platforms as ORDER says.
LOADER = """
#include <dlfcn.h>
#define FORWARD(name) long name(long a, long b, long c, long d, long e) { \\
    return ((long (*)())dlsym(dlopen(REAL, RTLD_NOW), #name))(a, b, c, d, e); }
FORWARD(clGetPlatformInfo)
int clGetPlatformIDs(unsigned room, void **platforms, unsigned *count) {
    void *all[2];
    unsigned order[] = {ORDER}, length = sizeof order / sizeof *order;
    ((int (*)())dlsym(dlopen(REAL, RTLD_NOW), "clGetPlatformIDs"))(2, all, (void *)0);
    for (unsigned at = 0; at < room && at < length; at++)
        platforms[at] = all[order[at]];
    if (count)
        *count = length;
    return 0;
}
"""
HOST = """
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
static void show(cl_platform_id platform) {
    char name[256] = "";
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL);
    puts(name);
}
int main(int count, char **words) {
    cl_platform_id platforms[4], owner;
    cl_device_id devices[2];
    cl_uint found;
    clGetPlatformIDs(4, platforms, &found);
    for (cl_uint at = 0; at < found; at++)
        show(platforms[at]);
    if (count == 1)
        return 0;
    show(NULL);
    clGetDeviceIDs(NULL, CL_DEVICE_TYPE_ALL, 1, devices, NULL);
    cl_context context = clCreateContextFromType(NULL, CL_DEVICE_TYPE_CPU, NULL, NULL, NULL);
    clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof *devices, devices + 1, NULL);
    for (int at = 0; at < 2; at++) {
        clGetDeviceInfo(devices[at], CL_DEVICE_PLATFORM, sizeof owner, &owner, NULL);
        show(owner);
    }
}
"""


def printed(*command, text=None):
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


@pytest.mark.usefixtures("opencl_headers")
@pytest.mark.parametrize("order", ["0,1", "1,0", "1"])
def test_the_platforms_keep_their_order(order, tool, tmp_path, monkeypatch):
    gcc, drivers = tool("gcc"), sorted(Path("/etc/OpenCL/vendors").glob("pocl.icd"))
    second = Path(tool("oclgrind")).parents[1] / "lib/oclgrind/liboclgrind-rt-icd.so"
    if not (drivers and second.exists()):
        pytest.skip("it needs Debian's PoCL and Oclgrind")
    monkeypatch.chdir(tmp_path)
    Path("pocl.icd").write_text(drivers[0].read_text())
    Path("oclgrind.icd").write_text(f"{second}\n")
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path))
    real = printed(gcc, "-print-file-name=libOpenCL.so.1").strip()
    printed(gcc, "-xc", "-", "-o", "host", "-lOpenCL", "-Wl,-z,lazy", text=HOST)
    macros = f'-DREAL="{real}"', f"-DORDER={order}"
    printed(gcc, "-shared", "-fPIC", *macros, "-xc", "-", "-o", "libOpenCL.so.1", text=LOADER)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    names = printed("./host").splitlines()
    assert len(set(names)) == len(order.split(","))
    done = run("run", "--auto", "--", "./host", "and the default platform")
    assert done.stdout.splitlines() == [*names, *names[:1] * 3]
