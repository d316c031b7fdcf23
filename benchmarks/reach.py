"""How far a pass reaches over the published kernels: `python reach.py pool|pad|widen [-v]`.

Every output is compiled with clang-15. Nothing is run.
"""

import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import corpus

import cltrans
from cltrans.analysis import Analyses
from cltrans.analysis.variables import declared
from cltrans.syntax import types as t

CLANG = ["clang-15", "-x", "cl", "-cl-std=CL1.2", "-target", "spir64", "-w", "-fsyntax-only"]


def is_writable_private_array(type_: t.Type) -> bool:
    own = type_.qualifiers
    return isinstance(type_, t.Array) and own.space in (None, "private") and not own.const


def is_local(type_: t.Type) -> bool:
    return (type_.target if isinstance(type_, t.Pointer) else type_).qualifiers.space == "local"


PASSES = {
    "pool": ("pool:min_bytes=0", is_writable_private_array),
    "pad": ("pad", is_local),
    "widen": ("widen:width=4", lambda _: True),
}


class Concerned(cltrans.Transformation):
    """Remarks on each kernel with a variable that the pass is meant for."""

    name = "concerned"

    def __init__(self, test):
        object.__setattr__(self, "test", test)

    def apply(self, module, context):
        analyses: Analyses = context.analyses
        for kernel in context.kernels:
            reached = analyses.call_graph.reachable(kernel)
            if any(self.test(v.type) for function in reached for v in declared(function)):
                context.remark(kernel, "", applied=False)
        return module


def outcomes(name: str, unit: corpus.Unit) -> list[tuple[str, str, cltrans.Remark]]:
    spec, test = PASSES[name]
    options = list(unit.options)
    result = cltrans.transform(unit.path, [Concerned(test), spec], options=options, target="nvidia")
    concerned = {r.kernel for r in result.remarks if r.transformation == "concerned"}
    remarks = [r for r in result.remarks if r.transformation == name and r.kernel in concerned]
    log = ""
    if any(remark.applied for remark in remarks):
        command = [*CLANG, "-D__OPENCL_VERSION__=300", f"-I{unit.path.parent}", *options, "-"]
        done = subprocess.run(command, input=result.source, capture_output=True, text=True)
        log = done.stderr if done.returncode else ""
    return [(unit.name, log, remark) for remark in remarks]


def kind_of(remark: cltrans.Remark) -> str:
    if remark.applied:
        share = re.search(r"(\d+)% of its varying", remark.message)
        return "applied, but under half on vectors" if share and int(share[1]) < 50 else "applied"
    return re.sub(r"\d+(\.\d+)?", "N", re.sub(r"'\w+'", "X", remark.message.partition(";")[0]))


def main(name: str, *words: str) -> None:
    with ProcessPoolExecutor() as pool:
        rows = [row for found in pool.map(partial(outcomes, name), corpus.load()) for row in found]
    for unit, _, remark in rows if "-v" in words else ():
        print(unit, remark.kernel, remark.location.line, remark.applied, remark.message)
    print(f"{len(rows)} kernels are concerned")
    for kind, count in Counter(kind_of(remark) for *_, remark in rows).most_common():
        print(f"{count:5}  {kind}")
    for package in dict.fromkeys(unit.partition("/")[0] for unit, *_ in rows):
        kinds = [kind_of(remark) for unit, _, remark in rows if unit.startswith(f"{package}/")]
        done = kinds.count("applied")
        print(f"{package}: {done} of {len(kinds)} ({done / len(kinds):.0%})")
    rejected = {unit: log for unit, log, _ in rows if log}
    print(f"clang rejects {len(rejected)} outputs")
    for unit, log in rejected.items():
        print(unit, log[:600])


if __name__ == "__main__":
    main(*sys.argv[1:])
