"""What a kernel's memory accesses cost on a target, and which work-groups suit them.

These are estimates. They choose between rewrites, and never decide whether one is right.
"""

from cltrans.cost.banks import IDLE, Banks
from cltrans.cost.calls import is_geometric, is_library_call, is_root
from cltrans.cost.counting import UNKNOWN_TRIPS, Chance, Counting, Counts, Unit, scaled
from cltrans.cost.drivers import (
    OwnVectors,
    has_short_groups,
    hoisted_calls,
    is_vectorized,
    may_be_put_off,
    may_be_skipped,
    needs_real_division,
    own_vectors,
)
from cltrans.cost.gains import expectation, margin
from cltrans.cost.gpu import (
    GPU_REGISTER_BITS,
    GpuCode,
    Resource,
    Times,
    gpu_times,
    items_to_outlast_lanes,
    least_saving,
    plain_gpu_code,
)
from cltrans.cost.groups import best_width, group_shape, is_small_grid, rows_branch_as_one
from cltrans.cost.memory import (
    Pattern,
    Steps,
    fits_a_cache,
    may_be_rare,
    pattern,
    slides,
    traffic,
    usual_step,
)
from cltrans.cost.prices import WORK_ITEM_CYCLES, cycles, memory_cycles
from cltrans.cost.private import gain_in_local_memory, unrolled_arrays
from cltrans.cost.samples import guess
from cltrans.cost.staging import Blocks, Staging, StagingTimes, staging_times
from cltrans.cost.trips import has_a_diagonal, known_trips, likely_trips, repeats
from cltrans.cost.work import LoopWork, arithmetic, library_calls, loop_work

__all__ = [
    "GPU_REGISTER_BITS",
    "IDLE",
    "UNKNOWN_TRIPS",
    "WORK_ITEM_CYCLES",
    "Banks",
    "Blocks",
    "Chance",
    "Counting",
    "Counts",
    "GpuCode",
    "LoopWork",
    "OwnVectors",
    "Pattern",
    "Resource",
    "Staging",
    "StagingTimes",
    "Steps",
    "Times",
    "Unit",
    "arithmetic",
    "best_width",
    "cycles",
    "expectation",
    "fits_a_cache",
    "gain_in_local_memory",
    "gpu_times",
    "group_shape",
    "guess",
    "has_a_diagonal",
    "has_short_groups",
    "hoisted_calls",
    "is_geometric",
    "is_library_call",
    "is_root",
    "is_small_grid",
    "is_vectorized",
    "items_to_outlast_lanes",
    "known_trips",
    "least_saving",
    "library_calls",
    "likely_trips",
    "loop_work",
    "margin",
    "may_be_put_off",
    "may_be_rare",
    "may_be_skipped",
    "memory_cycles",
    "needs_real_division",
    "own_vectors",
    "pattern",
    "plain_gpu_code",
    "repeats",
    "rows_branch_as_one",
    "scaled",
    "slides",
    "staging_times",
    "traffic",
    "unrolled_arrays",
    "usual_step",
]
