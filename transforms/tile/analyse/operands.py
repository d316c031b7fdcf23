"""Finding the operands: loads that a whole block of work-items can make together.

A block spans the dimensions `x` and `y`. Each form has tiles with other axes:

    product   a[y * n + k] and b[k * n + x]      a strip of trips, by the rows or the columns
    stream    a[k * n + x], with no `y`          a strip of trips, by the columns
    window    a[(y + dy) * n + x + dx]           the block, with a border
    turn      a[x * n + y]                       the block
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import Enum
from itertools import permutations
from typing import NamedTuple

from cltrans import toolkit as tk
from cltrans.toolkit import Access, Polynomial, cost, places, registers, types

from .domain import Domain
from .ranges import Atom, Conditions, Operation

_MOST_TILES = 8


class Form(Enum):
    PRODUCT, WINDOW, STREAM, TURN = "product", "window", "stream", "turn"

    @property
    def has_strips(self) -> bool:
        return self in (Form.PRODUCT, Form.STREAM)


class Axis(NamedTuple):
    """An id, a loop's trips, or their sum. With a `sign` of -1 it is their difference."""

    dimension: int | None = None
    loop: places.Loop | None = None
    sign: int = 1


@dataclass(eq=False)
class Operand:
    accesses: list[Access]
    index: Polynomial  # in elements
    axes: tuple[Axis, ...]  # with none, all work-items load it where they need it
    grain: Axis | None  # along which it lies in memory
    box: tk.boxes.Box  # the work-items that load it
    tests: list[Polynomial] = field(default_factory=list)  # that must hold besides
    hidden: list[Polynomial] = field(default_factory=list)  # those that a tile cannot repeat
    conditions: Conditions = field(default_factory=dict)

    @property
    def element(self) -> types.Type:
        return self.accesses[0].node.type.plain

    @property
    def name(self) -> str:
        return registers.buffer_of(self.accesses[0]).name

    @property
    def loops(self) -> tuple[places.Loop, ...]:
        return self.accesses[0].place.loops

    @property
    def stage(self) -> places.Loop | None:
        """The outermost loop that one filling of its tile serves."""
        own = [each.loop for each in self.axes]
        return next((each for each in self.loops if each in own), None)

    def spans(self, dimension: int | None) -> bool:
        return dimension is not None and any(each.dimension == dimension for each in self.axes)


@dataclass
class Tiling:
    form: Form
    x: int  # the dimension of neighbouring lanes
    y: int | None
    operands: list[Operand] = field(default_factory=list)

    @property
    def tiled(self) -> list[Operand]:
        return [each for each in self.operands if each.axes]

    @property
    def loops(self) -> list[places.Loop]:
        """Those that a whole group runs together."""
        return list(dict.fromkeys(loop for each in self.operands for loop in each.loops))

    @property
    def accesses(self) -> set[Access]:
        return {access for each in self.operands for access in each.accesses}


def tilings(domain: Domain) -> Iterator[Tiling]:
    """Each way to lay a block over the grid in which it has something to stage."""
    used = sorted(domain.values.used_dimensions)
    loads = [each for each in domain.memory.shared if _is_steady_load(each, domain)]
    loads.sort(key=lambda each: each.place.guard.depth)
    for x, y in [*permutations(used, 2), *((each, None) for each in used)]:
        is_flat = y is None
        for form in (
            (Form.WINDOW, Form.STREAM) if is_flat else (Form.PRODUCT, Form.WINDOW, Form.TURN)
        ):
            finder = _Finder(domain, Tiling(form, x, y))
            for each in loads:
                finder.add_tiled(each)
            finder.drop_outer_strips()
            for each in loads if finder.tiling.operands else ():
                finder.add_uniform(each)
            if 0 < len(finder.tiling.tiled) <= _MOST_TILES:
                yield finder.tiling


def distance(access: Access, axis: Axis) -> float:
    """In bytes, from one element of a tile to the next."""
    moved = [int(each == axis.dimension) for each in range(3)]
    later = axis.loop.trip if axis.loop and axis.dimension is None else None
    return abs(cost.guess(access.offset, moved, later) - cost.guess(access.offset))


def _grain(access: Access, axes: list[Axis]) -> Axis | None:
    return min(reversed(axes), key=lambda each: distance(access, each), default=None)


def _is_steady_load(access: Access, domain: Domain) -> bool:
    memory, type_ = domain.memory, access.node.type
    if not isinstance(type_, types.Scalar | types.Vector) or isinstance(access.node, tk.tree.Call):
        return False
    if types.element_of(type_) in (types.HALF, types.BOOL) or type_.alignment != access.size:
        return False
    index = access.offset.divided(access.size or 1)
    return (
        access.is_of_an_argument
        and all(each.test != 0 for each in access.place.guard.below())
        and memory.never_changes(access)
        and not access.place.calls
        and domain.is_counted(access.place.loops)
        and _runs_with_its_trip(access, domain)
        and access.exact_within >= type_.size << 31
        and index is not None
        and domain.can_follow(index)
    )


def _runs_with_its_trip(access: Access, domain: Domain) -> bool:
    """As opposed to a loop's header, or a `switch`, which a group cannot run together."""
    memory = domain.memory
    in_switches = memory.within(*tk.find(memory.kernel, tk.tree.Switch))
    is_in_body = all(access in memory.within(each.node.body) for each in access.place.loops)
    return is_in_body and access not in in_switches


