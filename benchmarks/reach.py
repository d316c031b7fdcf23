"""How far passes reach over the published kernels: `python reach.py PASS... [-v]`.

Every output is compiled with clang-15. Nothing is run.
"""

import argparse
import re
import subprocess
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import corpus

import cltrans
from cltrans.analysis import Analyses
from cltrans.analysis.variables import declared
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.visit import find

CLANG = ["clang-15", "-x", "cl", "-cl-std=CL1.2", "-target", "spir64", "-w", "-fsyntax-only"]


def is_writable_private_array(type_: t.Type) -> bool:
    own = type_.qualifiers
    return isinstance(type_, t.Array) and own.space in (None, "private") and not own.const


def is_local(type_: t.Type) -> bool:
    return (type_.target if isinstance(type_, t.Pointer) else type_).qualifiers.space == "local"


def has_variable(test: Callable[[t.Type], bool], function: tree.Function) -> bool:
    return any(test(each.type) for each in declared(function))


def has_loop(function: tree.Function) -> bool:
    return any(find(function, tree.Loop))


def has_atomic(function: tree.Function) -> bool:
    return any(call.name.startswith("atom") for call in find(function, tree.Call))


# The spec, and a test for the functions that the pass is meant for.
PASSES: dict[str, tuple[str, Callable[[tree.Function], bool]]] = {
    "pool": ("pool:min_bytes=0", partial(has_variable, is_writable_private_array)),
    "pad": ("pad", partial(has_variable, is_local)),
    "widen": ("widen:width=4", lambda _: True),
    "promote": ("promote", has_loop),
    "tile": ("tile", lambda _: True),
    "privatize": ("privatize", has_atomic),
    "reorder": ("reorder", lambda _: True),
    "group": ("group", lambda _: True),
    "constants": ("constants", lambda _: True),
}


class Outcome(NamedTuple):
    """What one pass made of one unit."""

    unit: str
    remarks: list[cltrans.Remark]
    errors: str  # clang's
    seconds: float  # of processor time


class Survey(cltrans.Transformation):
    """Remarks on each kernel that reaches a function which passes the test."""

    name = "survey"

    def __init__(self, test):
        object.__setattr__(self, "test", test)

    def apply(self, module, context):
        analyses: Analyses = context.analyses
        for kernel in context.kernels:
            if any(map(self.test, analyses.call_graph.reachable(kernel))):
                context.remark(kernel, "", applied=False)
        return module


def with_values(source: str) -> str:
    """The spec that sets every `int` argument to 3."""
    names = dict.fromkeys(re.findall(r"[(,]\s*(?:const )?int (\w+)(?=\s*[,)])", source))
    listed = ",".join(f"{name}=3" for name in names if name not in ("force", "values"))
    return f"constants:{listed}".removesuffix(":")


def outcome(name: str, unit: corpus.Unit) -> Outcome:
    spec, test = PASSES[name]
    spec = with_values(unit.path.read_text()) if name == "constants" else spec
    options, start = list(unit.options), time.process_time()
    result = cltrans.transform(unit.path, [Survey(test), spec], options=options, target="nvidia")
    seconds, errors = time.process_time() - start, ""
    concerned = {r.kernel for r in result.remarks if r.transformation == "survey"}
    remarks = [r for r in result.remarks if r.transformation == name and r.kernel in concerned]
    if any(remark.applied for remark in remarks):
        command = [*CLANG, "-D__OPENCL_VERSION__=300", f"-I{unit.path.parent}", *options, "-"]
        done = subprocess.run(command, input=result.source, capture_output=True, text=True)
        errors = done.stderr if done.returncode else ""
    return Outcome(unit.name, remarks, errors, seconds)


def kind_of(remark: cltrans.Remark) -> str:
    if remark.applied:
        share = re.search(r"(\d+)% of its varying", remark.message)
        return "applied, but under half on vectors" if share and int(share[1]) < 50 else "applied"
    return re.sub(r"\d+(\.\d+)?", "N", re.sub(r"'\w+'", "X", remark.message.partition(";")[0]))


def report(name: str, outcomes: list[Outcome], lists_kernels: bool) -> None:
    rows = [(each.unit, remark) for each in outcomes for remark in each.remarks]
    for unit, remark in rows if lists_kernels else ():
        print(unit, remark.kernel, remark.location.line, remark.applied, remark.message)
    print(f"{name}: {len(rows)} kernels are concerned")
    for kind, count in Counter(kind_of(remark) for _, remark in rows).most_common():
        print(f"{count:5}  {kind}")
    for package in dict.fromkeys(unit.partition("/")[0] for unit, _ in rows):
        kinds = [kind_of(remark) for unit, remark in rows if unit.startswith(f"{package}/")]
        done = kinds.count("applied")
        print(f"{package}: {done} of {len(kinds)} ({done / len(kinds):.0%})")
    slowest = max(outcomes, key=lambda each: each.seconds)
    print(f"the slowest unit, {slowest.unit}, took {slowest.seconds:.1f} s to read and transform")
    rejected = [each for each in outcomes if each.errors]
    print(f"clang rejects {len(rejected)} outputs", flush=True)
    for each in rejected:
        print(each.unit, each.errors[:600])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("passes", nargs="+", choices=PASSES)
    parser.add_argument("-v", action="store_true", help="list every kernel")
    options = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        for name in options.passes:
            report(name, list(pool.map(partial(outcome, name), corpus.load())), options.v)


if __name__ == "__main__":
    main()
