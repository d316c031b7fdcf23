"""Telling whose fault a failure is, by running the case on every other implementation at hand."""

import shutil
from dataclasses import replace

from harness import is_too_old

from .worker import Worker, devices


def opinions(case):
    """The first failing outcome, or None, by implementation."""
    plain = [option for option in case.options if option != "-cl-opt-disable"]
    builds = {"optimised": plain, "unoptimised": [*plain, "-cl-opt-disable"]}
    found = {}
    for device in (name for each, name in devices().items() if not is_too_old(each)):
        with Worker(device) as worker:
            for how, options in builds.items():
                found[f"{worker.name}, {how}"] = _failure(worker, replace(case, options=options))
    if shutil.which("oclgrind"):
        with Worker("oclgrind") as worker:
            found["Oclgrind"] = _failure(worker, case)
    return found


def _failure(worker, case):
    return next((each for each in worker.run(case) if each.fault), None)


def verdict(found):
    faults = {name: outcome.fault for name, outcome in found.items() if outcome}
    if not faults:
        return "it does not fail here; if Oclgrind is among these, suspect the driver that failed"
    if faults.get("Oclgrind") == "undefined behaviour in the original":
        return "the generator's fault: the original is not well defined"
    if "invalid code" in faults.values():
        return "cltrans's fault: a pass wrote code that failed its own check"
    if all(fault.endswith("original") for fault in faults.values()):
        return "not cltrans's fault: the original fails"
    if "Oclgrind" not in found:
        return "cltrans's fault" if len(faults) == len(found) else "unclear without Oclgrind"
    if "Oclgrind" not in faults:
        return "probably the driver's fault: Oclgrind finds the output right and well defined"
    if faults == {"Oclgrind": "wrong result"}:
        return "probably Oclgrind's fault: every driver finds the output right"
    return "cltrans's fault"
