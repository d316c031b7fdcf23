"""Moving accesses out of branches, so that they need no mask.

    if (a[i] > 9) out[i] = a[i];      becomes      uchar tested = a[i], stored;
    else out[i] = 0;                               if (tested > 9) stored = tested;
                                                   else stored = 0;
                                                   out[i] = stored;

Each work-item still touches the same elements, and stores to them in the same order.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import takewhile

from cltrans.analysis import variables
from cltrans.analysis.effects import Effect, Effects
from cltrans.analysis.jumps import body_of
from cltrans.analysis.repeated_reads import certain_reads, spelling
from cltrans.rewrite.chains import MOST_ARMS
from cltrans.rewrite.statements import carrying, map_statements
from cltrans.rewrite.templates import declare, expression, statement
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check import checked
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import N, find, map_children, update

_SHARED = "global", "local", "constant"


def with_accesses_outside(
    function: tree.Function, is_chosen: Callable[[tree.Expr], bool], effects: Effects, names: Names
) -> tree.Function:
    """For a `predicable` function, and those of its `if`s whose condition `is_chosen`.

    A store that ends every arm goes after the `if`. The arms reuse what the condition has read.
    """

    def changed(node: tree.Stmt, is_inside: bool) -> list[tree.Stmt]:
        if isinstance(node, tree.Switch):  # whose labels may lead into any arm
            return [node]
        before: list[tree.Stmt] = []
        after: list[tree.Stmt] = []
        model = node
        if isinstance(node, tree.If) and (is_inside := is_inside or is_chosen(node.condition)):
            node = _without_last_stores(node, before, after, effects, names)
            for read in filter(_is_plain, [*certain_reads(node.condition)]):
                node = _Reuse(read, effects, names).in_arms(node, before)
        node = map_statements(node, lambda each: changed(each, is_inside))
        return carrying(model, [*before, node, *after]) if before else [node]

    def with_else(node: tree.Stmt) -> tree.Stmt:
        """For what ends the function. `if (c) { a[i] = 0; return; }` makes the rest its `else`."""
        if isinstance(node, tree.If):
            return map_statements(node, lambda arm: [with_else(arm)])
        if not isinstance(node, tree.Block) or not node.statements:
            return node
        rest = [with_else(node.statements[-1])]
        for each in reversed(node.statements[:-1]):
            joined = _joined(each, rest, effects)
            rest = [joined] if joined and is_chosen(joined.condition) else [each, *rest]
        return update(node, statements=tuple(rest))

    joins = len([*find(function, tree.Return)]) <= MOST_ARMS  # each would nest a level deeper
    result = map_statements(function, lambda x: changed(with_else(x) if joins else x, False))
    return function if result is function else checked(result)


def _is_plain(access: tree.Expr) -> bool:
    """Whether it is in shared memory, and no private pointer or volatile has a part in it."""
    types = [each.type for each in find(access, tree.Expr)]
    return (
        isinstance(access.type, t.Scalar | t.Vector)
        and access.type.qualifiers.space in _SHARED
        and all(each.space in _SHARED for each in types if isinstance(each, t.Pointer))
        and not any(each.qualifiers.volatile for each in types)
    )


def _without_last_stores(
    node: tree.If, before: list[tree.Stmt], after: list[tree.Stmt], effects: Effects, names: Names
) -> tree.If:
    """The stores go to `after`, and the variables that carry their values to `before`."""
    if not (targets := _shared_targets(node, effects)):
        return node
    carriers = [Variable(names.fresh("stored"), each.type.plain) for each in targets]
    before += map(declare, carriers)
    after += (statement("$x = $v;", x=x, v=v) for x, v in zip(targets, carriers, strict=True))
    return _ending_in(node, carriers)


def _shared_targets(node: tree.If, effects: Effects) -> list[tree.Expr]:
    """Of the stores that end every way through it."""
    runs = [_last_stores(each, effects) for each in _endings(node)]
    alike = takewhile(lambda x: len({*map(spelling, x)}) == 1, zip(*runs, strict=False))
    targets = [each[0] for each in alike][::-1]
    return [] if targets and _may_need_its_names(targets, node) else targets


def _joined(node: tree.Stmt, rest: list[tree.Stmt], effects: Effects) -> tree.If | None:
    """An early return and the rest of the function as one `if`, if both end in the same store."""
    if not isinstance(node, tree.If) or node.otherwise or not body_of(node.then):
        return None
    *first, last = body_of(node.then)
    if not isinstance(last, tree.Return) or last.value:
        return None
    joined = update(node, then=tree.Block(tuple(first)), otherwise=tree.Block(tuple(rest)))
    waits = Effect.COLLECTIVE in effects.of(joined)
    return joined if _shared_targets(joined, effects) and not waits else None


def _may_need_its_names(targets: list[tree.Expr], node: tree.If) -> bool:
    inner = set(variables.declared(node))
    has_types = any(x.definition or "typedef" in x.specifiers for x in find(node, tree.Declaration))
    return has_types or any(variables.used(each) & inner for each in targets)


def _endings(node: tree.Stmt | None) -> list[Sequence[tree.Stmt]]:
    """The last statements of each way through it."""
    if isinstance(node, tree.If):
        return _endings(node.then) + _endings(node.otherwise)
    statements = body_of(node)
    is_nested = statements and isinstance(statements[-1], tree.If | tree.Block)
    return _endings(statements[-1]) if is_nested else [statements]


def _last_stores(statements: Sequence[tree.Stmt], effects: Effects) -> list[tree.Expr]:
    """Their targets, from the end. None of them can change the value of a later one."""
    targets = []
    for node in reversed(statements):
        write = node.expr if isinstance(node, tree.ExprStmt) else None
        if not (isinstance(write, tree.Assign) and write.op == "=" and _is_plain(write.target)):
            break
        targets.append(write.target)
        if Effect.READS in effects.of(write.value):
            break
    return targets


def _ending_in(node: N, carriers: list[Variable]) -> N:
    """With these variables in the place of the last stores' targets."""
    if isinstance(node, tree.If):
        then, otherwise = [_ending_in(x, carriers) for x in (node.then, node.otherwise) if x]
        return update(node, then=then, otherwise=otherwise)
    if isinstance(node, tree.Block):
        is_flat = isinstance(node.statements[-1], tree.ExprStmt)
        shares = [[each] for each in carriers] if is_flat else [carriers]
        ends = zip(node.statements[-len(shares) :], shares, strict=True)
        last = [_ending_in(each, share) for each, share in ends]
        return update(node, statements=(*node.statements[: -len(shares)], *last))
    assert isinstance(node, tree.ExprStmt) and isinstance(node.expr, tree.Assign)
    return update(node, expr=expression("$x = $v", x=carriers[0], v=node.expr.value))


