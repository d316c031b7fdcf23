"""Run published kernels, widened and not, on generated arguments.

    python corpus_runs.py screen [PATTERN]   find the launches that Oclgrind calls clean
    python corpus_runs.py compare [SPEC]     compare every buffer and image on those

Units run in processes of their own. Choose the device for `compare` with PYOPENCL_CTX.
"""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import corpus
import numpy as np
import pyopencl as cl
from cltrans.transforms.pad.analyse.assumptions import required_shape

import cltrans
from cltrans.analysis import Analyses
from cltrans.analysis.effects import Effect
from cltrans.analysis.groups import grid_rank
from cltrans.syntax import types as t
from cltrans.tuning.verify.elements import TOLERANCES, mismatch

CLEAN = corpus.DEFAULT_DIR / "clean.json"
SIDE, ELEMENTS, PATIENCE = 16, 1 << 14, 20
GRIDS = {1: ((64,), (16,)), 2: ((16, 16), (8, 8)), 3: ((16, 8, 2), (8, 4, 1))}


def numbers(type_, count, rng):
    element = t.element_of(type_)
    if not isinstance(element, t.Scalar):
        return np.zeros(count * (type_.size or 64), np.uint8)
    count *= type_.size // element.size
    if element.kind == "float":
        return (rng.random(count) + 0.25).astype(f"f{element.size}")
    return rng.integers(0, SIDE, count).astype(
        f"{'i' if element.kind == 'signed' else 'u'}{element.size}"
    )


def argument(type_, context, rng):
    """The value, and the host array of one that the kernel may write."""
    copied = cl.mem_flags.COPY_HOST_PTR
    if isinstance(type_, t.Pointer):
        if type_.space == "local":
            return cl.LocalMemory(8192), None
        host = numbers(type_.target, 256 if type_.space == "constant" else ELEMENTS, rng)
        return cl.Buffer(context, copied, hostbuf=host), host
    if getattr(type_, "name", "").startswith("image"):
        shape = (SIDE,) * (3 if "3d" in type_.name else 2)
        host = numbers(t.FLOAT, 4 * SIDE ** len(shape), rng)
        form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
        return cl.create_image(context, copied, form, shape, hostbuf=host), host
    value = numbers(type_, 1, rng)
    value[:] = SIDE if t.is_integer(t.element_of(type_)) else value
    return value.tobytes(), None


def outputs(queue, kernel, function, analyses):
    grid, group = GRIDS[grid_rank(analyses.call_graph.reachable(function))]
    if required := required_shape(function, analyses):
        grid, group = (2 * required[0], *required[1:]), required
    rng = np.random.default_rng(1)
    made = [argument(p.symbol.type, queue.context, rng) for p in function.parameters]
    kernel(queue, grid, group, *(value for value, _ in made))
    return [(host, read_back(queue, value, host)) for value, host in made if host is not None]


def read_back(queue, value, like):
    is_image = isinstance(value, cl.Image)
    where = {"origin": (0,) * len(value.shape), "region": value.shape} if is_image else {}
    cl.enqueue_copy(queue, result := np.empty_like(like), value, **where)
    return result


