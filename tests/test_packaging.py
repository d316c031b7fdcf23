"""The built wheel is whole, keeps to the layers, and transforms without a driver."""

import os
import re
import shutil
import subprocess
import sys
from importlib import import_module

import layers
import pytest


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return layers.unpack_wheel(tmp_path_factory.mktemp("wheel"))


def test_the_wheel_holds_every_module(site):
    def modules(folder):
        return {path.relative_to(folder) for path in folder.rglob("*.py")}

    passes = {"transforms" / path for path in modules(layers.ROOT / "transforms")}
    assert modules(site / "cltrans") == modules(layers.ROOT / "cltrans") | passes


def test_the_wheel_holds_the_c_sources(site):
    def sources(folder):
        return {path.relative_to(folder) for path in folder.rglob("*.[ch]")}

    assert sources(site / "cltrans") == sources(layers.ROOT / "cltrans") != set()


def test_the_layers_hold(site):
    done = layers.lint_imports(site)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("module", "planted"),
    [
        ("syntax/tree.py", "cltrans.plan.variants"),
        ("transforms/widen/entry.py", "cltrans.runtime.program"),
        ("runtime/kernel.py", "cltrans.transforms.widen"),
        ("transforms/widen/entry.py", "pyopencl"),
        ("analysis/effects.py", "pycparser"),
    ],
)
def test_a_planted_import_fails_the_linter(site, tmp_path, module, planted):
    copy = shutil.copytree(site, tmp_path / "site")
    with (copy / "cltrans" / module).open("a") as file:
        file.write(f"import {planted}\n")
    done = layers.lint_imports(copy)
    assert done.returncode == 1
    assert f"-> {planted}" in done.stdout


def test_a_cycle_through_a_lazy_import_fails_the_linter(site, tmp_path):
    copy = shutil.copytree(site, tmp_path / "site")
    with (copy / "cltrans" / "frontend" / "preprocess" / "lexer.py").open("a") as file:
        file.write("def later():\n    import cltrans.frontend.unit\n")
    assert "No folder has an import cycle BROKEN" in layers.lint_imports(copy).stdout


def test_apply_never_loads_pyopencl(site, tmp_path):
    (tmp_path / "pyopencl.py").write_text("raise SystemExit('pyopencl was imported')")
    kernel = layers.ROOT / "examples" / "kernels" / "saxpy.cl"
    done = subprocess.run(
        [sys.executable, "-m", "cltrans", "apply", kernel, "-p", "widen"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "__kernel void saxpy_x4(" in done.stdout


def test_importing_loads_nothing_heavy():
    code = (
        "import sys, cltrans; cltrans.transform; print({'pyopencl', 'networkx'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize("name", ["transforms.Widen", "toolkit.Obstacle", "testing.check_pass"])
def test_a_plain_import_reaches_the_public_modules(name):
    code = f"import cltrans; print(cltrans.{name}.__name__)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() in name


@pytest.mark.parametrize("module", ["cltrans", "cltrans.toolkit", "cltrans.transforms"])
def test_the_manual_names_all_that_is_public(module):
    manual = " ".join(page.read_text() for page in (layers.ROOT / "docs").glob("*.md"))
    assert set(import_module(module).__all__) - set(re.findall(r"\w+", manual)) == set()
