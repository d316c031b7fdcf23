"""CI has no time to run the benchmarks, so it checks that they have not rotted."""

import subprocess
import sys
from pathlib import Path

import first_drafts
import numpy as np
import pytest
from differential import planted_faults

ROOT = Path(__file__).parents[1]


def test_each_script_loads_without_the_tests():
    names = [path.stem for path in (ROOT / "benchmarks").glob("*.py") if path.stem != "chart"]
    command = [sys.executable, "-c", f"import {', '.join(names)}"]
    subprocess.run(command, cwd=ROOT / "benchmarks", check=True)


def test_no_benchmark_reaches_into_the_tests():
    """Tests import benchmarks, and never the other way round."""
    scripts = (ROOT / "benchmarks").rglob("*.py")
    assert [path.name for path in scripts if "sys.path" in path.read_text()] == []


@pytest.mark.parametrize("folder", ["differential", "mutation"])
def test_each_campaign_starts(folder):
    command = [sys.executable, ROOT / "tests" / folder / "campaign.py", "--help"]
    assert "--jobs" in subprocess.check_output(command, text=True)


def test_each_planted_fault_still_has_its_line():
    texts = {
        fault: (ROOT / "transforms" / fault.file).read_text() for fault in planted_faults.FAULTS
    }
    assert [fault.name for fault, text in texts.items() if fault.right not in text] == []


@pytest.mark.parametrize("set_name", first_drafts.SETS)
def test_each_first_draft_is_launched_with_all_its_arguments(set_name):
    for name, make in first_drafts.launches(set_name).items():
        source = (first_drafts.DRAFTS / set_name / f"{name}.cl").read_text()
        parameters = source.partition(f"void {name}(")[2].partition(")")[0].split(",")
        args = make(np.random.default_rng(1), False).launch.args
        assert [isinstance(arg, np.ndarray) for arg in args] == ["*" in p for p in parameters], name
