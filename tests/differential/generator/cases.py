"""A whole case, from a seed or as a hypothesis strategy."""

import re
from random import Random

from hypothesis import strategies

from ..case import Case
from . import types as t
from .kernels import kernel
from .pipelines import pipeline
from .scope import File, Object, fixed

_PRELUDE = """#pragma OPENCL FP_CONTRACT OFF
#define CHOOSE(test, then, otherwise) ((test) ? (then) : (otherwise))
typedef union { uint whole; uchar bytes[4]; } Word;
__constant short table[6] = {3, -1, 400, 0, -32768, 7};"""
TARGETS = (None, None, "cpu", "cpu", "gpu", "nvidia", "nvidia", "amd", "intel-gpu")


def case(random, kernels, with_pass=None, widest_bits=1024, has_double=True, pipeline=pipeline):
    """`with_pass` names a pass that the pipeline must hold. The rest are the device's limits."""
    passes, shares = pipeline(random, with_pass)
    target, compute_units = random.choice(TARGETS), random.choice((None, 1))
    is_automatic = any(spec.startswith("widen") and "width" not in spec for spec in passes)
    table = Object("table[{}]", t.SHORT, (fixed(6),), "constant", is_writable=False)
    file = File(widest_bits, has_double, [_PRELUDE], constants=[table])
    made = [kernel(random, file, f"kernel{n}", shares, is_automatic) for n in range(kernels)]
    options = [f"-DSMALL={random.randint(1, 5)}"]
    # The optimiser exposes undefined behaviour in the output, and hides faults in dead code.
    is_huge = any(re.search("width=(32|64)", spec) for spec in passes)  # it would take minutes
    options += ["-cl-opt-disable"] * (random.choice((False, True)) or is_huge)
    source = "\n\n".join([*file.parts, *file.last_parts])
    return Case(source, made, passes, target, 1 if is_automatic else compute_units, options)


def numbered(seed, number, kernels, **wishes):
    """The same on every machine and with every version of hypothesis."""
    return case(Random(f"{seed} {number}"), kernels, **wishes)


def cases(kernels=1, **wishes):
    """Hypothesis makes every choice, and so can shrink a failure."""
    randoms = strategies.randoms(use_true_random=False)
    return randoms.map(lambda random: case(random, kernels, **wishes))
