"""The new kernel, which finds each work-item's stacks, and the copies of its helpers."""

from dataclasses import dataclass, replace

from cltrans import toolkit as tk
from cltrans.toolkit import Variable, expression, tree
from cltrans.toolkit import types as t

from ..decision import Decision
from ..homes import Pooled
from ..stacks import Stack
from .bodies import Body
from .loop import looped
from .overflow import Overflow
from .state import EntryState
from .support import Support

_START_VOTE = """
    __local int $vote;
    if (get_local_id(0) + get_local_id(1) + get_local_id(2) == 0)
        $vote = 0;"""


@dataclass(frozen=True)
class Entry:
    """The strings name its hidden arguments, in their order."""

    functions: list[tree.Function]  # callees first, the new kernel last
    space: str
    pools: dict[Stack, tuple[str, str]]  # the memory, and one work-item's bytes of it
    sizes: dict[int, str]  # the original global size, in each dimension that is looped over
    status: str | None


def build_entry(
    decision: Decision, space: str, support: Support, analyses: tk.Analyses, target: tk.Target
) -> Entry:
    return _Builder(EntryState(decision, space, support, analyses), target).entry()


class _Builder:
    def __init__(self, state: EntryState, target: tk.Target) -> None:
        self._state, self._target = state, target
        self._effects = state.analyses.effects.fork()
        self._votes = False
        self._passed_down = state.passed_down

    def entry(self) -> Entry:
        state = self._state
        *helpers, version = state.decision.versions
        made = [new for helper in helpers if (new := self._helper(helper))]
        parameters, body, names = self._rewritten(version)
        outermost: list[tree.Stmt] = [s for s in body.statements if isinstance(s, tree.Pragma)]
        rest = [s for s in body.statements if not isinstance(s, tree.Pragma)]
        if state.ids:
            parameters, outermost, loop = looped(parameters, body, state, names, self._target)
            rest = [loop]
        pools = {stack: self._pool(stack, names) for stack in state.stacks}
        start: list[tree.Stmt] = [self._finding(stack, *pool) for stack, pool in pools.items()]
        hidden = [
            *(variable for pool in pools.values() for variable in pool),
            *state.sizes.values(),
        ]
        if checked_stacks := [stack for stack in pools if stack in state.decision.checked]:
            hidden.append(Variable(names.fresh("needed"), t.Pointer(_in("global", t.UINT))))
            start += self._status(pools[checked_stacks[0]][1], hidden[-1], names)
        kernel = version.function
        name = state.support.entry_name(f"{kernel.name}_{state.space}")
        comment = f"{kernel.name}, with its arrays on stacks in {state.space} memory."
        comment += "\nA smaller grid loops over the original one." * (
            bool(state.ids) and state.space == "global"
        )
        body = replace(body, statements=(*outermost, *start, *rest))
        kernel = replace(kernel, parameters=parameters, body=body)
        return Entry(
            [*made, tk.new_entry(kernel, name, comment, hidden=hidden)],
            state.space,
            {stack: (pool.name, size.name) for stack, (pool, size) in pools.items()},
            {along: size.name for along, size in state.sizes.items()},
            hidden[-1].name if checked_stacks else None,
        )

    def _rewritten(
        self, version: Pooled
    ) -> tuple[tuple[tree.Parameter, ...], tree.Block, tk.Names]:
        rewriter = Body(version, self._state)
        parameters, body = rewriter.rewritten()
        overflow = Overflow(self._state, self._effects, rewriter.names)
        if overflow.may_fail(body):
            for piece in self._state.support.functions:
                self._effects.add(piece)
            body = overflow.guarded(body, self._result(version))
            self._votes |= overflow.votes
        return parameters, body, rewriter.names

    def _result(self, version: Pooled) -> t.Type:
        type_, home = version.function.symbol.type, version.pointed_into(version.function)
        return self._state.pointer(type_, home) if home else type_

    def _helper(self, version: Pooled) -> tree.Function | None:
        """Its copy, unless the original serves or an equal copy stands in the file already."""
        state, original = self._state, version.function
        parameters, body, _ = self._rewritten(version)
        result = self._result(version)
        if (parameters, body, result) == (original.parameters, original.body, original.symbol.type):
            return None
        changed = replace(original, parameters=parameters, body=body)
        changed = tk.with_signature(changed, result=result)
        clone = tk.clone_helper(changed, original.name, self._passed_down, original.comment)
        function, is_new = state.support.helper(clone.function, f"{original.name}_{state.space}")
        state.copies[version] = replace(clone, function=function)
        self._effects.add(function)
        if state.decision.checked and state.status in clone.extra:
            state.failing.add(function.name)
        return function if is_new else None

    def _pool(self, stack: Stack, names: tk.Names) -> tuple[Variable, Variable]:
        state = self._state
        # A driver aligns local memory for the type that the argument points to.
        unit: t.Type = t.UCHAR
        if state.space == "local":
            words = stack.alignment // 8
            unit = t.Vector(t.ULONG, words) if words > 1 else t.unsigned(8 * stack.alignment)
        # Not `restrict`: LLVM 14 loses track of a pointer in a struct, and then drops stores.
        memory = t.Pointer(_in(state.space, unit))
        name = names.fresh(state.label("pool", stack))
        return Variable(name, memory), Variable(names.fresh(f"{name}_bytes"), t.ULONG)

    def _finding(self, stack: Stack, pool: Variable, size: Variable) -> tree.Stmt:
        state = self._state
        given = [expression("$v", v=variable) for variable in (pool, size)]
        given += [expression(str(stack.native.size))] if stack.interleaved else []
        find = state.support.stack_of(state.space, stack.interleaved)
        return tk.declare(state.stacks[stack], tk.call(find, *given))

    def _status(self, size: Variable, needed: Variable, names: tk.Names) -> list[tree.Stmt]:
        state = self._state
        own = Variable(names.fresh("outcome"), state.support.status_type)
        vote = Variable(names.fresh("vote"), _in("local", t.INT))
        text = f"$T $own = {{$size, $needed, {'&$vote' if self._votes else 0}, false}};"
        return tk.statements(
            _START_VOTE * self._votes + text + "$T *$status = &$own;",
            T=own.type, own=own, size=size, needed=needed, vote=vote, status=state.status,
        )  # fmt: skip


def _in(space: str, type_: t.Type) -> t.Type:
    return type_.qualified(t.Qualifiers(space))
