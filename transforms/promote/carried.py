"""Keeping in a register the value that one trip stores and a later one loads.

for (t = 1; t < n; t++)                      float y_last = 1 < n ? y[0] : 0;
    y[t] = a * y[t - 1] + x[t];              for (t = 1; t < n; t++) {
                                                 float y_new = a * y_last + x[t];
                                                 y[t] = y_new;
                                                 y_last = y_new;
                                             }
"""

from dataclasses import dataclass
from itertools import pairwise

from cltrans import toolkit as tk
from cltrans.toolkit import Access, registers, symbols, tree, types

_FARTHEST = 4  # trips between a store and its load


@dataclass
class Chain:
    trips: registers.Trips
    store: Access
    loads: list[list[Access]]  # by how many trips they lie behind the store, from 0
    firsts: list[tree.Expr] | None  # what the first trip finds; None if it may load nothing

    @property
    def accesses(self) -> list[Access]:
        return [self.store, *(each for behind in self.loads for each in behind)]


def find_chains(memory: registers.Memory) -> list[Chain]:
    chains: list[Chain] = []
    for loop in memory.loops.values():
        accesses = memory.within(loop.node) if not isinstance(loop.node, tree.DoWhile) else []
        if any(x.synchronizes for x in accesses) or tk.jumps.continues(loop.node):
            continue
        trips = registers.Trips(loop.node, memory)
        for store in (each for each in accesses if each.writes and memory.is_plain(each)):
            others = (x for x in accesses if x.writes and x is not store and x in memory.shared)
            is_alone = all(each.object not in (None, store.object) for each in others)
            if is_alone and (chain := _chain(store, loop, trips, memory)):
                chains.append(chain)
    return chains


def _chain(
    store: Access, loop: tk.places.Loop, trips: registers.Trips, memory: registers.Memory
) -> Chain | None:
    stride, at = store.stride(loop.trip), trips.position(store.node)
    write = getattr(trips.body[at], "expr", None) if 0 <= at < len(trips.body) else None
    if not stride or not stride.terms or getattr(write, "target", None) is not store.node:
        return None
    # With a stride of 0, the store also overwrites what the loads behind it find.
    moves = is_moving(store, stride)
    loads: list[list[Access]] = [[] for _ in range(_FARTHEST + 1 if moves else 2)]
    for load in memory.within(*trips.body):
        is_alike = load.object is store.object and load.node.type == store.node.type
        if load is store or not is_alike or not memory.is_plain(load):
            continue
        is_later = trips.position(load.node) > at
        for behind, found in enumerate(loads):
            is_in_time = is_later if behind == 0 else moves or not is_later
            if is_in_time and store.offset - load.offset == stride * behind:
                found.append(load)
    firsts = []
    for found in loads[1:]:
        sure = (each for each in found if memory.is_sure(trips.body, [each]))
        place = next(filter(None, (trips.later(each.node, 0) for each in sure)), None)
        if not place or not (first := trips.on_entry(place)) or not trips.first_test():
            break
        firsts.append(first)
    if not loads[1]:
        return None
    return Chain(trips, store, loads[: max(len(firsts), 1) + 1], firsts or None)


def is_moving(access: Access, stride: tk.Polynomial) -> bool:
    """Whether it is shown to touch another element on each trip."""
    size = access.size or 0
    limits = size, 2 * access.exact_within - size  # a longer step may wrap to where it began
    return any(access.place.facts.fits(each, limits) for each in (stride, -stride))


def carried_in_registers(
    chains: list[Chain], memory: registers.Memory, names: tk.Names
) -> tree.Function:
    edits = registers.Edits()
    for chain in chains:
        _carry(chain, edits, memory, names)
    return edits.applied(memory.kernel)


def _carry(chain: Chain, edits: registers.Edits, memory: registers.Memory, names: tk.Names) -> None:
    trips, store, type_ = chain.trips, chain.store, chain.store.node.type.plain
    roles = ["new", "last", *(f"{n}_back" for n in range(2, _FARTHEST + 1))][: len(chain.loads)]
    held = [symbols.Variable(names.fresh(registers.name_of(store, role)), type_) for role in roles]
    for register, loads in zip(held, chain.loads, strict=True):
        edits.expressions |= {each.node: tk.expression("$v", v=register) for each in loads}
    before, end = edits.before[trips.loop], edits.after[trips.body[-1]]
    statement = trips.body[trips.position(store.node)]
    if store.reads:
        edits.before[statement].append(tk.declare(held[0], store.node))
        edits.expressions[store.node] = tk.expression("$v", v=held[0])
    else:
        edits.declarations[statement] = held[0]
    edits.after[statement].insert(0, tk.statement("$p = $v;", p=store.node, v=held[0]))
    for newer, older in reversed(list(pairwise(held))):
        end.append(tk.statement("$older = $newer;", older=older, newer=newer))
    if chain.firsts:
        test = None if memory.always_enters(trips.loop) else trips.first_test()
        for register, first in zip(held[1:], chain.firsts, strict=True):
            before.append(tk.declare(register, registers.load_if(test, first)))
        return
    is_set = symbols.Variable(names.fresh(registers.name_of(store, "is_held")), types.BOOL)
    before += [
        tk.declare(held[1], registers.zero(type_)),
        tk.declare(is_set, tk.expression("false")),
    ]
    end.append(tk.statement("$f = true;", f=is_set))
    for each in chain.loads[1]:
        edits.expressions[each.node] = registers.held_or_loaded(is_set, held[1], each.node)