class _Finder:
    def __init__(self, domain: Domain, tiling: Tiling) -> None:
        self.tiling, self._domain = tiling, domain
        self._ids = {d: domain.ids[d] for d in (tiling.y, tiling.x) if d is not None}

    def add_tiled(self, access: Access) -> None:
        leaves = access.offset.leaves()
        own = [along for along, id_ in self._ids.items() if id_ in leaves]
        moving = [each for each in access.place.loops if each.trip in leaves]
        axes: list[Axis] = []
        if self.tiling.form.has_strips:
            if len(own) == 1 and moving and moving[-1] is access.place.loops[-1]:
                axes = [Axis(loop=moving[-1]), Axis(own[0])]
        elif self.tiling.form is Form.WINDOW:
            axes = self._window(access, moving) if len(own) == len(self._ids) else []
        elif len(own) == 2 and not access.place.loops:
            axes = [Axis(each) for each in own]
            axes = axes if _grain(access, axes) == axes[0] else []
        if axes:
            self._add(access, axes)

    def drop_outer_strips(self) -> None:
        """A loop that holds another's strips has none of its own."""
        tiling = self.tiling
        outer = {loop for each in tiling.operands for loop in each.loops[:-1]}
        if tiling.form.has_strips:
            tiling.operands = [each for each in tiling.operands if each.stage not in outer]

    def add_uniform(self, access: Access) -> None:
        """What is the same for the whole block, in a loop that it runs together."""
        loops, leaves = access.place.loops, access.offset.leaves()
        if loops and loops[-1] in self.tiling.loops and leaves.isdisjoint(self._ids.values()):
            strips = (each.stage for each in self.tiling.operands if self.tiling.form.has_strips)
            is_striped = loops[-1] in strips and loops[-1].trip in leaves
            self._add(access, [Axis(loop=loops[-1])] * is_striped)

    def _window(self, access: Access, moving: list[places.Loop]) -> list[Axis]:
        axes = []
        for along, id_ in self._ids.items():
            pairs = (Axis(along, loop, sign) for loop in moving for sign in (1, -1))
            sliding = (each for each in pairs if _slides(access.offset, id_, each))
            axes.append(next(sliding, Axis(along)))
        paired = [each.loop for each in axes if each.loop]
        inner = moving[len(moving) - len(paired) :]
        return axes if paired and len({*paired}) == len(paired) and {*inner} == {*paired} else []

    def _add(self, access: Access, axes: list[Axis]) -> None:
        guards = list(access.place.guard.below())
        for other in self.tiling.operands:
            first = other.accesses[0]
            is_same = (first.address, first.node.type) == (access.address, access.node.type)
            if is_same and first.place.guard in guards and other.loops == access.place.loops:
                other.accesses.append(access)
                return
        index = access.offset.divided(access.size or 1)
        assert index is not None
        grain = _grain(access, axes)
        operand = Operand([access], index, tuple(axes), grain, self._domain.box)
        self.tiling.operands.append(self._guarded(operand, guards))

    def _guarded(self, operand: Operand, guards: list[places.Guard]) -> Operand:
        """With the tests under which some work-item loads it.

        Where the tile cannot repeat one of them, the host checks that all of it lies in the buffer.
        """
        domain, access = self._domain, operand.accesses[0]
        box, tests, hidden = domain.box, list[Polynomial](), list[Polynomial]()
        known = {each.test for each in operand.loops} | {*map(domain.values.of, domain.implied)}
        for test in (x for guard in reversed(guards) for x in tk.polynomials.conjuncts(guard.test)):
            if test in known:
                continue
            if narrower := box.where(test, self._ids):
                box = narrower
            elif domain.can_follow(test) and self._is_by_element(test, operand):
                tests.append(test)
            else:
                hidden.append(test)
        ranges = domain.ranges(box)
        for along in self._ids:
            ranges.require(1, box.size(along))
        tests = [] if hidden else tests
        for test in tests:
            ranges.of(test)
        least, most = ranges.of(operand.index)
        if hidden:
            at = registers.position(domain.memory.kernel, registers.buffer_of(access))
            ranges.require(0, least)
            count = tk.formula("buffer_size", at) // (access.size or 1)
            ranges.conditions[tk.fold("<", most, count)] = None
        ranges.conditions |= dict.fromkeys(
            registers.no_subscript_wraps(domain.memory.kernel, [access])
        )
        return replace(operand, box=box, tests=tests, hidden=hidden, conditions=ranges.conditions)

    def _is_by_element(self, test: Polynomial, operand: Operand) -> bool:
        """Whether it is the same for all the work-items and trips that load one element."""
        inner = operand.loops[operand.loops.index(operand.stage) :] if operand.stage else ()
        changing = {*self._ids.values(), *(each.trip for each in inner)}
        for axis in operand.axes:
            id_ = self._ids[axis.dimension] if axis.dimension is not None else None
            if id_ and axis.loop and not _slides(test, id_, axis):
                return False
            changing -= {id_, axis.loop and axis.loop.trip}
        return changing.isdisjoint(test.leaves())


def _slides(value: Polynomial, id_: Atom, axis: Axis) -> bool:
    """Whether it depends on the id and the trip only through their sum, or their difference."""
    assert axis.loop
    both = id_, axis.loop.trip
    by_id, by_trip = (value.split(each)[0] for each in both)
    inner = (x for atom in value.atoms if isinstance(atom, Operation) for x in atom.operands)
    return (
        by_id * axis.sign == by_trip
        and by_id.leaves().isdisjoint(both)
        and all(_slides(each, id_, axis) for each in inner)
    )
