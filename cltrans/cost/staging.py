"""The time of a kernel whose loads tiles could serve: as it is, without tiles, and with them.

docs/benchmarks.md says how the prices were fitted.
"""

from dataclasses import dataclass
from typing import NamedTuple

from cltrans.target.properties import Target


class Blocks(NamedTuple):
    """Of memory, as `traffic` counts them for 32 neighbours."""

    in_loops: float
    outside: float


@dataclass(frozen=True)
class Staging:
    """What one work-item does, over all its trips."""

    loads: float  # that tiles would serve
    scattered: float  # those among them that run across the grain
    blocks: float  # that they touch
    edge_tests: float  # their clamps and guards, which tiles spare most items
    copies: float  # the item's share of the elements that fill the tiles
    copied_blocks: float
    untiled_loads: float  # in the loops
    untiled_before: Blocks
    untiled_after: Blocks  # a block may lay its lanes along another dimension
    operations: float
    sure_operations: float  # those that no data can skip
    library_calls: float
    trips: float  # 0 with no loop
    is_stream: bool  # work-items share nothing, and tiles only load ahead
    is_product: bool  # one read of a tile serves many results
    rows_share_loads: bool  # so a work-item that does several would load less
    is_narrow: bool  # its elements are smaller than four bytes
    is_vectorized_already: bool  # by a CPU's driver
    tiles_use_vectors: bool = True


class StagingTimes(NamedTuple):
    original: float
    without_tiles: float  # the best that `promote` and `widen` are likely to make of it
    tiled: float


_WIDE_LOADS = 0.3  # the share of their time that loads keep, once they are wide or shared
_STARVED = 1.5  # a tiled loop's other accesses take longer, with fewer work-items in flight

# Picoseconds on an H200.
_GPU_LOAD = 0.1
_GPU_UNTILED_LOAD = 0.5  # it may well miss the caches
_GPU_BLOCK = 0.045
_GPU_OPERATION = 0.035
_GPU_TILE_READ = 0.12
_GPU_WAIT = 5  # for a load, where few work-items are in flight
_IN_A_BLOCK = 1.05  # operations take so much longer there
_IN_A_STREAM = 4  # and here, where most work-items only load

# Cycles on a Zen 3.
_SCALAR = 0.3  # a load or an operation
_VECTOR = 0.05  # one lane of either
_NARROW_LOAD = 0.15  # one lane, with its conversion
_EDGE_TEST = 0.25  # one lane
_GATHER = 0.55
_OWN_ROW = 0.3  # a load that `widen` transposes in registers
_SCALAR_CALL = 40
_VECTOR_CALL = 6  # one lane
_MISSED_LINE = 7
_CACHED_BLOCK = 0.035
_COPY = 0.6  # of an element into a tile
_NARROW_COPY = 0.15
_TILE_READ = 0.1
_NARROW_READ = 0.06
_PRODUCT_READ = 0.03
_SURE_GAIN = 2  # with less than this to expect, `widen` may well decline
_NEIGHBOURS = 32


def staging_times(work: Staging, target: Target) -> StagingTimes:
    if not target.runs_groups_on_one_thread:
        return _on_a_gpu(work, target)
    original, widened = _cpu_original(work, target), _cpu_widened(work, target)
    without_tiles = widened if widened * _SURE_GAIN < original else original
    return StagingTimes(original, without_tiles, _cpu_tiled(work, target))


def _on_a_gpu(work: Staging, target: Target) -> StagingTimes:
    cached, before, after = (
        target.relative_cost("cached_load"),
        work.untiled_before,
        work.untiled_after,
    )
    block = _GPU_BLOCK * (cached if work.trips else target.relative_cost("byte"))
    wait = _GPU_WAIT * work.is_stream
    arithmetic = _GPU_OPERATION * work.operations

    memory = _GPU_LOAD * cached * work.loads + block * (work.blocks + before.in_loops)
    memory += wait * work.trips + _GPU_OPERATION * work.edge_tests
    untiled = _GPU_UNTILED_LOAD * work.untiled_loads
    rest = arithmetic + block * before.outside + untiled
    can_be_wide = work.trips and (work.rows_share_loads or work.is_stream or work.scattered)

    tiled = block * (work.copied_blocks + _STARVED * after.in_loops + after.outside)
    tiled += (
        _GPU_TILE_READ * cached * work.loads * (not work.is_product) + wait * work.untiled_loads
    )
    tiled += _STARVED * untiled + arithmetic * (_IN_A_STREAM if work.is_stream else _IN_A_BLOCK)
    return StagingTimes(memory + rest, memory * (_WIDE_LOADS if can_be_wide else 1) + rest, tiled)


def _cpu_original(work: Staging, target: Target) -> float:
    each = _vector(target) if work.is_vectorized_already else _SCALAR
    instructions = each * (work.loads + work.sure_operations + work.edge_tests)
    return instructions + _SCALAR_CALL * work.library_calls + _untiled_memory(work, target)


def _cpu_widened(work: Staging, target: Target) -> float:
    dense = _NARROW_LOAD if work.is_narrow else _VECTOR
    dense *= _WIDE_LOADS if work.rows_share_loads else 1
    loads = dense * (work.loads - work.scattered) + _EDGE_TEST * work.edge_tests
    loads += (_OWN_ROW if work.is_stream else _GATHER) * work.scattered
    arithmetic = _vector(target) * work.sure_operations + _VECTOR_CALL * work.library_calls
    return loads * target.relative_cost("cached_load") + arithmetic + _untiled_memory(work, target)


def _cpu_tiled(work: Staging, target: Target) -> float:
    read = _PRODUCT_READ if work.is_product else _NARROW_READ if work.is_narrow else _TILE_READ
    copy = _NARROW_COPY if work.is_narrow and not work.scattered else _COPY
    loads = (read if work.tiles_use_vectors else _SCALAR) * work.loads + copy * work.copies
    arithmetic = (_vector(target) if work.tiles_use_vectors else _SCALAR) * work.operations
    arithmetic += _SCALAR_CALL * work.library_calls
    blocks = _STARVED * work.untiled_after.in_loops + work.untiled_after.outside
    return loads * target.relative_cost("cached_load") + arithmetic + blocks * _block(work, target)


def _untiled_memory(work: Staging, target: Target) -> float:
    missed = 0 if work.trips else _NEIGHBOURS * work.scattered
    return (sum(work.untiled_before) + missed) * _block(work, target)


def _block(work: Staging, target: Target) -> float:
    """Loops come back to their lines, and straight code does not."""
    if work.trips:
        return _CACHED_BLOCK * target.relative_cost("cached_load")
    return _MISSED_LINE / _NEIGHBOURS * target.relative_cost("byte")


def _vector(target: Target) -> float:
    return _VECTOR * target.relative_cost("vector_operation")
