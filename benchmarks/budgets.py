"""How much of a long search's gain a short one finds: `python budgets.py SHORT LONG [NAME...]`.

The budgets are in seconds. Both winners of each first draft are timed in the same rounds.
"""

import sys
from statistics import geometric_mean

import numpy as np
import pyopencl as cl
from first_drafts import DRAFTS, launches
from measure import Run, plain_run, profiling_queue, speedups

import cltrans


def share(queue: cl.CommandQueue, name: str, budgets: list[float]) -> float:
    source = (DRAFTS / "kernels" / f"{name}.cl").read_text()
    is_large = bool(queue.device.type & cl.device_type.GPU)
    launch = launches("kernels")[name](np.random.default_rng(1), is_large).launch
    given = {"global_size": launch.global_size, "local_size": launch.local_size, "queue": queue}
    winners = [cltrans.tune(source, name, args=launch.args, budget=x, **given) for x in budgets]
    runs = {"original": plain_run(queue, source, name, launch)}
    labels = "standard", "short", "long"
    for label, passes in zip(labels, [None, *(x.passes for x in winners)], strict=True):
        program = cltrans.Program(queue.context, source, passes).build()
        runs[label] = Run(queue, getattr(program, name), launch)
    gains = speedups(runs)[1]
    print(name, *(f"{x} {gains[x]:.2f}x" for x in labels), *(x.passes for x in winners), flush=True)
    return gains["short"] / gains["long"]


def main(short: str, long: str, *names: str) -> None:
    queue, budgets = profiling_queue(), [float(short), float(long)]
    shares = [share(queue, name, budgets) for name in names or launches("kernels")]
    print(f"the short search reaches {geometric_mean(shares):.0%} of the long one's speed")


if __name__ == "__main__":
    main(*sys.argv[1:])
