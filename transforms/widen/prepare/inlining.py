"""Writing a helper into its caller, where a widened copy could not take or give its values.

That is the case for vectors, structs and pointers to the caller's variables. A helper with a
barrier is written in too, since all the lanes must pass it together.
"""

from collections.abc import Sequence
from dataclasses import replace

from cltrans.analysis import variables
from cltrans.analysis.effects import Effect, Effects
from cltrans.analysis.jumps import body_of, exits
from cltrans.rewrite.templates import declare, expression, statement
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check import checked
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Symbol, Variable
from cltrans.syntax.visit import as_written, copied, find, map_children, rewrite, walk, written_type

_MOST_NODES = 8000  # written into one function
_MOST_DEPTH = 16  # helpers written into one another, whose branches then nest


class Inliner:
    def __init__(
        self, caller: tree.Function, effects: Effects, names: Names, modes: dict[object, int]
    ) -> None:
        self.escaping = variables.escaping(caller)
        self._caller, self._effects, self._names, self._modes = caller, effects, names, modes
        self._room = 0 if any(find(caller, tree.Pragma)) else _MOST_NODES
        self.depth = 0
        self._wanted: dict[tree.Call, bool] = {}

    def wants(self, expr: tree.Node) -> bool:
        if not isinstance(expr, tree.Call) or not (helper := self._effects.definition(expr)):
            return False
        if expr not in self._wanted:
            is_wanted = self.depth < _MOST_DEPTH and self._is_worth(expr, helper)
            is_wanted = is_wanted and self._is_possible(helper)
            size = sum(1 for _ in walk(helper)) if is_wanted else 0
            self._wanted[expr] = is_wanted and size <= self._room
            self._room -= size * self._wanted[expr]
        return self._wanted[expr]

    def _is_worth(self, call: tree.Call, helper: tree.Function) -> bool:
        types = [call.type, *(argument.type for argument in call.arguments)]
        return (
            any(isinstance(each, t.Vector | t.Record) for each in types)
            or any(isinstance(each, t.Pointer) and each.space == "private" for each in types)
            or bool(self._effects.of(helper) & Effect.COLLECTIVE)
        )

    def _is_possible(self, helper: tree.Function) -> bool:
        if self._modes.get(helper.origin) != self._modes.get(self._caller.origin):
            return False
        for node in walk(helper):
            if isinstance(node, tree.Goto | tree.Label | tree.Pragma):
                return False
            if isinstance(node, tree.Definition) or t.open_bounds(written_type(node) or t.VOID):
                return False
            if isinstance(node, tree.Declarator) and not isinstance(node.symbol, Variable):
                return False
            if isinstance(node, tree.Loop | tree.Switch) and any(find(node, tree.Return)):
                return False
        return True

    def expansion(self, call: tree.Call) -> tuple[list[tree.Stmt], tree.Expr | None]:
        """The statements and the result, for a call whose arguments are free of effects."""
        helper = self._effects.definition(call)
        assert helper and helper.body
        changing = variables.assigned(helper) | variables.escaping(helper)
        symbols: dict[Symbol, Symbol] = {}
        values: dict[Symbol, tree.Expr] = {}
        first: list[tree.Stmt] = []
        for parameter, argument in zip(helper.parameters, call.arguments, strict=True):
            if parameter.symbol not in changing and self._is_steady(argument, parameter.symbol):
                values[parameter.symbol] = as_written(argument)
            else:
                own = replace(parameter.symbol, name=self._names.fresh(parameter.symbol.name))
                symbols[parameter.symbol] = own
                first.append(declare(own, argument))
        for each in variables.declared(helper.body):
            symbols[each] = replace(each, name=self._names.fresh(each.name))
        body = checked(
            rewrite(copied(helper.body, symbols), lambda node: _substituted(node, values))
        )
        self.escaping |= variables.escaping(body)
        statements, last = list(body.statements), body.statements[-1:]
        returns = list(find(body, tree.Return))
        result = None
        if call.type != t.VOID:
            result = Variable(self._names.fresh(f"{helper.name}_result"), call.type.plain)
        if result and len(returns) == 1 and last == (returns[0],):
            statements[-1] = declare(result, returns[0].value)
        else:
            first += [declare(result)] if result else []
            statements = _without_returns(statements, result)
        statements = [*first, *statements]
        if statements:
            statements[0] = replace(statements[0], comment=f"{helper.name}, written out.")
        return statements, expression("$r", r=result) if result else None

    def _is_steady(self, argument: tree.Expr, parameter: Variable) -> bool:
        """Whether the argument may stand for the parameter throughout the helper."""
        written = as_written(argument)
        if isinstance(parameter.type, t.Handle):
            return True
        if isinstance(written, tree.AddressOf) and written is argument:
            place = written.operand
            while isinstance(place, tree.Member) and not place.arrow:
                place = place.base
            return isinstance(place, tree.Name)
        if isinstance(written, tree.Name) and isinstance(written.type, t.Array):
            return (
                isinstance(parameter.type, t.Pointer)
                and parameter.type.target == written.type.element
            )
        is_own = isinstance(written, tree.Name) and not self._effects.of(written)
        is_fixed = is_own and isinstance(written, tree.Name) and written.symbol not in self.escaping
        return written is argument and (is_fixed or isinstance(written, tree.Literal))


