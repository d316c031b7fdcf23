"""Working out the addresses that one work-group touches in local memory, trip by trip.

The group is the first of its grid, and memory's contents are never known. Where a branch depends
on data, its lanes go both ways. Where it depends on an assumed argument they follow the
assumption, but a side that nobody takes is still looked at.
"""

from collections import ChainMap
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import groupby

import numpy as np

from cltrans import toolkit as tk
from cltrans.toolkit import Polynomial, addresses, polynomials, symbols, tree
from cltrans.toolkit import types as t

from .lanes import UNKNOWN, Lanes, Mask, applied
from .trace import Trace

_TRIPS, _UNCERTAIN_TRIPS = 64, 12
_STEPS = 20_000  # after so many operations, each loop gets one trip
_ASSUMED_GROUPS = 64
_THE_GROUP = frozenset([symbols.Symbol("group", t.VOID)])  # that it is the first is a guess too


def simulate(
    values: tk.Values, constants: tk.constants.Constants, trace: Trace, assumed: dict[int, Lanes]
) -> Trace:
    """Fills the trace. `assumed` holds the integer arguments, by position."""
    local = [each for each in values.accesses if each.declared_space == "local" and each.size]
    _Simulation(values, constants, trace, assumed).run(local)
    return trace


class _Simulation:
    def __init__(
        self,
        values: tk.Values,
        constants: tk.constants.Constants,
        trace: Trace,
        assumed: dict[int, Lanes],
    ) -> None:
        self._values, self._constants, self._trace = values, constants, trace
        self._assumed, self._steps = assumed, 0
        self._ids = np.indices(trace.shape[::-1], np.int64).reshape(3, -1)[::-1]
        self._left_by = {atom: loop for loop in values.loops for atom in loop.results}
        # Each of these has a layer for the current trip of each loop.
        self._atoms = ChainMap[polynomials.Atom, Lanes]()
        self._active = ChainMap[tk.places.Guard, Mask]()

    def run(self, accesses: Sequence[tk.Access], depth: int = 0) -> None:
        for loops, group in groupby(accesses, lambda each: each.place.loops[depth : depth + 1]):
            inside = list(group)
            for _ in self._trips(loops[0]) if loops else ():
                self.run(inside, depth + 1)
            for access in () if loops else inside:
                self._record(access)

    def _trips(self, loop: tk.places.Loop, to_the_end: bool = False) -> Iterator[Mask]:
        """Sets up each trip in turn, and gives the lanes that have surely come so far."""
        active = sure = self._lanes(loop.outside)
        carried = {atom: self._value(first) for atom, (first, _) in loop.carried.items()}
        outer, is_uncertain = (self._atoms, self._active), False
        for done in range(_TRIPS):
            self._atoms = outer[0].new_child(carried | {loop.trip: Lanes.of(done)})
            self._active = outer[1].new_child({loop.outside: active})
            entering = self._test(loop.inside, loop.outside)
            if to_the_end or not done or (active & entering.may_hold).any():
                yield sure
            going_on = self._test(loop.repeats, loop.outside) if loop.repeats else Lanes.of(0)
            is_uncertain |= bool(going_on.guessed) or bool((active & ~going_on.known).any())
            active, sure = active & going_on.may_hold, sure & going_on.may_hold & going_on.known
            is_long = self._steps > _STEPS or (is_uncertain and done + 1 >= _UNCERTAIN_TRIPS)
            if is_long or not active.any():
                break
            carried = {atom: self._value(next_) for atom, (_, next_) in loop.carried.items()}
        self._atoms, self._active = outer

    def _test(self, guard: tk.places.Guard, outer: tk.places.Guard) -> Lanes:
        tests = (self._value(each.test) for each in guard.below(outer))
        return reduce(partial(applied, "&"), tests, Lanes.of(1))

    def _lanes(self, guard: tk.places.Guard | None) -> Mask:
        """Those that may get there."""
        if guard is None:
            return np.ones(self._ids.shape[1], bool)
        if guard not in self._active:
            outer, test = self._lanes(guard.outer), self._value(guard.test)
            passing = outer & test.may_hold
            self._active[guard] = outer if test.guessed and not passing.any() else passing
        return self._active[guard]

    def _record(self, access: tk.Access) -> None:
        node, active = access.node, self._lanes(access.place.guard)
        if not active.any():
            return
        address, type_ = self._value(access.address), node.type
        if isinstance(node, tree.Call):
            # `vloadN` promises no more than an element's alignment, so it goes one by one.
            type_ = next(x.type.target for x in node.arguments if isinstance(x.type, t.Pointer))
            for start in range(0, access.size or 0, type_.size or 1):
                self._trace.record(node, type_, applied("+", address, Lanes.of(start)), active)
            return
        for is_store in [True] * access.writes + [False] * access.reads:
            self._trace.record(node, type_, address, active, is_store)
        for step in addresses.enclosing(node):
            if isinstance(step, tree.Index) and self._leaves_its_row(step, access, active):
                self._trace.past_row.add(step)

    def _leaves_its_row(self, step: tree.Index, access: tk.Access, active: Mask) -> bool:
        row = tk.as_written(step.base)
        if not (isinstance(row, tree.Index) and isinstance(row.type, t.Array)):
            return False
        start, index = (self._beside(access, each) for each in (step.base, step.index))
        is_beyond = (index.data < 0) | (index.data >= (self._constants.length(row.type) or 0))
        # `tile[0][i]` is how some code walks a whole array, so it is no sign of a wrong guess.
        is_telling = not index.guessed and not self._trace.is_a_start(start)
        return is_telling and bool((active & index.known & is_beyond).any())

    def _beside(self, access: tk.Access, part: tree.Expr) -> Lanes:
        found = (x.value for x in self._values.evaluations[part] if x.place == access.place)
        return next(map(self._value, found), UNKNOWN)

    def _value(self, value: Polynomial) -> Lanes:
        terms = []
        for monomial, factor in value.terms.items():
            factors = [*map(self._atom, monomial), *[Lanes.of(factor)] * (factor != 1)]
            terms.append(reduce(partial(applied, "*"), factors or [Lanes.of(1)]))
        self._steps += len(terms)
        return reduce(partial(applied, "+"), terms or [Lanes.of(0)])

    def _atom(self, atom: polynomials.Atom) -> Lanes:
        if atom not in self._atoms:
            self._atoms[atom] = self._computed(atom)
        return self._atoms[atom]

    def _computed(self, atom: polynomials.Atom) -> Lanes:
        match atom:
            case polynomials.Operation():
                return applied(atom.op, *map(self._value, atom.operands))
            case polynomials.GridValue():
                return self._of_grid(atom.function, atom.dimension)
            case polynomials.Argument():
                return self._assumed.get(atom.position, UNKNOWN)
            case polynomials.Start() if atom.symbol in self._trace.blocks:
                return self._trace.start_of(atom.symbol)
            case polynomials.Unknown() if atom in self._left_by:
                return self._left(self._left_by[atom], atom)
            case polynomials.Unknown(likely=Polynomial() as likely):
                return self._value(likely)
        return UNKNOWN

    def _left(self, loop: tk.places.Loop, atom: polynomials.Atom) -> Lanes:
        """What a loop leaves in a variable, in the lanes that are sure to have finished it."""
        found = UNKNOWN
        for sure in self._trips(loop, to_the_end=True):
            going_on = self._test(loop.repeats, loop.outside) if loop.repeats else Lanes.of(0)
            ends = Lanes((sure & ~going_on.may_hold).astype(np.int64))
            found = applied("select", ends, self._value(loop.results[atom]), found)
        return found

    def _of_grid(self, function: str, along: int) -> Lanes:
        size = self._trace.shape[along]
        return {
            "get_local_id": Lanes(self._ids[along]),
            "get_global_id": Lanes(self._ids[along], guessed=_THE_GROUP),
            "get_group_id": Lanes.of(0, _THE_GROUP),
            "get_global_offset": Lanes.of(0),
            "get_num_groups": Lanes.of(_ASSUMED_GROUPS),
            "get_global_size": Lanes.of(size * _ASSUMED_GROUPS),
        }.get(function) or Lanes.of(size)
