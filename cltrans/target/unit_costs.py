"""What a few simple things take on a whole device, in picoseconds each.

`cltrans characterize --measure` times them. The cost model's prices were fitted on the two devices
below, and are scaled by how another device differs from its kind's.
"""

UnitCosts = tuple[tuple[str, float], ...]

NAMES = (
    "operation",  # on a float; the others count relative to this
    "vector_operation",  # on a register of floats
    "library_call",  # `exp`
    "vector_library_call",
    "cached_load",
    "byte",  # to or from global memory
    "work_item",
)
H100: UnitCosts = tuple(zip(NAMES, (0.0357, 0.128, 0.299, 1.15, 0.0743, 0.337, 2.53), strict=True))
ZEN5_WITH_POCL: UnitCosts = tuple(zip(NAMES, (99.0, 100, 1450, 1830, 140, 25, 310), strict=True))
_LARGEST_FACTOR = 4


def relative_cost(own: UnitCosts, name: str, is_gpu: bool) -> float:
    """How much dearer it is than where the prices were fitted. 1 where nothing was measured."""
    fitted = dict(H100 if is_gpu else ZEN5_WITH_POCL)
    given = dict(own) or fitted
    factor = given[name] / given[NAMES[0]] * fitted[NAMES[0]] / fitted[name]
    return min(max(factor, 1 / _LARGEST_FACTOR), _LARGEST_FACTOR)
