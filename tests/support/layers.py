"""Check the import contracts on the built wheel: an editable install hides `transforms/`."""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def unpack_wheel(folder):
    """Build from a copy, so that nothing stale in the checkout can get in."""
    source, site = folder / "source", folder / "site"
    for name in ("cltrans", "transforms"):
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    command = [sys.executable, "-m", "build", "--wheel", "--outdir", folder, source]
    subprocess.run(command, check=True, capture_output=True, cwd=folder)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        wheel.extractall(site)
    return site


def lint_imports(site):
    linter = Path(sys.executable).with_name("lint-imports")
    return subprocess.run(
        [linter, "--no-cache", "--config", ROOT / "pyproject.toml"],
        cwd=site,
        env={**os.environ, "PYTHONPATH": str(site), "COLUMNS": "200"},
        capture_output=True,
        text=True,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        done = lint_imports(unpack_wheel(Path(name)))
    print(done.stdout + done.stderr)
    sys.exit(done.returncode)
