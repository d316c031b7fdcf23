"""Control flow under masks.

Code that is not safe to run needlessly is only ever entered with at least one active lane, so
uniform loads and divisions inside it need no mask.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice
from typing import Literal

from cltrans import toolkit as tk
from cltrans.toolkit import Effect, Variable, expression, find, statement, tree, variables
from cltrans.toolkit import types as t

from .. import forms
from ..tally import ASSUMED_TRIPS, Work
from .alignment import LoopAlignment
from .assignments import Assignments
from .expressions import CallClone, inverted
from .lanes import Lanes, Mask
from .own_rows import Squares, Walk, walk_of
from .stragglers import can_straggle, if_few, shared_writes
from .support import any_lane

_CHEAP_BRANCH = 48  # nodes; running this much for nobody costs less than testing the mask
_Role = Literal["function", "loop", "trip", "branch"]
_LEAVES: dict[type, _Role] = {tree.Return: "function", tree.Break: "loop", tree.Continue: "trip"}


@dataclass(frozen=True)
class _Frame:
    """The lanes that are still in a function, a loop, one of its trips or a branch."""

    role: _Role
    mask: Mask


_Frames = tuple[_Frame, ...]


class ControlFlow:
    """Lowers the statements of one function."""

    def __init__(self, lanes: Lanes, call_clone: CallClone, result: t.Type) -> None:
        self._lanes, self._shapes, self._result_type = lanes, lanes.shapes, result
        self.assignments = Assignments(lanes, call_clone)
        self._result: Mask | None = None  # what the lanes that returned early gave

    def body(self, statements: Sequence[tree.Stmt], mask: Mask | None = None) -> list[tree.Stmt]:
        """The statements from the function's top level on to its end."""
        lanes = self._lanes
        first_exit = next(
            (n for n, s in enumerate(statements) if self._divergent_exits(s)), len(statements)
        )
        frames = (_Frame("function", mask),) if mask else ()
        lowered = self._sequence(statements[:first_exit], frames)
        if first_exit == len(statements):
            return lowered
        with lanes.collecting() as rest:
            frames = frames or (self._frame("function", "active", None),)
            if self._result_type != t.VOID:
                self._result = lanes.fresh("result", lanes.vector_type(self._result_type))
                rest.append(tk.declare(self._result[0], expression("0")))
            rest += self._sequence(statements[first_exit:], frames, not self._result)
            if self._result and not isinstance(rest[-1], tree.Return):
                rest.append(statement("return $r;", r=self._result[0]))
        return lowered + rest

    def _divergent_exits(self, node: tree.Stmt) -> list[tk.jumps.Jump]:
        """The jumps by which some lanes leave the statement while others go on."""
        return [jump for jump in tk.exits(node) if jump in self._shapes.divergent]

    def any(self, mask: Mask) -> tree.Expr:
        parts = [expression("$m", m=variable) for variable in mask]
        op = "+" if tk.Fault.ANY_BESIDE_ALL in self._lanes.codegen.target.faults else "|"
        joined = reduce(lambda a, b: expression(f"$a {op} $b", a=a, b=b), parts)
        return tk.call(any_lane(self._lanes.codegen) or "any", joined)

    def _frame(self, role: _Role, name: str, inside: Mask | None) -> _Frame:
        mask = self._lanes.fresh(name, self._lanes.vector_type(t.INT))
        for part, variable in enumerate(mask):
            start = expression("$m", m=inside[part]) if inside else expression("-1")
            self._lanes.out.append(tk.declare(variable, start))
        return _Frame(role, mask)

    def _sequence(
        self, statements: Sequence[tree.Stmt], frames: _Frames, is_last: bool = False
    ) -> list[tree.Stmt]:
        """`is_last` if they end a function that gives no value."""
        lowered: list[tree.Stmt] = []
        left: set[_Role] = set()  # what lanes have left since the mask was last tested
        rest = statements
        while rest:
            node = rest[0]
            with self._lanes.collecting() as emitted:
                stores = 0 if frames else self.assignments.interleaved_stores(rest)
                if not stores:
                    self._statement(node, frames)
            lowered += tk.blocks.carrying(node, emitted)
            left |= {_LEAVES[type(jump)] for jump in self._divergent_exits(node)}
            rest = () if isinstance(node, tk.jumps.Jump) else rest[stores or 1 :]
            if left and not (rest and self._is_cheap_exit(rest[0])):
                lowered += self._leave_if_empty(frames, left, bool(rest))
                few = self._few_past_guard(rest, frames, left, is_last)
                if frames[-1].role in ("branch", "trip"):
                    many = self._guarded(rest, frames)
                    return lowered + ([replace(few, otherwise=_braced(many))] if few else many)
                lowered += filter(None, [few])
                left, is_last = set(), is_last and not few
        return lowered

    def _few_past_guard(
        self, rest: Sequence[tree.Stmt], frames: _Frames, left: set[_Role], is_last: bool
    ) -> tree.If | None:
        """For the costly `rest` that follows `if (data) return;` or `if (data) continue;`."""
        lanes, code = self._lanes, tree.Block(tuple(rest))
        if not (lanes.has_data_mask and forms.is_lengthy(code, lanes.codegen.effects)):
            return None
        if is_last:
            code = tree.Block(tuple(tk.without_returns(rest, lanes.names)))
        elif left != {"trip"} or shared_writes(code, lanes):
            return None
        after = [tree.Return()] * is_last
        return if_few(code, frames[-1].mask, lanes, *after) if can_straggle(code, lanes) else None

    def _few_in_loop(self, loop: tree.Loop, frames: _Frames) -> tree.If | None:
        """For the top of a trip. The few lanes that are left finish the loop."""
        lanes, test = self._lanes, loop.condition
        code: tree.Stmt = (
            replace(loop, start=None, origin=None) if isinstance(loop, tree.For) else loop
        )
        returns, before, after = tk.exits(loop), list[tree.Stmt](), list[tree.Stmt]()
        if (test and lanes.codegen.effects.of(test) & (Effect.WRITES | Effect.ASSIGNS)) or not all(
            each in self._shapes.divergent for each in returns
        ):
            return None
        if returns:
            stays = lanes.fresh("stays", lanes.vector_type(t.INT))
            flag = Variable(stays[0].name, t.INT)
            result = self._result and Variable(self._result[0].name, self._result_type)
            lanes.storage[flag] = stays
            if result and self._result:
                lanes.storage[result] = self._result
            ending = [code, statement("$s = -1;", s=flag)]
            code = tree.Block(tuple(tk.without_returns(ending, lanes.names, result or None)))
            for part, each in enumerate(stays):
                before.append(tk.declare(each, expression("~$m", m=frames[-1].mask[part])))
                after += (statement("$m &= $s;", m=x.mask[part], s=each) for x in frames[:-1])
        if not can_straggle(code, lanes):
            return None
        few = if_few(code, frames[-1].mask, lanes, *after, tree.Break())
        return replace(few, then=tree.Block((*before, *tk.body_of(few.then))))

    def _leave_if_empty(self, frames: _Frames, left: set[_Role], more: bool) -> list[tree.Stmt]:
        """At the top level of a function or a loop, stop once every lane has left it."""
        frame = frames[-2] if frames[-1].role == "trip" and left != {"trip"} else frames[-1]
        if frame.role == "loop":
            return [statement("if (!$any) break;", any=self.any(frame.mask))]
        if frame.role == "function" and more:
            result = expression("$r", r=self._result[0]) if self._result else None
            return [
                statement("if (!$any) $leave;", any=self.any(frame.mask), leave=tree.Return(result))
            ]
        return []

    def _is_cheap_exit(self, node: tree.Stmt) -> bool:
        jump = _sole_jump(node)
        return jump is not None and node in self._shapes.divergent and self._is_cheap([node])

    def _is_cheap(self, statements: Sequence[tree.Stmt]) -> bool:
        if not all(self._lanes.codegen.effects.is_safe(node) for node in statements):
            return False
        nodes = list(islice(tk.walk(tree.Block(tuple(statements))), _CHEAP_BRANCH + 1))
        return len(nodes) <= _CHEAP_BRANCH and not any(
            forms.is_costly(node)
            or tk.cost.is_geometric(node)
            or (isinstance(node, tree.Call) and node.callee)
            or (isinstance(node, tk.jumps.Jump) and node not in self._shapes.divergent)
            for node in nodes
        )

    def _guarded(self, statements: Sequence[tree.Stmt], frames: _Frames) -> list[tree.Stmt]:
        """Statements for a mask that may be empty."""
        lowered = self._sequence(statements, frames)
        if not lowered:
            return []
        # An `else if` guards its own branches, so a long chain need not nest.
        test = _sole_test(statements)
        if (
            test
            and statements[0] in self._shapes.divergent
            and self._is_cheap([tree.ExprStmt(test)])
        ):
            return lowered
        if not self._is_cheap(statements):
            return [tree.If(self.any(frames[-1].mask), _braced(lowered))]
        declares = any(isinstance(node, tree.Declaration) for node in statements)
        return [tree.Block(tuple(lowered))] if declares else lowered

    def _statement(self, node: tree.Stmt, frames: _Frames) -> None:
        mask, out = frames[-1].mask if frames else None, self._lanes.out
        match node:
            case tree.Declaration():
                self.assignments.declaration(node, mask)
            case tree.ExprStmt():
                self.assignments.effect(node, mask)
            case tree.Block():
                out.append(tree.Block(tuple(self._sequence(node.statements, frames))))
            case tree.If() if node in self._shapes.divergent:
                had_data_mask = self._lanes.has_data_mask
                self._divergent_if(node, frames)
                self._lanes.has_data_mask = had_data_mask or (
                    self._lanes.has_data_mask and bool(tk.exits(node))
                )
            case tree.If():
                then = _braced(self._sequence(tk.body_of(node.then), frames))
                otherwise = self._sequence(tk.body_of(node.otherwise), frames)
                chains = len(otherwise) == 1 and isinstance(otherwise[0], tree.If)
                other = otherwise[0] if chains else _braced(otherwise) if otherwise else None
                out.append(tree.If(node.condition, then, other))
            case tree.Loop():
                self._loop(node, frames)
            case tree.Switch():
                for vectorizer in self.assignments.vectorizers(mask):
                    vectorizer.by_lane.run(node)
            case tree.Break() | tree.Continue() | tree.Return() if node in self._shapes.divergent:
                assert mask
                self._deactivate(node, [expression("$m", m=m) for m in mask], frames)
            case tree.Return(value=tree.Expr() as value):
                (vectorizer,) = self.assignments.vectorizers(mask)
                result = vectorizer.vector(value)
                if self._result and mask:
                    earlier, active = (expression("$v", v=v[0]) for v in (self._result, mask))
                    result = vectorizer.blend(earlier, result, active)
                out.append(replace(node, value=result))
            case _:
                out.append(node)

    def _deactivate(self, jump: tk.jumps.Jump, leaving: list[tree.Expr], frames: _Frames) -> None:
        """Take lanes out of every mask up to the jump's target."""
        if isinstance(jump, tree.Return) and jump.value and self._result:
            (vectorizer,) = self.assignments.vectorizers(frames[-1].mask)
            result = expression("$r", r=self._result[0])
            blended = vectorizer.blend(result, vectorizer.vector(jump.value), leaving[0])
            self._lanes.out.append(statement("$r = $v;", r=result, v=blended))
        target = max(n for n, frame in enumerate(frames) if frame.role == _LEAVES[type(jump)])
        for part, lanes in enumerate(leaving):
            for frame in frames[target:]:
                is_itself = isinstance(lanes, tree.Name) and lanes.symbol is frame.mask[part]
                clear = "$m = 0;" if is_itself else "$m &= $staying;"
                self._lanes.out.append(
                    statement(clear, m=frame.mask[part], staying=inverted(lanes))
                )

    def _divergent_if(self, node: tree.If, frames: _Frames) -> None:
        lanes, mask = self._lanes, frames[-1].mask if frames else None
        tests = [
            vectorizer.truth(node.condition) for vectorizer in self.assignments.vectorizers(mask)
        ]
        lanes.has_data_mask |= not forms.depends_on_ids_alone(node.condition, self._shapes)
        jump = _sole_jump(node)
        if jump and frames[-1].role == _LEAVES[type(jump)]:
            self._deactivate(jump, tests, frames)
            return
        taken = lanes.fresh("taken", lanes.vector_type(t.INT))
        for part, test in enumerate(tests):
            lanes.out.append(tk.declare(taken[part], _within(mask, part, test)))
        if jump:
            self._deactivate(jump, [expression("$m", m=m) for m in taken], frames)
            return
        branches = [(taken, node.then)]
        if node.otherwise:
            others = lanes.fresh("others", lanes.vector_type(t.INT))
            for part, variable in enumerate(others):
                rest = _within(mask, part, expression("~$m", m=taken[part]))
                lanes.out.append(tk.declare(variable, rest))
            branches.append((others, node.otherwise))
        for own, branch in branches:
            lowered = self._guarded(tk.body_of(branch), (*frames, _Frame("branch", own)))
            lowered = _without_last_clearing(lowered, own)
            if (
                lowered
                and lanes.has_data_mask
                and forms.is_lengthy(branch, lanes.codegen.effects)
                and can_straggle(branch, lanes)
                and not self._hands_on_shared_writes(branch, node)
            ):
                many = _braced(lowered)
                lowered = [replace(if_few(branch, own, lanes), otherwise=many)]
            lanes.out.extend(lowered)

    def _hands_on_shared_writes(self, code: tree.Stmt, around: tree.Stmt) -> bool:
        """Where the other lanes jump away, a variable for all lanes may carry its result on.

        Stragglers write only their own copies of such a variable.
        """
        return bool(tk.exits(around) and shared_writes(code, self._lanes))

    def _loop(self, loop: tree.Loop, frames: _Frames) -> None:
        lanes, is_divergent = self._lanes, loop in self._shapes.divergent
        mask = frames[-1].mask if frames else None
        start = (
            self._sequence([loop.start], frames)
            if isinstance(loop, tree.For) and loop.start
            else []
        )
        first = (
            start.pop()
            if len(start) == 1 and isinstance(start[0], tree.Declaration | tree.ExprStmt)
            else None
        )
        if is_divergent:
            frames = (*frames, self._frame("loop", "live", mask))
        steps = tk.jumps.comma_parts(loop.step) if isinstance(loop, tree.For) else []
        lanes.weight *= ASSUMED_TRIPS
        lanes.note(Work.DIVERGENCE, is_divergent or lanes.has_data_mask)
        had_data_mask = lanes.has_data_mask
        if not frames and (walk := walk_of(loop, lanes)):
            start += [first] if first else []
            start.append(self._in_squares(loop, walk))
            first = None
        lowered = self._versions(loop, steps, first, frames)
        is_uneven = is_divergent and lanes.codegen.kernel.is_uneven(loop)
        if is_uneven and (few := self._few_in_loop(loop, frames)):
            assert isinstance(lowered, tree.Loop)
            lowered = replace(lowered, body=tree.Block((few, *tk.body_of(lowered.body))))
        lanes.has_data_mask = had_data_mask or (lanes.has_data_mask and bool(tk.exits(loop)))
        lanes.weight //= ASSUMED_TRIPS
        lanes.out.append(tree.Block((*start, lowered)) if start else lowered)

    def _in_squares(self, loop: tree.Loop, walk: Walk) -> tree.Stmt:
        lanes, memory = self._lanes, self.assignments.memory
        squares = Squares(walk, lanes)
        with lanes.collecting() as stray:
            memory.in_squares = {
                (each, vectorizer.part): squares.add(each, vectorizer.vector(each.index))
                for each in filter(None, [*walk.loads, walk.store])
                for vectorizer in self.assignments.vectorizers(None)
            }
        trip = tree.Block(tuple(self._sequence(tk.body_of(loop.body), ())))
        memory.in_squares = {}
        lanes.tally.row_lengths.append(lanes.codegen.kernel.trips_of(loop))
        return squares.loop(stray, trip)

    def _versions(
        self, loop: tree.Loop, steps: list[tree.Expr], start: tree.Stmt | None, frames: _Frames
    ) -> tree.Stmt:
        """On a GPU, a test of alignment in an innermost loop halves its speed: make it before."""
        lanes, memory = self._lanes, self.assignments.memory
        # With a barrier, all of a group must be in the same copy of the loop.
        waits = lanes.codegen.effects.of(loop) & Effect.COLLECTIVE
        if (
            not lanes.codegen.target.needs_aligned_vectors
            or waits
            or any(find(loop.body, tree.Loop))
        ):
            return self._lowered_loop(loop, steps, start, frames)
        memory.alignment = alignment = LoopAlignment(loop, lanes.codegen.analyses)
        aligned = self._lowered_loop(loop, steps, start, frames)
        memory.alignment = None
        if not alignment.tests:
            return aligned
        lanes.tally.has_aligned_loops = True
        memory.misaligned, weight, lanes.weight = True, lanes.weight, 0
        other = self._lowered_loop(loop, steps, start, frames)
        memory.misaligned, lanes.weight = False, weight
        test = tk.blocks.conjunction([*alignment.tests.values()])
        return tree.If(test, tree.Block((aligned,)), tree.Block((other,)))

    def _lowered_loop(
        self, loop: tree.Loop, steps: list[tree.Expr], start: tree.Stmt | None, frames: _Frames
    ) -> tree.Loop:
        test, body = loop.condition, list(tk.body_of(loop.body))
        head: list[tree.Stmt] = []
        tail: list[tree.Stmt] = []
        if test and not self._shapes.of(test).is_uniform:
            leave = tree.If(expression("!$c", c=test), tree.Break())
            self._shapes.divergent |= {leave, leave.then}
            (tail if isinstance(loop, tree.DoWhile) else head).append(leave)
            test = None if isinstance(loop, tree.For) else expression("1")
        step = loop.step if isinstance(loop, tree.For) else None
        if not all(self._shapes.runs_once(part) for part in steps):
            tail, step = [tree.ExprStmt(part) for part in steps], None
        if loop in self._shapes.continued:
            with self._lanes.collecting() as lowered:
                lowered += self._sequence(head, frames)
                trip = self._frame("trip", "going", frames[-1].mask if frames else None)
                lowered += tk.blocks.guard_names(
                    self._sequence(body, (*frames, trip)), [*head, *tail]
                )
                if loop in self._shapes.divergent and any(
                    not isinstance(jump, tree.Continue) for jump in self._divergent_exits(loop.body)
                ):
                    lowered += self._leave_if_empty(frames, {"loop"}, more=True)
                lowered += self._sequence(tail, frames)
        else:
            lowered = self._sequence(
                [*head, *tk.blocks.guard_names(body, [*head, *tail]), *tail], frames
            )
        result = replace(loop, condition=test, body=_braced(lowered), origin=None)
        if isinstance(result, tree.For):
            # Compilers warn where they cannot unroll a loop that has no bound.
            return replace(
                result, start=start, step=step, hints=loop.hints if test and not tail else ()
            )
        return result


