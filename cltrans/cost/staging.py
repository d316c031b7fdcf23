"""The time of a kernel whose loads tiles could serve: as it is, on vectors, and with tiles.

docs/benchmarks.md says how the prices were fitted.
"""

from dataclasses import dataclass
from typing import NamedTuple

from cltrans.target.properties import Target


@dataclass(frozen=True)
class Untiled:
    """The blocks of memory that the other accesses touch, as `traffic` counts them."""

    in_loops: float
    outside: float


@dataclass(frozen=True)
class Staging:
    """What one work-item does, over all its trips."""

    loads: float  # that tiles would serve
    scattered: float  # those among them that run across the grain
    blocks: float  # that they touch
    edge_tests: float  # clamps and guards of theirs, which a tile makes once for each element
    operations: float
    copies: float  # its share of the elements that fill the tiles
    copied_blocks: float
    others_before: Untiled
    others_after: Untiled  # a block may lay its lanes along another dimension
    waits: float  # trips in which it shares nothing, and so waits for memory
    untiled_waits: float  # loads in those trips that no tile serves
    reuses_reads: bool  # a register serves each read of a tile to many results
    rows_share_loads: bool  # or neighbours do, so that a wider work-item would load less
    has_loops: bool
    is_narrow: bool  # its elements are smaller than four bytes
    is_vectorized_already: bool  # by a CPU's driver
    tiles_use_vectors: bool


class Candidates(NamedTuple):
    original: float
    others: float  # the best that `promote` and `widen` are likely to make of it
    tiled: float


_WIDE_LOADS = 0.3  # of their time is left where they are wide, shared or made ahead
_STARVED = 1.5  # on the accesses that a tiled loop still makes, with fewer work-items in flight

# In picoseconds on an H200.
_GPU_LOAD, _GPU_BLOCK, _GPU_OPERATION, _GPU_TILE_READ, _GPU_WAIT = 0.1, 0.045, 0.035, 0.12, 5
_TILED_WORK, _ON_FEW_WORKERS = 1.05, 4  # on the operations

# In cycles on a Zen 3.
_SCALAR_LOAD, _SCALAR_OPERATION, _VECTOR_OPERATION = 0.3, 0.3, 0.05
_VECTOR_LOAD, _NARROW_LOAD, _VECTOR_EDGE_TEST = 0.05, 0.15, 0.25
_GATHER, _IN_SQUARES, _MISSED_LINE, _CACHED_BLOCK = 0.55, 0.3, 7, 0.035
_COPY, _TILE_READ, _NARROW_READ, _REUSED_READ = 0.6, 0.1, 0.06, 0.03


def candidates(work: Staging, target: Target) -> Candidates:
    return (_on_a_cpu if target.runs_groups_on_one_thread else _on_a_gpu)(work, target)


def _on_a_gpu(work: Staging, target: Target) -> Candidates:
    cached, operation = map(target.relative_cost, ("cached_load", "operation"))
    block, before, after = _GPU_BLOCK * cached, work.others_before, work.others_after
    memory = _GPU_LOAD * cached * work.loads + block * (work.blocks + before.in_loops)
    memory += _GPU_WAIT * work.waits + _GPU_OPERATION * operation * work.edge_tests
    arithmetic = _GPU_OPERATION * operation * work.operations
    rest = arithmetic + block * before.outside
    can_be_wide = work.has_loops and (work.rows_share_loads or work.waits or work.scattered)
    tiled = block * (work.copied_blocks + _STARVED * after.in_loops + after.outside)
    tiled += _GPU_TILE_READ * cached * work.loads * (not work.reuses_reads)
    tiled += _GPU_WAIT * work.untiled_waits
    tiled += arithmetic * (_ON_FEW_WORKERS if work.waits else _TILED_WORK)
    return Candidates(memory + rest, memory * (_WIDE_LOADS if can_be_wide else 1) + rest, tiled)


def _on_a_cpu(work: Staging, target: Target) -> Candidates:
    cached, before, after = (
        target.relative_cost("cached_load"),
        work.others_before,
        work.others_after,
    )
    scalar = _SCALAR_OPERATION * target.relative_cost("operation")
    vector = _VECTOR_OPERATION * target.relative_cost("vector_operation")
    line = _MISSED_LINE * target.relative_cost("byte")
    # A block counts for 32 work-items. Loops come back to their lines, and straight code does not.
    block = _CACHED_BLOCK * cached if work.has_loops else line / 32
    rest = block * (before.in_loops + before.outside)
    rest += line * work.scattered * (not work.has_loops)

    load, operation = (vector, vector) if work.is_vectorized_already else (_SCALAR_LOAD, scalar)
    original = load * work.loads + operation * (work.operations + work.edge_tests) + rest

    load = _NARROW_LOAD if work.is_narrow else _VECTOR_LOAD
    loads = load * (_WIDE_LOADS if work.rows_share_loads else 1) * (work.loads - work.scattered)
    loads += (_IN_SQUARES if work.waits else _GATHER) * work.scattered
    others = cached * (loads + _VECTOR_EDGE_TEST * work.edge_tests) + vector * work.operations

    read = _REUSED_READ if work.reuses_reads else _NARROW_READ if work.is_narrow else _TILE_READ
    copy = _COPY / 4 if work.is_narrow and not work.scattered else _COPY
    read, operation = (read, vector) if work.tiles_use_vectors else (_SCALAR_LOAD, scalar)
    tiled = cached * (read * work.loads + copy * work.copies) + operation * work.operations
    tiled += block * (_STARVED * after.in_loops + after.outside)
    return Candidates(original, others + rest, tiled)