class _Reuse:
    """Puts a variable in the place of one read, for as long as nothing may have changed that."""

    def __init__(self, read: tree.Expr, effects: Effects, names: Names) -> None:
        self._read, self._effects, self._names = read, effects, names
        self._spelling, self._inputs = spelling(read), variables.used(read)
        self._holder: Variable | None = None

    def in_arms(self, node: tree.If, before: list[tree.Stmt]) -> tree.If:
        """If an arm repeats the read, the variable's declaration goes to `before`."""
        node = map_statements(node, lambda arm: [self._in_statement(arm)])
        if not self._holder:
            return node
        before.append(declare(self._holder, self._read))
        return update(node, condition=self._replaced(node.condition))

    def _may_change(self, node: tree.Stmt) -> bool:
        is_writing = Effect.WRITES in self._effects.of(node)
        return is_writing or bool(variables.assigned(node) & self._inputs)

    def _in_statement(self, node: tree.Stmt) -> tree.Stmt:
        if not self._may_change(node):
            return map_children(node, self._replaced)
        match node:
            case tree.Block(statements=statements):
                reach = 1 + next(n for n, each in enumerate(statements) if self._may_change(each))
                first = [self._in_statement(each) for each in statements[:reach]]
                return update(node, statements=(*first, *statements[reach:]))
            case tree.If():
                arms = map_statements(node, lambda arm: [self._in_statement(arm)])
                return update(arms, condition=self._replaced(node.condition))
            case tree.ExprStmt(expr=tree.Assign() as write):
                return update(node, expr=update(write, value=self._replaced(write.value)))
        return node

    def _replaced(self, node: tree.Node) -> tree.Node:
        if isinstance(node, tree.AddressOf | tree.SizeOf):
            return node
        if type(node) is not type(self._read) or spelling(node) != self._spelling:
            return map_children(node, self._replaced)
        self._holder = self._holder or Variable(self._names.fresh("tested"), self._read.type.plain)
        return replace(expression("$v", v=self._holder), origin=node.origin)
