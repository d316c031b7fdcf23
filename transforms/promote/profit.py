"""When a register or a block of trips pays. docs/benchmarks.md has the measurements."""

from cltrans import toolkit as tk
from cltrans.toolkit import cost, registers, requirements

from .ahead import Blocks
from .streams import CountedLoop

_LONGEST_BLOCK = 32
_BLOCK_BYTES = 256  # of registers, for all streams together
_IN_PLACE_BYTES = 64
_BLOCK_NODES = 4000  # of unrolled code
_SHORTEST_BLOCK = 4
_SHORT_LOOP = 60  # nodes


def saves_memory_traffic(cell: registers.Cell, memory: registers.Memory) -> bool:
    """A compiler hoists a load by itself, unless a store might change it.

    Nor can it once `widen` has put the load under a mask, in a loop that lanes leave one by one.
    """
    stores = any(x.writes and x in memory.shared for x in memory.within(*cell.statements))
    diverges = any(loop.test.dimensions for x in cell.accesses for loop in x.place.loops)
    # A store that data may skip, and that nothing reads back, costs less than a flag for it.
    is_busy = any(each.reads or not cost.may_be_rare(each) for each in cell.accesses)
    return cell.is_in_a_loop and is_busy and (stores or diverges)


def may_cost_more(cell: registers.Cell, memory: registers.Memory, target: tk.Target) -> bool:
    """In `if (row[k] > top[i]) top[i] = row[k];`, a CPU skips the store faster than it sets a flag.

    Such a short loop along a row gains nothing from `widen` afterwards either.
    """
    nodes = [x for each in cell.statements for x in tk.walk(each)]
    loads = (x for x in memory.within(*cell.statements) if x in memory.shared and x.place.loops)
    return (
        target.has_vector_registers
        and cell.is_written
        and not cell.is_surely_written
        and len(nodes) <= _SHORT_LOOP
        and not any(map(cost.is_library_call, nodes))
        and any(cost.pattern(each, target) is cost.Pattern.SCATTERED for each in loads)
    )


def rare_store(cell: registers.Cell) -> tk.Obstacle:
    """The reason to give where it `may_cost_more`."""
    return tk.Obstacle(
        "skipping this store is faster than keeping a flag; give force=true to promote it anyway",
        next(each.node for each in cell.accesses if each.writes),
    )


def needs_its_loads(loop: CountedLoop, memory: registers.Memory) -> bool:
    """False where the original may skip most of them. A block would make them all."""
    return not any(cost.may_be_put_off(each.sure, memory.values) for each in loop.streams)


def block_length(loop: CountedLoop, is_asked: bool) -> int:
    """As many trips as fit the registers, or 1 where blocks would not pay."""
    held = sum(max(each.size, 1 if each.is_wide else 4) for each in loop.streams)
    nodes = sum(1 for _ in tk.walk(loop.trips.loop.body))
    most = min(_LONGEST_BLOCK, _BLOCK_BYTES // held, _BLOCK_NODES // nodes)
    # NVIDIA's assembler interleaves the loads and stores of a longer block that works in place.
    in_place = (each.size for each in loop.streams if each.is_loaded and each.is_stored)
    most = min(most, _IN_PLACE_BYTES // max(in_place, default=1))
    if is_asked:
        return 1 << max(most, _SHORTEST_BLOCK).bit_length() - 1
    if isinstance(trips := _trips(loop), int):
        most = min(most, trips // 4)  # the compiler unrolls a short loop by itself
    is_own = any(each.pattern is not cost.Pattern.UNIFORM for each in loop.streams)
    return 1 << most.bit_length() - 1 if is_own and most >= _SHORTEST_BLOCK else 1


def waiting_launches(blocks: list[Blocks], target: tk.Target) -> tuple[str, tk.Value]:
    """Where work-items wait for their loads: there are few of them, or each walks along a row."""
    is_small, conditions, words = cost.is_small_grid(target), [], dict[str, None]()
    for each in blocks:
        trips = _trips(each.counted)
        is_long = 1 if trips is None else _is_mostly_blocks(trips, each.length)
        if each.counted.lead and trips is not None:
            conditions.append(is_long)
            words["long rows"] = None
        else:
            conditions.append(tk.fold("*", is_small, is_long))
            words[f"up to {target.resident_items:,} work-items"] = None
    return " or ".join(words), requirements.any_of(dict.fromkeys(conditions))


def _is_mostly_blocks(trips: tk.Value, length: int) -> tk.Value:
    is_whole = tk.fold("*", tk.fold("<=", length, trips), requirements.divides(length, trips))
    return requirements.any_of([is_whole, tk.fold("<=", 4 * length, trips)])


def _trips(loop: CountedLoop) -> tk.Value | None:
    """None where the host cannot tell."""
    way = cost.likely_trips(loop.loop)
    if not way or not all(map(tk.is_known_to_host, way)):
        return None
    return tk.fold("ceil_div", *map(tk.as_formula, way))
