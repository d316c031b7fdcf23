"""The new kernel, which finds each work-item's stacks, and the copies of its helpers."""

from dataclasses import dataclass, replace

from cltrans.analysis import Analyses
from cltrans.analysis.obstacle import Obstacle
from cltrans.analysis.readable import require_copyable
from cltrans.analysis.variables import declared
from cltrans.rewrite.templates import call, declare, expression, statements
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check import checked
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Signature, Variable
from cltrans.syntax.visit import walk
from cltrans.target.properties import Target

from ..decision import Decision
from ..homes import Pooled
from ..stacks import Stack
from .bodies import Body
from .loop import looped
from .overflow import Overflow
from .support import Support
from .workshop import Copy, Workshop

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
    decision: Decision, space: str, support: Support, analyses: Analyses, target: Target
) -> Entry:
    return _Builder(Workshop(decision, space, support, analyses), target).entry()


class _Builder:
    def __init__(self, shop: Workshop, target: Target) -> None:
        self._shop, self._target = shop, target
        self._effects = shop.analyses.effects.fork()
        self._votes = False
        self._passed_down = shop.passed_down

    def entry(self) -> Entry:
        shop = self._shop
        *helpers, version = shop.decision.versions
        made = [new for helper in helpers if (new := self._helper(helper))]
        parameters, body, names = self._rewritten(version)
        outermost: list[tree.Stmt] = [s for s in body.statements if isinstance(s, tree.Pragma)]
        rest = [s for s in body.statements if not isinstance(s, tree.Pragma)]
        if shop.ids:
            parameters, outermost, loop = looped(parameters, body, shop, names, self._target.is_gpu)
            rest = [loop]
        pools = {stack: self._pool(stack, names) for stack in shop.stacks}
        start: list[tree.Stmt] = [self._finding(stack, *pool) for stack, pool in pools.items()]
        hidden = [*(variable for pool in pools.values() for variable in pool), *shop.sizes.values()]
        if checked_stacks := [stack for stack in pools if stack in shop.decision.checked]:
            hidden.append(Variable(names.fresh("needed"), t.Pointer(_in("global", t.UINT))))
            start += self._status(pools[checked_stacks[0]][1], hidden[-1], names)
        kernel = version.function
        parameters += tuple(tree.Parameter(variable) for variable in hidden)
        name = shop.support.entry_name(f"{kernel.name}_{shop.space}")
        comment = f"{kernel.name}, with its arrays on stacks in {shop.space} memory."
        comment += "\nA smaller grid loops over the original one." * (
            bool(shop.ids) and shop.space == "global"
        )
        function = replace(
            kernel,
            symbol=_signature(kernel, name, kernel.symbol.type, parameters),
            parameters=parameters,
            body=replace(body, statements=(*outermost, *start, *rest)),
            comment=comment,
        )
        return Entry(
            [*made, checked(function)],
            shop.space,
            {stack: (pool.name, size.name) for stack, (pool, size) in pools.items()},
            {along: size.name for along, size in shop.sizes.items()},
            hidden[-1].name if checked_stacks else None,
        )

    def _rewritten(self, version: Pooled) -> tuple[tuple[tree.Parameter, ...], tree.Block, Names]:
        rewriter = Body(version, self._shop)
        parameters, body = rewriter.rewritten()
        overflow = Overflow(self._shop, self._effects, rewriter.names)
        if overflow.may_fail(body):
            for piece in self._shop.support.functions:
                self._effects.add(piece)
            body = overflow.guarded(body, self._result(version))
            self._votes |= overflow.votes
        return parameters, body, rewriter.names

    def _result(self, version: Pooled) -> t.Type:
        type_, home = version.function.symbol.type, version.pointed_into(version.function)
        return self._shop.pointer(type_, home) if home else type_

    def _helper(self, version: Pooled) -> tree.Function | None:
        """Its copy, unless the original serves or an equal copy stands in the file already."""
        shop, original = self._shop, version.function
        parameters, body, _ = self._rewritten(version)
        result = self._result(version)
        if (parameters, body, result) == (original.parameters, original.body, original.symbol.type):
            return None
        require_copyable(original)
        if original.is_kernel and any(
            s.type.qualifiers.space in ("local", "constant") for s in declared(original)
        ):
            message = "a kernel with local or constant variables is called as a helper"
            raise Obstacle(f"{message}; move its work into a plain function", original)
        used = {node.symbol for node in walk(body) if isinstance(node, tree.Name)}
        needs = tuple(variable for variable in self._passed_down if variable in used)
        parameters += tuple(tree.Parameter(variable) for variable in needs)
        symbol = _signature(original, original.name, result, parameters)
        unnamed = replace(original, symbol=symbol, parameters=parameters, body=body)
        if original.is_kernel:
            unnamed = replace(unnamed, symbol=replace(symbol, attributes=()), specifiers=())
        function, is_new = shop.support.helper(checked(unnamed), f"{original.name}_{shop.space}")
        shop.copies[version] = Copy(function, needs)
        self._effects.add(function)
        if shop.decision.checked and shop.status in needs:
            shop.failing.add(function.name)
        return function if is_new else None

    def _pool(self, stack: Stack, names: Names) -> tuple[Variable, Variable]:
        shop = self._shop
        # A driver aligns local memory for the type that the argument points to.
        unit: t.Type = t.UCHAR
        if shop.space == "local":
            words = stack.alignment // 8
            unit = t.Vector(t.ULONG, words) if words > 1 else t.unsigned(8 * stack.alignment)
        # Not `restrict`: LLVM 14 loses track of a pointer in a struct, and then drops stores.
        memory = t.Pointer(_in(shop.space, unit))
        name = names.fresh(shop.label("pool", stack))
        return Variable(name, memory), Variable(names.fresh(f"{name}_bytes"), t.ULONG)

    def _finding(self, stack: Stack, pool: Variable, size: Variable) -> tree.Stmt:
        shop = self._shop
        given = [expression("$v", v=variable) for variable in (pool, size)]
        given += [expression(str(stack.native.size))] if stack.interleaved else []
        find = shop.support.stack_of(shop.space, stack.interleaved)
        return declare(shop.stacks[stack], call(find, *given))

    def _status(self, size: Variable, needed: Variable, names: Names) -> list[tree.Stmt]:
        shop = self._shop
        own = Variable(names.fresh("outcome"), shop.support.status_type)
        vote = Variable(names.fresh("vote"), _in("local", t.INT))
        text = f"$T $own = {{$size, $needed, {'&$vote' if self._votes else 0}, false}};"
        return statements(
            _START_VOTE * self._votes + text + "$T *$status = &$own;",
            T=own.type, own=own, size=size, needed=needed, vote=vote, status=shop.status,
        )  # fmt: skip


def _in(space: str, type_: t.Type) -> t.Type:
    return type_.qualified(t.Qualifiers(space))


def _signature(
    model: tree.Function, name: str, result: t.Type, parameters: tuple[tree.Parameter, ...]
) -> Signature:
    return Signature(
        name, result, model.symbol.attributes, tuple(p.symbol.type for p in parameters)
    )
