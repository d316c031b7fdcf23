"""First drafts: kernels as people write them before any tuning. All are model-written.

Each folder is a set. Its `launches.py` has a function for each kernel, under the kernel's name:
`launch(rng, large)` gives a `Case`, and `large` picks sizes for a data-centre GPU.
"""

import numpy as np
from cases import Case, Launch, f32


def draft(size, group, args, **rivals) -> Case:
    """The grid is rounded up to whole groups. A rival is a grid, a group and build options."""
    if group:
        size = tuple(-(-items // each) * each for items, each in zip(size, group, strict=True))
    others = {
        name: Launch(grid, local, args, options) for name, (grid, local, options) in rivals.items()
    }
    return Case("draft", Launch(size, group, args), others)


def noise(rng, count, dtype):
    return rng.integers(0, np.iinfo(dtype).max, count, dtype=dtype, endpoint=True)


def zeros(count, dtype=f32):
    return np.zeros(count, dtype)
