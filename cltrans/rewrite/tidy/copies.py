"""Dropping a pass's own variables that only hand a value on.

int copy = n; ... copy ...          becomes      ... n ...
float t = a * b; float x = t;       becomes      float x = a * b;
"""

from collections import Counter
from dataclasses import replace

from cltrans.analysis import variables
from cltrans.analysis.effects import Effect
from cltrans.rewrite.statements import without_statements
from cltrans.rewrite.tidy.facts import Facts, is_volatile
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.printer.declarators import type_name
from cltrans.syntax.symbols import Symbol
from cltrans.syntax.visit import as_written, find, rewrite, walk_with_bounds


def without_copies(function: tree.Function, facts: Facts) -> tree.Function:
    blocks = list(find(function, tree.Block))
    if not any(_temporary(each) for block in blocks for each in block.statements):
        return function
    return _Copies(function, facts).removed(blocks)


class _Copies:
    def __init__(self, function: tree.Function, facts: Facts) -> None:
        self._function, self._facts = function, facts
        own = variables.declared(function)
        mentions = [n.symbol for n in walk_with_bounds(function) if isinstance(n, tree.Name)]
        self._uses = Counter(mentions)
        spellings = Counter(each.name for each in {*own, *mentions})
        self._unhidden = {each for each in {*own, *mentions} if spellings[each.name] == 1}
        changing = variables.assigned(function) | variables.escaping(function)
        self._steady = {each for each in own if each not in changing and _is_plain(each)}
        # Lengths are no children, so `rewrite` would leave their names behind.
        self._steady -= {*(self._uses - Counter(n.symbol for n in find(function, tree.Name)))}
        # Compilers fold a product of `const` variables, and so do not fuse it with a sum.
        self._constants = {v for v in variables.declared(function.body or function) if _is_const(v)}

    def removed(self, blocks: list[tree.Block]) -> tree.Function:
        values: dict[Symbol, tree.Expr] = {}
        gone: set[tree.Stmt] = set()
        declarations = Counter(each.symbol for each in find(self._function, tree.Declarator))

        def substituted(node: tree.Node) -> tree.Node:
            value = values.get(node.symbol) if isinstance(node, tree.Name) else None
            return replace(value) if value else node

        for block in blocks:
            taken_at = {_handed_on(each): at for at, each in enumerate(block.statements)}
            for at, each in enumerate(block.statements):
                only = _temporary(each)
                if not only or not only.initializer or declarations[only.symbol] > 1:
                    continue
                value = rewrite(as_written(only.initializer), substituted)
                if self._can_go(only.symbol, value, taken_at.get(only.symbol, at) - at):
                    values[only.symbol] = value
                    gone.add(each)
        if not values:
            return self._function
        return rewrite(without_statements(self._function, gone), substituted)

    def _can_go(self, symbol: Symbol, value: tree.Expr, distance: int) -> bool:
        """`distance` counts the statements to one that takes the variable as its whole value."""
        names = {each.symbol for each in find(value, tree.Name)}
        if symbol not in self._steady or not names <= self._unhidden or symbol in names:
            return False
        if type_name(value.type.plain) != type_name(symbol.type.plain):
            return False
        if isinstance(value, tree.Name) and value.symbol in self._steady - self._constants:
            return True
        if not distance or self._uses[symbol] != 1 or isinstance(value, tree.InitList):
            return False
        is_fixed = names <= self._steady and not self._facts.effects.of(value) & ~Effect.WORK_ITEM
        return distance == 1 or (is_fixed and not any(find(value, tree.Call)))


def _temporary(node: tree.Stmt) -> tree.Declarator | None:
    """The variable that it declares, if a pass made that up."""
    match node:
        case tree.Declaration(declarators=(only,), specifiers=(), definition=None):
            return only if only.initializer and not only.origin else None
    return None


def _handed_on(node: tree.Stmt) -> Symbol | None:
    """The variable that is the whole value of a declaration, an assignment or a `return`."""
    match node:
        case (
            tree.Declaration(declarators=(tree.Declarator(initializer=tree.Expr() as value),))
            | tree.ExprStmt(expr=tree.Assign(op="=", target=tree.Name(), value=value))
            | tree.Return(value=tree.Expr() as value)
        ):
            name = as_written(value)
            is_constant = any(map(_is_const, variables.declared(node)))
            return name.symbol if isinstance(name, tree.Name) and not is_constant else None
    return None


def _is_const(variable: Symbol) -> bool:
    return variable.type.qualifiers.const


def _is_plain(variable: Symbol) -> bool:
    type_, qualifiers = variable.type, variable.type.qualifiers
    is_private = qualifiers.space in (None, "private") and not variable.attributes
    is_value = isinstance(type_, t.Scalar | t.Vector | t.Pointer)
    return is_private and is_value and not qualifiers.restrict and not is_volatile(type_)
