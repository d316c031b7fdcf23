"""An array's initialiser, as statements that run each time the declaration is reached."""

from dataclasses import replace

from cltrans import toolkit as tk
from cltrans.toolkit import Variable, expression, statement, tree
from cltrans.toolkit import types as t

from ..homes import Home
from .expressions import Expressions
from .state import EntryState

_FEW_VALUES = 16  # are assigned one by one; more are copied from a table
_Path = tuple[tuple[t.Type, int], ...]


class Initializers:
    def __init__(self, state: EntryState, expressions: Expressions, names: tk.Names) -> None:
        self._state, self._expressions, self._names = state, expressions, names
        self._constants = state.analyses.constants

    def filling(self, declarator: tree.Declarator, home: Home) -> list[tree.Stmt]:
        array, value = declarator.symbol, declarator.initializer
        if value is None:
            return []
        # Lengths from `const` variables are needed to tell where each value goes.
        type_ = self._settled(array.type)
        value = tk.initializers.initialized(value, type_)
        pointer = self._expressions.symbols[array]
        element = "$p[$k * $L]" if home.interleaved else "$p[$k]"
        holes = {"p": pointer, **({"L": self._state.support.lanes} if home.interleaved else {})}
        count, kind = self._constants.count(type_) or 0, t.innermost(type_)

        def at(index: tree.Expr | Variable | int) -> tree.Expr:
            return expression("$p[0]" if index == 0 else element, k=index, **holes)

        k = Variable(self._names.fresh("k"), t.INT)
        loop = "for (int $k = 0; $k < $n; $k++) $body;"
        placed = (
            tk.initializers.placements(value) if isinstance(value, tree.InitList) else {(): value}
        )
        is_text = any(
            isinstance(each, tree.Literal) and each.value is None for each in placed.values()
        )
        if is_text or (len(placed) > _FEW_VALUES and 4 * len(placed) > count):
            constant = type_.qualified(t.Qualifiers(const=True))
            table = Variable(self._names.fresh(f"{array.name}_start"), constant)
            flat = "$t" if len(t.dimensions(type_)) == 1 else "(($T)$t)"
            source = expression(f"{flat}[$k]", t=table, k=k, T=t.Pointer(t.innermost(constant)))
            copy = statement("$a = $b;", a=at(k), b=source)
            return [
                tk.declare(table, self._expressions.of(value)),
                statement(loop, k=k, n=count, body=copy),
            ]
        rank = len(t.dimensions(type_))
        is_whole = len({path for path in placed if len(path) == rank}) == count
        found = [] if is_whole else [statement(loop, k=k, n=count, body=self._zeroing(at(k), kind))]
        for path, each in placed.items():
            if is_whole or not _is_zero(each):
                target = _part(at(self._offset(path[:rank])), path[rank:])
                found.append(statement("$a = $b;", a=target, b=self._value(each, target.type)))
        return found

    def _settled(self, type_: t.Type) -> t.Type:
        if not isinstance(type_, t.Array):
            return type_
        return t.Array(self._settled(type_.element), self._constants.length(type_))

    def _offset(self, path: _Path) -> int:
        steps = ((getattr(array, "element", t.VOID), position) for array, position in path)
        return sum(position * (self._constants.count(row) or 0) for row, position in steps)

    def _value(self, value: tree.Expr, type_: t.Type) -> tree.Expr:
        value = self._expressions.of(value)
        if not isinstance(value, tree.InitList):
            return value
        return tk.typed(tree.CompoundLiteral(value, type=replace(type_.plain, alias=None)))

    def _zeroing(self, element: tree.Expr, kind: t.Type) -> tree.Stmt:
        if not isinstance(kind, t.Record):
            return statement("$e = 0;", e=element)
        # Byte by byte, since a union's first member may not cover it.
        byte = t.Pointer(t.UCHAR.qualified(t.Qualifiers(self._state.space)))
        text = "for (int $b = 0; $b < (int)sizeof($e); $b++) (($T)&$e)[$b] = 0;"
        return statement(text, b=Variable(self._names.fresh("byte"), t.INT), e=element, T=byte)


def _part(whole: tree.Expr, path: _Path) -> tree.Expr:
    for aggregate, position in path:
        if not isinstance(aggregate, t.Record):
            whole = expression("$a[$n]", a=whole, n=position)
        elif name := (aggregate.layout.fields or [])[position][0]:
            whole = tk.typed(tree.Member(whole, name))
    return whole


def _is_zero(value: tree.Expr) -> bool:
    value = tk.as_written(value)
    if isinstance(value, tree.InitList | tree.VectorLiteral):
        return all(
            isinstance(part, tree.Expr) and _is_zero(part) for part in tk.visit.children(value)
        )
    return isinstance(value, tree.Literal) and value.value == 0
