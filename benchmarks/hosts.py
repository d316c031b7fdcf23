"""Run published packages' own tests with and without cltrans: `python hosts.py [SUITE...]`.

The packages are installed unedited into an environment under `.cache/`.
"""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

HERE = Path(__file__).parent
FOLDER = HERE.parent / ".cache" / "hosts"
PYTHON = FOLDER / "venv" / "bin" / "python"
PYOPENCL = "pyopencl==2026.1.5"
PACKAGES = ["silx==3.1.3", "pyFAI==2026.9.0", "netcl==0.4.4", PYOPENCL, "pytest", "mako", "scipy"]
PACKAGES += ["opencv-python-headless==5.1.0.95"]
# The standard passes, or with `--forced` ones that leave little alone on small inputs.
PASSES = ["-p", "pool", "-p", "pad:banks=32", "-p", "widen:width=4", "-p", "unroll"]
CLTRANS = [sys.executable, "-m", "cltrans"]
SWAPPED = [*CLTRANS, "run", *(PASSES if "--forced" in sys.argv else ["--auto"]), "--"]
SUITES = {
    "silx": ["-p", "offline_images", "--pyargs", "silx.opencl"],
    # Its median filter never ends on PoCL 3.1, with or without cltrans.
    "pyFAI": ["--pyargs", "pyFAI.opencl", "-k", "not medfilt"],
    "pyopencl": [str(FOLDER / "test")],
}


def install():
    pip = [PYTHON, "-m", "pip", "--quiet"]
    if not (FOLDER / "test").exists():
        subprocess.run([sys.executable, "-m", "venv", FOLDER / "venv"], check=True)
        subprocess.run([*pip, "install", *PACKAGES], check=True)
        sdist = ["download", "--no-deps", "--no-binary=pyopencl", "--dest", FOLDER, PYOPENCL]
        subprocess.run([*pip, *sdist], check=True)
        with tarfile.open(next(FOLDER.glob("*.tar.gz"))) as archive:
            archive.extractall(FOLDER, filter="data")
        shutil.move(next(FOLDER.glob("pyopencl-*/test")), FOLDER)


def python(folder, swap, *words):
    """With a home of its own, where netcl keeps binaries."""
    cache = os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")
    settings = {"HOME": tempfile.mkdtemp(dir=folder), "XDG_CACHE_HOME": str(cache)}
    settings["PYTHONPATH"] = str(HERE / "apps")
    settings["PYOPENCL_TEST"] = os.environ.get("PYOPENCL_CTX", "0")
    done = subprocess.run(
        [*swap, PYTHON, *words],
        cwd=folder,
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )
    for line in re.findall(r"(?m)^cltrans: .*", done.stderr):
        print(f"  {line[:200]}")
    if done.returncode not in (0, 1):
        print(done.stdout[-1000:], done.stderr[-2000:])
    return done


def outcomes(folder, name, swap):
    report = FOLDER / f"{name}-{'swapped' if swap else 'plain'}.xml"
    report.unlink(missing_ok=True)
    options = ["-c", os.devnull, "-p", "no:cacheprovider", "--rootdir", FOLDER, "-q"]
    python(folder, swap, "-m", "pytest", *options, f"--junitxml={report}", *SUITES[name])
    return {
        f"{case.get('classname')}.{re.sub(r' at 0x[0-9a-f]+', '', case.get('name'))}": next(
            (child.tag for child in case if child.tag in ("failure", "error", "skipped")), "passed"
        )
        for case in ElementTree.parse(report).iter("testcase")
    }


def suite(folder, name):
    plain, swapped = outcomes(folder, name, []), outcomes(folder, name, SWAPPED)
    print(f"  plain {dict(Counter(plain.values()))}, swapped {dict(Counter(swapped.values()))}")
    for test in (test for test in plain if plain[test] != swapped.get(test)):
        print(f"  {test}: {plain[test]} -> {swapped.get(test)}")


def compare_arrays(first, second):
    with np.load(first) as old, np.load(second) as new:
        same = [key for key in old if old[key].tobytes() == new[key].tobytes()]
        errors = (
            np.abs(old[k] - new[k]).max() / np.abs(old[k]).max() for k in old if k not in same
        )
        worst = max(errors, default=0)
        equal = f"{len(same)} of {len(old)} arrays are equal bit for bit"
        print(f"  {second.stem}: {equal}; largest error {worst:.1e}")


def netcl(folder):
    """Training magnifies a last bit of `exp` on vectors, so one run keeps those bits."""
    exact = [*CLTRANS, "run", "-p", "widen:width=4,exact=true", "--"]
    for name, swap in {"plain": [], "again": [], "swapped": SWAPPED, "exact": exact}.items():
        done = python(folder, swap, HERE / "apps" / "netcl_examples.py", f"{name}.npz")
        print("".join(re.findall(r"(?m)^  example .*\n", done.stdout)), end="")
        if name != "plain":
            compare_arrays(folder / "plain.npz", folder / f"{name}.npz")


def main(names):
    install()
    for name in names or [*SUITES, "netcl"]:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            if name in SUITES:
                suite(Path(folder), name)
            else:
                netcl(Path(folder))


if __name__ == "__main__":
    main([each for each in sys.argv[1:] if each != "--forced"])
