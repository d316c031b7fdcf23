"""Finding the cells: elements of a buffer that a stretch of code uses again and again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from cltrans import cost
from cltrans.analysis.jumps import body_of, exits
from cltrans.analysis.obstacle import Obstacle
from cltrans.analysis.symbolic import places
from cltrans.analysis.symbolic.accesses import Access
from cltrans.rewrite.registers.memory import Memory, buffer_of, is_writable, may_meet
from cltrans.rewrite.registers.motion import Region, Trips
from cltrans.syntax import tree, visit
from cltrans.syntax.printer.dump import dump
from cltrans.syntax.visit import find

_MOST_HOISTED = 12  # each takes a register throughout its loop


@dataclass
class Cell:
    """A register may stand for `place` throughout `statements`."""

    place: tree.Expr  # can stand anywhere in them
    statements: Sequence[tree.Stmt]
    accesses: list[Access]
    # The tests under which the statements touch it. None where only a run can tell.
    entered_if: list[tree.Expr] | None
    is_surely_written: bool  # whenever it is touched
    is_in_a_loop: bool

    @property
    def is_written(self) -> bool:
        return any(each.writes for each in self.accesses)


@dataclass
class CellFinder:
    """Outermost first, so that a cell stays in its register for as long as it can."""

    memory: Memory
    cells: list[Cell] = field(default_factory=list)
    # For a cell that a loop writes and that must stay in memory: why, and where.
    obstacles: dict[Access, Obstacle] = field(default_factory=dict)
    _taken: set[Access] = field(default_factory=set)

    def find(self) -> list[Cell]:
        self._search(body_of(self.memory.kernel.body))
        return self.cells

    def _search(self, statements: Sequence[tree.Stmt]) -> None:
        is_a_switch = any(isinstance(each, tree.Case) for each in statements)
        for at, statement in enumerate(statements):
            tried = set[object]()
            for seed in [] if is_a_switch else self.memory.within(statement):
                key = seed.address, seed.node.type
                if seed not in self._taken and key not in tried and self.memory.is_plain(seed):
                    tried.add(key)
                    self._try(seed, statements[at:])
            for inner in statement_lists(statement):
                self._search(inner)

    def _try(self, seed: Access, following: Sequence[tree.Stmt]) -> None:
        memory, first = self.memory, following[0]
        is_moving = any(loop.trip in seed.address.sources for loop in _loops_in(first, seed))
        if is_moving or not self._may_gain(seed, following):
            return
        run = self._undisturbed(seed, following)
        cell = run and self._cell(seed, run, is_loop=False)
        if not cell and run and isinstance(first, tree.Loop):
            cell = self._cell(seed, run[:1], is_loop=True)
        if not cell or not self._is_private(cell) or any(_cross(x, cell) for x in self.cells):
            return
        hoisted = sum(not each.is_written for each in self.cells)
        if cell.is_written or (hoisted < _MOST_HOISTED and not self._may_be_awaited(cell)):
            self.cells.append(cell)
            self._taken.update(memory.same_as(seed, memory.within(*cell.statements)))

    def _may_gain(self, seed: Access, statements: Sequence[tree.Stmt]) -> bool:
        """A loop repeats it, or one trip of a loop both writes it and comes back to it."""
        same = self.memory.same_as(seed, self.memory.within(*statements))
        if any(_loops_in(each, access) for access in same for each in statements):
            return True
        is_revisited = len(same) > 2 or any(each.writes for each in same[:-1])
        return is_revisited and bool(seed.place.loops) and any(each.writes for each in same)

    def _undisturbed(self, seed: Access, statements: Sequence[tree.Stmt]) -> Sequence[tree.Stmt]:
        """Up to the last use of the cell before anything else may touch it."""
        memory, end = self.memory, 0
        is_written = any(each.writes for each in memory.same_as(seed, memory.within(*statements)))
        for at, statement in enumerate(statements):
            accesses = memory.within(statement)
            same = memory.same_as(seed, accesses)
            others = (
                x for x in accesses if x not in same and (is_written or x.writes or x.synchronizes)
            )
            if clash := next((each for each in others if may_meet(seed, each)), None):
                if is_written and isinstance(statement, tree.Loop) and same:
                    self._note(same[0], _why_not(clash), clash.node)
                break
            if not self._taken.isdisjoint(same):
                break
            end = at + 1 if same else end
        return statements[:end]

    def _cell(self, seed: Access, run: Sequence[tree.Stmt], is_loop: bool) -> Cell | None:
        """With `is_loop`, the run is one loop, which need not touch the cell at all."""
        memory, region = self.memory, Region(run, self.memory)
        if not self._may_gain(seed, run):
            return None
        same = memory.same_as(seed, memory.within(*run))
        writes = [each for each in same if each.writes]
        # Two spellings may agree only where both run, so the one that is used must be sure to.
        spellings: dict[str, tuple[tree.Expr, list[Access]]] = {}
        for access in (each for each in same if not writes or is_writable(each)):
            if (place := region.at_start(access.node)) and not region.hides_a_name_of(place):
                spellings.setdefault(dump(place), (place, []))[1].append(access)
        is_in_a_loop = any(_loops_in(each, access) for access in same for each in run)
        for place, alike in spellings.values():
            loops = self._path(run, alike, same)
            tests = self._first_tests(loops, region) if loops is not None else None
            if tests == [] or (is_loop and tests):
                is_surely_written = self._path(run, writes, same) == loops
                return Cell(place, run, same, tests, is_surely_written, is_in_a_loop)
            if is_loop and writes and alike == same:
                return Cell(place, run, same, None, False, is_in_a_loop)
        return None

    def _path(
        self, statements: Sequence[tree.Stmt], wanted: list[Access], every: list[Access]
    ) -> list[tree.Loop] | None:
        """Nested loops that hold every access, and whose first trips make a wanted one."""
        memory = self.memory
        if memory.is_sure(statements, wanted):
            return []
        for statement in statements:
            body = statement.body if isinstance(statement, tree.Loop) else statement
            if isinstance(statement, tree.Loop | tree.Block) and set(every) <= set(
                memory.within(body)
            ):
                inner = self._path(body_of(body), wanted, every)
                if isinstance(statement, tree.Loop) and not memory.always_enters(statement):
                    return None if inner is None else [statement, *inner]
                return inner
            if exits(statement):
                break
        return None

    def _first_tests(self, loops: list[tree.Loop], region: Region) -> list[tree.Expr] | None:
        tests = []
        for loop in loops:
            test = Trips(loop, self.memory).first_test()
            if test and loop is not region.first:
                test = region.at_start(test)
            if not test:
                return None
            tests.append(test)
        return tests

    def _is_private(self, cell: Cell) -> bool:
        """Where all work-items write one cell they race, and a register would change who wins."""
        first = cell.accesses[0]
        tests = (guard.test for guard in first.place.guard.below())
        is_own = any(each.dimensions for each in (first.address, *tests))
        is_a_task = not any(each.address.dimensions for each in self.memory.shared)
        if cell.is_written and not is_own and not is_a_task:
            self._note(first, "every work-item writes this same element", first.node)
            return False
        return True

    def _may_be_awaited(self, cell: Cell) -> bool:
        """A loop with no count may wait for another work-item to change the cell."""
        if self.memory.never_changes(cell.accesses[0]):
            return False
        loops = (loop for x in cell.accesses for s in cell.statements for loop in _loops_in(s, x))
        return not all(cost.likely_trips(each) for each in loops)

    def _note(self, access: Access, reason: str, at: tree.Node) -> None:
        message = f"an element of '{buffer_of(access).name}' stays in memory: {reason}"
        self.obstacles.setdefault(access, Obstacle(message, at))


def _cross(a: Cell, b: Cell) -> bool:
    """Whether each has statements of its own, and in those that they share they may be one element.

    Tests around the accesses there prove nothing, since the registers outlast them.
    """
    mine, theirs = set(a.statements), set(b.statements)
    if not (mine & theirs and mine - theirs and theirs - mine and (a.is_written or b.is_written)):
        return False
    one, other = a.accesses[0], b.accesses[0]
    around = replace(other.place, guard=one.place.guard.shared_with(other.place.guard))
    return may_meet(one, replace(other, place=around))


def _why_not(clash: Access) -> str:
    if clash.synchronizes:
        return "its loop has a barrier, an atomic or a volatile access"
    return "another access in its loop may be to the same element"


def _loops_in(statement: tree.Stmt, access: Access) -> list[places.Loop]:
    """Those around the access that lie within the statement, but for one that it only starts."""
    inside = _loop_nodes(statement)
    return [each for each in access.place.loops if each.node in inside]


@visit.per_node
def _inner_loops(statement: tree.Stmt) -> frozenset[tree.Loop]:
    return frozenset(each for each in find(statement, tree.Loop) if each is not statement)


def _loop_nodes(statement: tree.Stmt) -> frozenset[tree.Node]:
    return _inner_loops(statement) | {statement}


def statement_lists(statement: tree.Stmt) -> Iterator[Sequence[tree.Stmt]]:
    if isinstance(statement, tree.Block):
        yield statement.statements
    for name in ("then", "otherwise", "body"):
        yield body_of(getattr(statement, name, None))
