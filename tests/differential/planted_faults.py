"""Plants one fault at a time in a copy of the passes, and counts the kernels until one shows it.

The device is the one that PYOPENCL_CTX names. The exit status is 1 if a fault stays hidden.
"""

import argparse
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

sys.path.extend(str(Path(__file__).resolve().parents[1] / each) for each in (".", "support"))

import cltrans.transforms

from differential import runs
from differential.worker import Worker


class Fault(NamedTuple):
    name: str
    file: str  # under cltrans.transforms; its first folder is the pass
    right: str
    wrong: str


FAULTS = [
    Fault("true is -1", "widen/lower/expressions.py",
          "return self.blend(zero, one, self.truth(expr))", "return self.truth(expr)"),
    Fault("assignment without its mask", "widen/lower/assignments.py",
          "if vectorizer.mask and write in self._lanes.shapes.masked_writes:", "if False:"),
    Fault("store without its mask", "widen/lower/assignments.py",
          "access, vectorizer.part, vectorizer.mask, stored", "access, vectorizer.part, None, stored"),
    Fault("gather without its mask", "widen/lower/scalar.py",
          "if self._mask and not lanes.codegen.effects.is_safe(expr):", "if False:"),
    Fault("unguarded division", "widen/lower/expressions.py",
          "elif tk.effects.may_trap(expr) and self.mask:", "elif False:"),
    Fault("alignment of an element, not a vector", "widen/lower/support.py",
          "(size_t)p % sizeof($V) == 0", "(size_t)p % sizeof(*p) == 0"),
    Fault("guard tested on the first lane only", "widen/fast_path.py",
          "reach = shape.stride * (width - 1)", "reach = 0"),
    Fault("jump clears only its target's mask", "widen/lower/control.py",
          "for frame in frames[target:]:", "for frame in frames[target : target + 1]:"),
    Fault("short lanes that overflow", "widen/lower/narrowing.py",
          "if _hull(x.limits, values) == x.limits)", "if values[1] < 1 << 16)"),
    Fault("launch drops the offset of dimension 1", "widen/launch.py",
          "row_offset: tk.Value = offsets[1]", "row_offset: tk.Value = 0"),
    Fault("stack one element short", "pool/sizes.py",
          'size = fold("*", room.size, count)', 'size = fold("*", room.size, fold("-", count, 1))'),
    Fault("stack without the callee's arrays", "pool/sizes.py",
          "if callee in self._sizes.with_arrays:", "if False:"),
    Fault("pointer steps ignore interleaving", "pool/rewrite/expressions.py",
          "step = self._strided(self.times_lengths(count, pointee), home)",
          "step = self.times_lengths(count, pointee)"),
    Fault("initialiser does not zero the rest", "pool/rewrite/initializers.py",
          "found = [] if is_whole else", "found = [] if True else"),
    Fault("map misses accesses through ->", "pad/rewrite/accesses.py",
          "if addresses.is_element(expr) and (home",
          "if addresses.is_element(expr) and isinstance(expr, tree.Index) and (home"),
    Fault("map misses built-ins' pointers", "pad/rewrite/accesses.py",
          'if not home or home.scheme.through == "subscripts":', "if True:"),
    Fault("skewed array keeps its size", "pad/layouts.py",
          'return fold("+", size, fold("*", fold("/", fold("-", size, 1), self.row), self.gap))',
          "return size"),
    Fault("skew assumes that an index stays in its row", "pad/rewrite/rows.py",
          "if least < 0 or most >= row or may_wrap:", "if may_wrap:"),
]  # fmt: skip


def plant(fault, folder):
    """Copies the installed package into the folder, with the fault in it."""
    passes = folder / "cltrans" / "transforms"
    shutil.copytree(cltrans.__path__[0], passes.parent)
    shutil.copytree(cltrans.transforms.__path__[0], passes, dirs_exist_ok=True)
    text = (passes / fault.file).read_text()
    if fault.right not in text:
        sys.exit(f"'{fault.name}' is out of date: {fault.file} does not hold {fault.right!r}")
    (passes / fault.file).write_text(text.replace(fault.right, fault.wrong))


def hunt(fault, options):
    """What showed the fault, or None, and the number of kernels that the pass was given."""
    device, found = "oclgrind" if options.oclgrind else None, []

    def is_planted(_, case, outcome):
        # A fault that the real passes share, or the driver's, is no proof.
        with Worker(device) as clean:
            if not any(each.fault for each in clean.run(case)):
                found.append(outcome.fault)
        return bool(found)

    with tempfile.TemporaryDirectory() as folder:
        plant(fault, Path(folder))
        make_worker = partial(Worker, device, path=folder)
        tally = runs.run(
            make_worker,
            options.seed,
            options.kernels,
            is_planted,
            options.jobs,
            with_pass=fault.file.partition("/")[0],
        )
    return next(iter(found), None), tally.kernels


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "words", nargs="*", help="plant only the faults whose name or file holds one"
    )
    parser.add_argument("--kernels", type=int, default=1000, help="give up after this many")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--oclgrind", action="store_true", help="run on Oclgrind, with its checks")
    options, missed = parser.parse_args(), 0
    print("| Pass | Fault | Shown by | Kernels |\n|---|---|---|---|")
    for fault in FAULTS:
        if any(word in f"{fault.name} {fault.file}" for word in options.words or [""]):
            shown, kernels = hunt(fault, options)
            missed += shown is None
            name = fault.file.partition("/")[0]
            print(f"| `{name}` | {fault.name} | {shown or 'NOTHING'} | {kernels} |", flush=True)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