def _sole_test(statements: Sequence[tree.Stmt]) -> tree.Expr | None:
    first = statements[0] if len(statements) == 1 else None
    return first.condition if isinstance(first, tree.If) else None


def _sole_jump(node: tree.Stmt) -> tk.jumps.Jump | None:
    """The jump of `if (...) break;` and its like, where it carries no value."""
    then = tk.body_of(node.then) if isinstance(node, tree.If) and not node.otherwise else ()
    jump = then[0] if len(then) == 1 and isinstance(then[0], tk.jumps.Jump) else None
    return None if isinstance(jump, tree.Return) and jump.value else jump


def _without_last_clearing(statements: list[tree.Stmt], mask: Mask) -> list[tree.Stmt]:
    """Nothing reads a branch's mask after the branch."""
    last = statements[-1] if statements else None
    if isinstance(last, tree.ExprStmt) and variables.assigned(last) & set(mask):
        return _without_last_clearing(statements[:-1], mask)
    if isinstance(last, tree.If) and len(statements) == 1 and not last.otherwise:
        return [
            replace(last, then=_braced(_without_last_clearing(list(tk.body_of(last.then)), mask)))
        ]
    return statements


def _within(mask: Mask | None, part: int, test: tree.Expr) -> tree.Expr:
    return expression("$m & $test", m=mask[part], test=test) if mask else test


def _braced(statements: Sequence[tree.Stmt]) -> tree.Stmt:
    alone = len(statements) == 1 and isinstance(statements[0], tree.ExprStmt | tk.jumps.Jump)
    return statements[0] if alone else tree.Block(tuple(statements))
