"""What `doctor` runs in a child: list the devices, or test the one that is given."""

import json
import sys
import warnings

import numpy as np
import pyopencl as cl

from cltrans.errors import FallbackWarning
from cltrans.runtime.kernel import Kernel
from cltrans.runtime.program import Program

_ITEMS, _GROUP = 256, 16
_SOURCE = """
__kernel void scale(__global int *a) { int i = get_global_id(0); a[i] = 3 * a[i] + (i & 1); }

__kernel void turn(__global int *a)
{
    __local int tile[16][32];
    int own[40], i = get_global_id(0), lid = get_local_id(0);
    own[i % 40] = tile[lid][1] = a[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    a[i] = 2 * tile[15 - lid][1] + own[i % 40];
}"""


def list_devices() -> list[tuple[str, list[str]]]:
    """Each platform's version, with the names of its devices."""
    try:
        platforms = cl.get_platforms()
    except cl.Error:
        return []
    return [
        (" ".join(each.version.split()[:4]), [device.name.strip() for device in each.get_devices()])
        for each in platforms
    ]


def find_fault(device: cl.Device) -> str | None:
    """Run two small kernels, as written and transformed, and say what went wrong, if anything."""
    context = cl.Context([device])
    queue, given = cl.CommandQueue(context), np.arange(_ITEMS, dtype=np.int32)
    expected = {
        "scale": 3 * given + (given & 1),
        "turn": 2 * given.reshape(-1, _GROUP)[:, ::-1].ravel() + given,
    }
    for passes in ([], ["widen:width=16", "pad:banks=32", "pool"]):
        try:
            program = Program(context, _SOURCE, passes).build()
        except cl.Error as error:
            return _build_fault(str(error))
        for name, values in expected.items():
            buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=given)
            Kernel(program, name)(queue, (_ITEMS,), (_GROUP,), buffer)
            found = np.empty_like(given)
            cl.enqueue_copy(queue, found, buffer)
            if (found != values).any():
                return f"wrong results from {'a transformed' if passes else 'a plain'} kernel"
    return None


def _build_fault(log: str) -> str:
    if "unknown target CPU" in log:
        return "this driver is older than the processor, and builds nothing; install a newer PoCL"
    return "a build fails: " + next((line for line in log.splitlines() if "error" in line), log)


if __name__ == "__main__":
    warnings.simplefilter("error", FallbackWarning)
    place = [int(word) for word in sys.argv[1:]]
    chosen = cl.get_platforms()[place[0]].get_devices()[place[1]] if place else None
    print("\n" + json.dumps(find_fault(chosen) if chosen else list_devices()))
