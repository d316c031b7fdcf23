"""Running a function once on polynomials: both sides of each branch, and one general trip of
each loop. Helpers are followed into, once for each call."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

from cltrans.analysis import variables
from cltrans.analysis.constants import Constants
from cltrans.analysis.effects import Effect, Effects
from cltrans.analysis.jumps import body_of, exits
from cltrans.analysis.symbolic.expressions import ExpressionEvaluator, State, limits_of_type
from cltrans.analysis.symbolic.grid import Grid
from cltrans.analysis.symbolic.places import Guard, Loop
from cltrans.analysis.symbolic.polynomials import (
    ZERO,
    Atom,
    Polynomial,
    Start,
    Trip,
    Unknown,
    sources_of,
)
from cltrans.analysis.symbolic.recurrences import Recurrences
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.symbols import Symbol, Variable
from cltrans.syntax.visit import children, find, per_node, walk

# Past these, calls are not followed and what loops change is unknown.
_MOST_STEPS, _MOST_CALLS, _MOST_LOOPS = 50_000, 32, 6
_RESULT: Symbol = Variable("result", t.UNKNOWN)


@dataclass
class _Frame:
    """One call of a function."""

    labelled: State  # all that is known where a `goto` may arrive
    labels: frozenset[tree.Stmt]  # the statements that are or hold such a place
    returns: list[State] = field(default_factory=list)
    breaks: list[list[State]] = field(default_factory=list)
    continues: list[list[State]] = field(default_factory=list)


class Interpreter(ExpressionEvaluator):
    def __init__(self, constants: Constants, effects: Effects, grid: Grid) -> None:
        super().__init__(constants, grid)
        self.follows: Callable[[tree.Function], bool] = lambda _: True
        self.all_loops: list[Loop] = []
        self.skipped: set[str] = set()  # the helpers that some call was not followed into
        self.has_labels = False
        self._effects = effects
        self._frames: list[_Frame] = []

    def bind(self, function: tree.Function, arguments: list[Polynomial]) -> None:
        self.followed |= _followed(function)
        self.state = State({}, self.state.guard)
        for parameter, value in zip(function.parameters, arguments, strict=True):
            self.assign(parameter.symbol, value)

    def run(self, function: tree.Function) -> list[State]:
        """Its parameters must be bound. Gives the states in which it returns."""
        entry, written = self.state, variables.assigned(function)
        steady = {each: value for each, value in entry.variables.items() if each not in written}
        frame = _Frame(State(steady, self._unsure(entry.guard)), _jump_targets(function))
        self.has_labels |= bool(frame.labels)
        self._frames.append(frame)
        end = self._statement(function.body, entry)
        self._frames.pop()
        return frame.returns + ([end] if end else [])

    def called(self, call: tree.Call, arguments: list[Polynomial]) -> Polynomial:
        helper, caller = self._effects.definition(call), self.state
        has_room = self.steps < _MOST_STEPS and len(self._frames) < _MOST_CALLS
        helper = helper if helper and self.follows(helper) else None
        if helper is None or not has_room or len(helper.parameters) != len(arguments):
            self.skipped.add(call.name)
            if self._effects.of(call) & (Effect.READS | Effect.WRITES):
                self.touch_everything(call)
            return self.anything(call, call.type)
        self.bind(helper, arguments)
        self.calls += (call,)
        earlier = len(self.tests)
        ends = self.run(helper)
        self.calls = self.calls[:-1]
        end = self._met([State(_only_result(each), each.guard) for each in ends])
        self.state = caller
        result = end.variables.get(_RESULT) if end else None
        if result is None:
            return self.anything(call, call.type)
        ended = {each for each in result.sources if isinstance(each, Trip)} - self._trips
        if not ended:
            return result
        tests = sources_of(self.tests[earlier:])  # any may decide in which trip it returns
        ended |= {each for each in tests if isinstance(each, Trip)} - self._trips
        return self.unknown(call, call.type, (result.sources | tests) - ended)

    def _statement(self, node: tree.Stmt | None, state: State | None) -> State | None:
        """The state after it, or None if it never gets there."""
        frame = self._frames[-1]
        if node in frame.labels and (
            state is None or isinstance(node, tree.Label | tree.Case | tree.Loop)
        ):
            state = replace(frame.labelled, guard=self._unsure(frame.labelled.guard))
        if node is None or state is None:
            return state
        self.state = state
        match node:
            case tree.Block():
                for each in node.statements:
                    state = self._statement(each, state)
                return state and _without(state, node.statements)
            case tree.Declaration():
                self._declaration(node)
            case tree.ExprStmt(expr=tree.Expr() as expr):
                self.value(expr)
            case tree.If():
                holds, fails = self.branches(node.condition)
                ends = [self._statement(node.then, holds), self._statement(node.otherwise, fails)]
                return self._after(node, state.guard, ends)
            case tree.Loop():
                return self._loop(node)
            case tree.Switch():
                return self._switch(node)
            case tree.Return():
                result = {_RESULT: self.value(node.value)} if node.value else {}
                frame.returns.append(State(result, self.state.guard))
                return None
            case tree.Break() | tree.Continue():
                (frame.breaks if isinstance(node, tree.Break) else frame.continues)[-1].append(
                    state
                )
                return None
            case tree.Goto():
                return None
        return self.state

    def _declaration(self, node: tree.Declaration) -> None:
        for each in node.declarators:
            for bound in t.open_bounds(each.symbol.type):
                self.lengths[bound] = self.value(bound)
            value = self.value(each.initializer) if each.initializer else None
            if isinstance(each.initializer, tree.InitList) and value and value not in self._parts:
                value = self.unknown(each, each.symbol.type, value.sources)
            self.assign(each.symbol, value or self.unknown(each, each.symbol.type, self._trips))

    def _met(self, states: Sequence[State | None]) -> State | None:
        arriving = [each for each in states if each]
        if not arriving:
            return None

        def merged(later: State, earlier: State) -> State:
            both = self.merged(earlier, later)
            tests = (x.test for each in (earlier, later) for x in each.guard.below(both.guard))
            return replace(both, guard=self._unsure(both.guard, sources_of(tests)))

        return reduce(merged, reversed(arriving))

    def _after(self, node: tree.Stmt, guard: Guard, ends: list[State | None]) -> State | None:
        """If nothing jumps out of a statement, what follows it runs whenever it does."""
        end = self._met(ends)
        is_whole = not exits(node) and not self._frames[-1].labels
        return replace(end, guard=guard) if end and is_whole else end

    def _unsure(self, guard: Guard, sources: frozenset[Atom] | None = None) -> Guard:
        """For code that may not run even where `guard` holds."""
        sources = self.grid.ids | self._trips if sources is None else sources
        return Guard(self.algebra.truth(self.unknown(None, t.BOOL, sources)), guard)

    def _switch(self, node: tree.Switch) -> State | None:
        frame, guard = self._frames[-1], self.state.guard
        self.tests.append(subject := self.value(node.subject))
        sources, head = subject.sources, self.state
        state: State | None = None
        frame.breaks.append([])
        for each in body_of(node.body):
            if isinstance(each, tree.Case):
                state = self._met([state, replace(head, guard=self._unsure(head.guard, sources))])
            state = self._statement(each, state)
        has_default = any(isinstance(x, tree.Case) and not x.value for x in body_of(node.body))
        past = None if has_default else replace(head, guard=self._unsure(head.guard, sources))
        return self._after(node, guard, [*frame.breaks.pop(), state, past])

    def _loop(self, node: tree.Loop) -> State | None:
        start = node.start if isinstance(node, tree.For) else None
        entry = self._statement(start, self.state) or self.state
        if node in self._frames[-1].labels:
            entry = self._frames[-1].labelled
        trip = Trip(f"trip{len(self.loops)}", limits=(0, t.LONG.limits[1]))
        trip.sources = frozenset([trip])
        loop = Loop(node, trip, entry.guard, entry.guard)
        written = set[Symbol](variables.assigned(node))
        firsts = {each: value for each, value in entry.variables.items() if each in written}
        steady = {each: value for each, value in entry.variables.items() if each not in written}
        recurrences, heads = Recurrences(loop, firsts), {}
        self.loops += (loop,)
        if len(self.loops) <= _MOST_LOOPS and self.steps < _MOST_STEPS:
            end = self._trial(loop, State(steady | recurrences.placeholders, entry.guard))
            self.state = entry
            heads = recurrences.solved(end, self.algebra)
        self.all_loops += [loop] * self.is_recording
        end, leaving = self._trip(loop, State(steady | heads, entry.guard))
        loop.repeats = end.guard if end else None
        for variable, atom in recurrences.unsolved.items():
            if end and (following := end.variables.get(variable)):
                fixed = heads[variable] - atom.value
                loop.carried[atom] = firsts[variable] - fixed, following - fixed
                atom.likely = firsts[variable] - fixed if loop.trips == 1 else None
        self.loops = self.loops[:-1]
        if not leaving:
            return None
        tests = sources_of(x.test for each in leaving for x in each.guard.below(entry.guard))
        for variable, first in firsts.items():
            base = first if variable in recurrences.anchored else None
            if last := self._last_value(loop, variable, leaving, tests, base):
                steady[variable] = last
        is_whole = not exits(node) and not self._frames[-1].labels
        guard = entry.guard if is_whole else self._unsure(entry.guard, tests - {trip})
        return _without(State(steady, guard), [start])

    def _trial(self, loop: Loop, head: State) -> State | None:
        returns = self._frames[-1].returns
        was_recording, count, self.is_recording = self.is_recording, len(returns), False
        tests = len(self.tests)
        end, _ = self._trip(loop, head)
        self.is_recording = was_recording
        del returns[count:], self.tests[tests:]
        return end

    def _trip(self, loop: Loop, head: State) -> tuple[State | None, list[State]]:
        """The state in which the next trip starts, and those in which the loop is left."""
        node, frame, leaving = loop.node, self._frames[-1], list[State]()
        frame.breaks.append(leaving)
        frame.continues.append([])

        def tested(state: State) -> State:
            if not node.condition:
                return state
            self.state = state
            holds, fails = self.branches(node.condition)
            loop.test = holds.guard.test
            leaving.extend([fails] if loop.test != 1 else [])
            return holds

        tests_first = not isinstance(node, tree.DoWhile)
        head = tested(head) if tests_first else head
        loop.inside = Guard(outer=head.guard)
        end = self._statement(node.body, replace(head, guard=loop.inside))
        end = self._met([*frame.continues.pop(), end])
        frame.breaks.pop()
        if end and isinstance(node, tree.For) and node.step:
            self.state = end
            self.value(node.step)
            end = self.state
        return tested(end) if end and not tests_first else end, leaving

    def _last_value(
        self,
        loop: Loop,
        variable: Symbol,
        leaving: list[State],
        tests: frozenset[Atom],
        first: Polynomial | None,
    ) -> Polynomial | None:
        """What a variable holds after the loop. `first` is given if it only moves from there."""
        values = [each.variables[variable] for each in leaving if variable in each.variables]
        if len(values) < len(leaving):
            return None
        if len(values) == 1 and not exits(loop.node.body) and loop.trips:
            counted = values[0].substituted({loop.trip: loop.trips})
            if loop.trip not in counted.sources and not self._frames[-1].labels:
                return counted
        sources = (sources_of(values) | tests) - {loop.trip}
        if isinstance(variable.type, t.Pointer):
            # The trip that leaves may aim it at another object.
            stays = first and not any(_holds_a_start(each - first) for each in values)
            start = first if first and stays else ZERO
            moved = Unknown(loop.node, limits=t.LONG.limits, sources=sources)
            loop.results |= {moved: values[0] - start} if len(values) == 1 else {}
            return start + moved.value
        ends = [each.guard.facts.range(x) for each, x in zip(leaving, values, strict=True)]
        least, most = limits_of_type(variable.type)
        limits = max(least, min(x for x, _ in ends)), min(most, max(x for _, x in ends))
        limits = limits if limits[0] <= limits[1] else (least, most)
        last = Unknown(loop.node, limits=limits, sources=sources)
        loop.results |= {last: values[0]} if len(values) == 1 else {}
        return last.value


def _holds_a_start(value: Polynomial) -> bool:
    return any(isinstance(each, Start) for each in value.leaves())


def _only_result(state: State) -> dict[Symbol, Polynomial]:
    return {_RESULT: state.variables[_RESULT]} if _RESULT in state.variables else {}


def _without(state: State, statements: Sequence[tree.Stmt | None]) -> State:
    """States are copied at every write, so they must not pile up variables."""
    ended = {d.symbol for x in statements if isinstance(x, tree.Declaration) for d in x.declarators}
    kept = {each: value for each, value in state.variables.items() if each not in ended}
    return replace(state, variables=kept) if ended else state


@per_node
def _followed(function: tree.Function) -> set[Symbol]:
    """An array is memory, and so is a struct or union that is written through one."""
    found: set[Symbol] = {x for x in variables.private(function) if not isinstance(x.type, t.Array)}
    for part in filter(None, map(variables.written_object, walk(function))):
        while (outer := variables.container(part)) and not isinstance(outer.type, t.Array):
            part = outer
        found -= {variables.root_variable(outer)} if outer else set()
    return found


@per_node
def _jump_targets(function: tree.Function) -> frozenset[tree.Stmt]:
    """Labels, each `case` that lies deeper than its `switch`, and the statements around them."""
    direct = {each for switch in find(function, tree.Switch) for each in body_of(switch.body)}
    found: set[tree.Stmt] = set()
    statements = [
        x for x in walk(function, lambda x: isinstance(x, tree.Stmt)) if isinstance(x, tree.Stmt)
    ]
    for node in reversed(statements[1:]):
        is_target = isinstance(node, tree.Label) or (
            isinstance(node, tree.Case) and node not in direct
        )
        if is_target or not found.isdisjoint(children(node)):
            found.add(node)
    return frozenset(found)