def differing(want, got):
    """Rounding is not measured here as `compare` does. A typical element's stands in for it."""
    rounding = np.zeros_like(want)
    if want.dtype.kind == "f" and (sizes := np.unique(np.abs(want[np.abs(want) < 1e15]))).size:
        rounding += TOLERANCES[want.itemsize] * sizes[(sizes.size - 1) // 2]
    return mismatch("", want, got, rounding=rounding)


class Capture(cltrans.Transformation):
    name = "capture"

    def apply(self, module, context):
        Capture.analyses = Analyses(module)
        return module


def in_child(mode, name, spec, *kernels):
    """Prints a line for each kernel. Oclgrind's findings come between them."""
    unit = next(unit for unit in corpus.load() if unit.name == name)
    context = cl.create_some_context(interactive=False)
    queue, options = cl.CommandQueue(context), list(unit.options)
    passes = {kernel: [spec] for kernel in kernels}
    program = cltrans.Program(context, unit.path, passes).build(options)
    cltrans.transform(unit.path, [Capture()], options=options, target=queue.device)
    analyses = Capture.analyses
    for kernel in kernels or program.result.plans:
        function = analyses.module.functions[kernel]
        if mode == "screen":
            has_atomics = analyses.effects.of(function) & Effect.ATOMIC  # whose order may show
            found = (
                []
                if has_atomics
                else outputs(queue, cl.Kernel(program, kernel), function, analyses)
            )
            writes = any(before.tobytes() != after.tobytes() for before, after in found)
            print(f"\n@ {kernel} {'clean' if writes else 'idle'}", file=sys.stderr, flush=True)
        elif len(program.result.plans[kernel].variants) > 1:
            expected = outputs(queue, cl.Kernel(program, kernel), function, analyses)
            actual = outputs(queue, cltrans.Kernel(program, kernel), function, analyses)
            pairs = [(a[1], b[1]) for a, b in zip(expected, actual, strict=True)]
            faults = [fault for want, got in pairs if (fault := differing(want, got))]
            is_same = all(want.tobytes() == got.tobytes() for want, got in pairs)
            verdict = f"DIFFERS {faults[0]}" if faults else "identical" if is_same else "close"
            print(f"\n@ {kernel} {verdict}", file=sys.stderr, flush=True)


def spawn(mode, name, spec="", kernels=()):
    """Each kernel's verdict, and whether anything else was printed while it ran."""
    command = [sys.executable, "-W", "ignore", __file__, "child", mode, name, spec, *kernels]
    command = ["oclgrind", "--data-races", *command] if mode == "screen" else command
    environment = os.environ | (
        {"PYOPENCL_NO_CACHE": "1", "PYOPENCL_CTX": "0"} if mode == "screen" else {}
    )
    try:
        done = subprocess.run(
            command, capture_output=True, timeout=PATIENCE * (1 + len(kernels)), env=environment
        )
        log, failed = done.stderr, done.returncode
    except subprocess.TimeoutExpired as expired:
        log, failed = expired.stderr or b"", 1
    verdicts, is_noisy, is_deaf = {}, False, False
    for line in log.decode(errors="replace").splitlines():
        if line.startswith("@ "):
            _, kernel, verdict = line.split(" ", 2)
            verdicts[kernel], is_noisy = (verdict, is_noisy or is_deaf), False
        else:
            is_noisy |= bool(line.strip()) and not line.endswith(" generated.")
            is_deaf |= "suppressing further errors" in line
    if failed and mode == "compare":
        verdicts["?"] = f"FAILED {log.decode(errors='replace')[-300:]}", True
    return verdicts


def screen(pattern=""):
    names = [unit.name for unit in corpus.load() if re.search(pattern, unit.name)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        found = dict(zip(names, pool.map(lambda name: spawn("screen", name), names), strict=True))
    clean = {
        name: [k for k, outcome in each.items() if outcome == ("clean", False)]
        for name, each in found.items()
    }
    CLEAN.write_text(json.dumps({name: kernels for name, kernels in clean.items() if kernels}))
    print(sum(map(len, clean.values())), "clean launches")


def compare(spec="widen:width=4"):
    clean, counts = json.loads(CLEAN.read_text()), Counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = pool.map(lambda name: spawn("compare", name, spec, clean[name]), clean)
        for name, verdicts in zip(clean, results, strict=True):
            for kernel, (verdict, _) in verdicts.items():
                counts[name.partition("/")[0], verdict.split()[0]] += 1
                if verdict.split()[0].isupper():
                    print(name, kernel, verdict, flush=True)
    for (package, verdict), count in sorted(counts.items()):
        print(f"{package:12}{count:4} {verdict}")


if __name__ == "__main__":
    {"screen": screen, "compare": compare, "child": in_child}[sys.argv[1]](*sys.argv[2:])
