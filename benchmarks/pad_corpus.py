"""Time each layout on the corpus kernels with bank conflicts: `python pad_corpus.py [UNIT...]`.

It needs a GPU. A cell is the speed-up over the original, or `-` where that method changes nothing.
"""

import sys
import warnings
from statistics import median

import corpus
import numpy as np
import pyopencl as cl
from cases import Launch
from measure import Run, agree, profiling_queue
from pad_launches import SIDE, launches

import cltrans
from cltrans.syntax import types as t

METHODS = ("", "padding", "skew", "swizzle")
BUFFER_BYTES = 16 * SIDE * SIDE


def dtype_of(type_):
    element = t.element_of(t.innermost(type_))
    if not isinstance(element, t.Scalar):
        return np.dtype("u1")
    return np.dtype(
        f"{'f' if t.is_float(element) else element.kind[0].replace('s', 'i')}{element.size}"
    )


def argument(symbol, given, context, rng):
    type_, value = symbol.type, given.get(symbol.name)
    if isinstance(type_, t.Pointer) and type_.space == "local":
        return cl.LocalMemory(value)
    if isinstance(type_, t.Pointer):
        noise = rng.random(BUFFER_BYTES // 4 * (value is None), np.float32) + np.float32(0.25)
        return noise.view(dtype_of(type_.target)) if value is None else value
    if isinstance(type_, t.Handle):
        shape = (128,) * 3 if "3d" in type_.name else (SIDE, SIDE)
        pixels = rng.random((*shape, 4), np.float32)
        form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT)
        return cl.create_image(context, cl.mem_flags.COPY_HOST_PTR, form, shape, hostbuf=pixels)
    return np.full(getattr(type_, "length", 1), value or 0).astype(dtype_of(type_)).tobytes()


def outputs(run):
    run.seconds()
    return [np.nan_to_num(each) for each in run.outputs()]


def row(queue, unit, function, launch):
    name, options, rng = function.name, list(unit.options), np.random.default_rng(1)
    args = [argument(x.symbol, launch.given, queue.context, rng) for x in function.parameters]
    case = Launch(launch.grid, launch.group, args)
    programs = {None: cltrans.Program(queue.context, unit.path, []).build(options)}
    shape = "x".join(map(str, launch.group))
    for method in METHODS:
        spec = f"pad:local_size={shape},method={method}" if method else "pad"
        program = cltrans.Program(queue.context, unit.path, {name: [spec]}).build(options)
        if any(each.applied for each in program.result.remarks):
            programs[method] = program
    runs = {method: Run(queue, getattr(each, name), case) for method, each in programs.items()}
    expected = outputs(runs[None])
    is_steady = agree(expected, outputs(runs[None]))  # some originals race, or count atomically
    wrong = [
        method for method, each in runs.items() if is_steady and not agree(expected, outputs(each))
    ]
    for each in runs.values():
        each.use_buffers_of(runs[None])
    rounds = [[each.seconds() for each in runs.values()] for _ in range(9)]
    times = dict(zip(runs, map(median, zip(*rounds, strict=True)), strict=True))
    cells = [
        "WRONG" if each in wrong else f"{times[None] / times[each]:.2f}" if each in times else "-"
        for each in METHODS
    ]
    message = programs[""].result.remarks[0].message if "" in programs else ""
    chosen = "+".join(each for each in ("padded", "skewed", "swizzled") if each in message)
    note = "" if is_steady else " (its results vary)"
    cells[:0] = unit.name, name + note, f"{times[None] * 1e3:.3f}", chosen or "nothing"
    return f"| {' | '.join(cells)} |"


def main(names):
    warnings.simplefilter("ignore")
    queue, known = profiling_queue(), launches(np.random.default_rng(1))
    print(f"| Unit | Kernel | ms | `pad` chose | Its gain | {' | '.join(METHODS[1:])} |")
    for unit in (each for each in corpus.load() if not names or each.name in names):
        result = cltrans.transform(unit.path, ["pad"], options=unit.options, target=queue.device)
        for remark in (each for each in result.remarks if "conflicts of degree" in each.message):
            launch = known.get(f"{unit.path.stem} {remark.kernel}") or known[remark.kernel]
            print(row(queue, unit, result.trees().unit.module.functions[remark.kernel], launch))


if __name__ == "__main__":
    main(sys.argv[1:])
