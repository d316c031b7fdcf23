"""The example C host, built with make and with CMake."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "c_host"
PATH = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
PRINTED = """\
saxpy_x4 matches, with no scratch
low_sum_global matches, with scratch
transpose matches, with no scratch
"""


def run(folder, *words):
    done = subprocess.run(
        words, cwd=folder, env=os.environ | {"PATH": PATH}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "warning" not in done.stderr
    return done.stdout


def printed_by(host):
    return run(host.parents[1], host).replace("transpose_padded", "transpose")


def assert_rebuilds_only_on_change(source, header, build):
    def is_rebuilt():
        before = header.stat().st_mtime_ns
        time.sleep(0.05)
        build()
        return header.stat().st_mtime_ns != before

    assert not is_rebuilt()
    for name in ("sizes.h", "cltrans.toml"):
        (source / name).touch()
        assert is_rebuilt(), name
    assert not is_rebuilt()


def test_make(tool, opencl_headers, tmp_path):
    source = shutil.copytree(EXAMPLE, tmp_path / "my host")
    run(source, tool("make"))
    assert printed_by(source / "host") == PRINTED
    assert_rebuilds_only_on_change(source, source / "kernels.cl.h", lambda: run(source, "make"))


def test_cmake(tool, opencl_headers, tmp_path):
    source, build = shutil.copytree(EXAMPLE, tmp_path / "my host"), tmp_path / "my build"
    folder = run(tmp_path, "cltrans", "--cmake-dir").strip()
    run(tmp_path, tool("cmake"), "-S", source, "-B", build, f"-Dcltrans_DIR={folder}")
    run(build, "cmake", "--build", ".")
    assert printed_by(build / "host") == PRINTED
    header = build / "cltrans" / "host" / "kernels.cl.h"
    assert_rebuilds_only_on_change(source, header, lambda: run(build, "cmake", "--build", "."))


@pytest.mark.parametrize("generator", ["Unix Makefiles", "Ninja"])
def test_cmake_for_a_target_of_another_folder(tool, opencl_headers, tmp_path, generator):
    tool("ninja" if generator == "Ninja" else "make")
    (tmp_path / "kernels").mkdir()
    for name, text in {
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.20)\nproject(t C)\n"
        "find_package(cltrans REQUIRED)\nadd_executable(host host.c)\nadd_subdirectory(kernels)\n",
        "host.c": '#include <stdio.h>\n#include "k.cl.h"\n'
        "int main(void) { for (int n = 0; k_source[n]; n++) puts(k_source[n]); }",
        "kernels/CMakeLists.txt": "cltrans_add_kernels(host k.cl)",
        "kernels/k.cl": '#include "gain.h"\nkernel void k(global int *x) { *x *= GAIN; }',
        "kernels/gain.h": "",
    }.items():
        (tmp_path / name).write_text(text)
    folder = run(tmp_path, "cltrans", "--cmake-dir").strip()
    run(tmp_path, tool("cmake"), "-B", "build", "-G", generator, f"-Dcltrans_DIR={folder}")
    for definition in ("#define GAIN 2", "#define GAIN 3"):
        (tmp_path / "kernels" / "gain.h").write_text(definition)
        run(tmp_path, "cmake", "--build", "build")
        assert definition in run(tmp_path, "build/host")