def _substituted(node: tree.Node, values: dict[Symbol, tree.Expr]) -> tree.Node:
    """With the arguments in place, and with `x` for `*&x`, so that `x` no longer escapes."""
    if isinstance(node, tree.Name) and node.symbol in values:
        return copied(values[node.symbol], {})
    if isinstance(node, tree.SizeOf) and node.operand:
        return tree.SizeOf(node.op, node.subject.plain, type=node.type)
    match node:
        case (
            tree.Dereference(pointer=pointer)
            | tree.Index(base=pointer, index=tree.Literal(value=0))
        ):
            address = as_written(pointer)
            return address.operand if isinstance(address, tree.AddressOf) else node
        case tree.Member(arrow=True) if isinstance(
            address := as_written(node.base), tree.AddressOf
        ):
            return replace(node, base=address.operand, arrow=False)
    return node


def _without_returns(statements: Sequence[tree.Stmt], result: Variable | None) -> list[tree.Stmt]:
    if (nested := _as_branches(statements, result)) is not None:
        return nested

    def leave(node: tree.Node) -> tree.Node:
        if isinstance(node, tree.Return):
            return tree.Block((*_giving(node, result), tree.Break()))
        return map_children(node, leave) if isinstance(node, tree.Stmt) else node

    return [
        statement("do $body; while (0);", body=map_children(tree.Block(tuple(statements)), leave))
    ]


def _as_branches(
    statements: Sequence[tree.Stmt], result: Variable | None
) -> list[tree.Stmt] | None:
    """What follows `if (...) return` becomes its `else`. None where that is not enough."""
    at = next((n for n, each in enumerate(statements) if exits(each)), None)
    if at is None:
        return list(statements)
    before, node, rest = statements[:at], statements[at], statements[at + 1 :]
    if isinstance(node, tree.Return):
        return [*before, *_giving(node, result)]
    if isinstance(node, tree.Block) and not rest:
        inner = _as_branches(node.statements, result)
        return None if inner is None else [*before, tree.Block(tuple(inner))]
    if not isinstance(node, tree.If):
        return None
    sides = [list(body_of(node.then)), list(body_of(node.otherwise))]
    going_on = [side for side in sides if not (side and isinstance(side[-1], tree.Return))]
    if rest and len(going_on) > 1:
        return None
    for side in going_on:
        side += rest
    then, otherwise = (_as_branches(side, result) for side in sides)
    if then is None or otherwise is None:
        return None
    other = tree.Block(tuple(otherwise)) if otherwise else None
    return [*before, replace(node, then=tree.Block(tuple(then)), otherwise=other)]


def _giving(jump: tree.Return, result: Variable | None) -> list[tree.Stmt]:
    if jump.value and result:
        return [replace(statement("$r = $v;", r=result, v=jump.value), origin=jump.origin)]
    return [tree.ExprStmt(jump.value)] if jump.value else []
