"""CI has no time to run the benchmarks, so it checks that they have not rotted."""

import subprocess
import sys
from pathlib import Path

import planted_faults

ROOT = Path(__file__).parents[1]


def test_each_script_loads():
    names = [path.stem for path in (ROOT / "benchmarks").glob("*.py") if path.stem != "chart"]
    command = [sys.executable, "-c", f"import {', '.join(names)}"]
    subprocess.run(command, cwd=ROOT / "benchmarks", check=True)


def test_each_planted_fault_still_has_its_line():
    texts = {
        fault: (ROOT / "transforms" / fault.file).read_text() for fault in planted_faults.FAULTS
    }
    assert [fault.name for fault, text in texts.items() if fault.right not in text] == []
