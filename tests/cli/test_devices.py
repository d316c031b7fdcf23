"""`cltrans characterize` and `cltrans doctor`."""

import os
import subprocess
import sys

import pyopencl as cl
import pytest
from harness import is_too_old
from pad_cases import SUITE

from cltrans import Target


def run(*words, **environment):
    command = [sys.executable, "-m", "cltrans", *map(str, words)]
    # pyopencl would put this before PYOPENCL_CTX.
    settings = {key: value for key, value in os.environ.items() if key != "PYOPENCL_TEST"}
    done = subprocess.run(command, capture_output=True, text=True, env=settings | environment)
    assert "Traceback" not in done.stderr
    return done


def test_a_measured_device_serves_as_a_target(tmp_path):
    done = run("characterize", "--measure", "-o", tmp_path / "device.json")
    target = Target.of(tmp_path / "device.json")
    assert target.name in done.stdout
    assert (target.source("banks"), target.source("compute_units")) == ("measured", "device query")
    assert target.relative_cost("operation") == 1
    assert dict(target.unit_costs)["library_call"] > dict(target.unit_costs)["operation"]
    applied = run("apply", SUITE / "gram.cl", "-p", "pad", "--target", tmp_path / "device.json")
    assert ("TILE + 1" in applied.stdout) == target.is_gpu


def test_a_device_that_is_not_there():
    done = run("characterize", PYOPENCL_CTX="99")
    assert (done.returncode, "cltrans doctor" in done.stderr) == (2, True)


def test_doctor_tests_each_device():
    done = run("doctor")
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    assert done.returncode == any(map(is_too_old, devices)), done.stdout
    assert done.stdout.startswith("PYOPENCL_CTX=0:0")
    for line, device in zip(done.stdout.splitlines(), devices, strict=True):
        assert line.endswith("install a newer PoCL" if is_too_old(device) else ": ok")


@pytest.mark.parametrize(
    ("sabotage", "told"),
    [
        ("cl.get_platforms = lambda: []", "pip install 'pyopencl[pocl]'"),
        ("cl.Context = type('', (), {'__init__': lambda *_: os.abort()})", "FAILED: it crashed"),
        ("cl.enqueue_copy = lambda *_: None", "FAILED: wrong results from a plain kernel"),
    ],
)
def test_doctor_survives_a_broken_driver(tmp_path, sabotage, told):
    (tmp_path / "sitecustomize.py").write_text(f"import os, pyopencl as cl\n{sabotage}\n")
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    done = run("doctor", PYTHONPATH=path)
    assert (done.returncode, told in done.stdout) == (1, True), done.stdout
