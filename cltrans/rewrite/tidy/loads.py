"""Loading once what neighbouring statements would load again, with no store between them.

s0 += a[i] * x;      becomes      float a_0 = a[i];
s1 += a[i] * y;                   s0 += a_0 * x;
                                  s1 += a_0 * y;
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import cast

from cltrans.analysis import variables
from cltrans.analysis.effects import Effect
from cltrans.rewrite.statements import as_one, carrying
from cltrans.rewrite.templates import declare, expression
from cltrans.rewrite.tidy.facts import Facts
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.names import Names
from cltrans.syntax.printer.statements import TreePrinter
from cltrans.syntax.symbols import Symbol, Variable
from cltrans.syntax.tokens import Origin
from cltrans.syntax.visit import N, as_written, children, find, map_children, update

_PLACES = tree.Index | tree.Dereference | tree.Member
_Keys = dict[tree.Expr, Hashable]  # two loads have equal keys where they give the same value


def with_shared_loads(
    function: tree.Function, facts: Facts, names: Callable[[], Names]
) -> tree.Function:
    return map_children(function, _Sharer(function, facts, names).shared)


class _Sharer:
    def __init__(self, function: tree.Function, facts: Facts, names: Callable[[], Names]) -> None:
        self._function, self._facts, self._module_names = function, facts, names
        self._numbers: Counter[str] = Counter()

    @cached_property
    def _escaping(self) -> set[Variable]:
        return variables.escaping(self._function)

    def shared(self, node: tree.Node) -> tree.Node:
        if not isinstance(node, tree.Stmt) or not self._facts.is_new(node):
            return node
        if isinstance(node, tree.Block):
            return update(node, statements=tuple(self._sequence(node.statements)))

        def body(child: tree.Node) -> tree.Node:
            if not isinstance(child, tree.Stmt) or child is getattr(node, "start", None):
                return child
            return as_one(self._sequence([child]))

        return map_children(node, body)

    def _sequence(self, statements: Sequence[tree.Stmt]) -> list[tree.Stmt]:
        held: dict[Hashable, Variable] = {}
        numbers, result = self._numbers.copy(), list[tree.Stmt]()
        for each, repeats in zip(statements, self._repeats(statements), strict=True):
            result += self._holding(each, repeats, held) if repeats else [each]
        result = [cast(tree.Stmt, self.shared(each)) for each in result]
        self._numbers = numbers  # the names are free again after the block
        return result

    def _repeats(self, statements: Sequence[tree.Stmt]) -> list[_Keys]:
        """For each statement, the loads that are worth a variable."""
        versions: Counter[Symbol] = Counter()
        stores = 0
        keys: list[_Keys] = []
        origins: dict[Hashable, list[Origin | None]] = defaultdict(list)

        def note(expr: tree.Expr) -> tree.Expr:
            if self._is_load(expr):
                named = tuple((n.symbol, versions[n.symbol]) for n in find(expr, tree.Name))
                key = keys[-1][expr] = stores, TreePrinter().expression(expr, ""), named
                origins[key].append(expr.origin)
                if len(origins[key]) > 1:
                    return expr
            return _map_reads(expr, note)

        for each in statements:
            keys.append({})
            if not (self._facts.is_new(each) and self._is_simple(each)):
                stores += 1
                continue
            _map_reads(each, note)
            assigned = variables.assigned(each)
            versions.update(assigned)
            is_store = Effect.WRITES in self._facts.effects.of(each)
            stores += is_store or bool(assigned and assigned & self._escaping)
        # What the user wrote twice stays so.
        repeated = {key for key, own in origins.items() if len(own) > max(len({*own} - {None}), 1)}
        return [{load: key for load, key in own.items() if key in repeated} for own in keys]

    def _is_simple(self, node: tree.Stmt) -> bool:
        """Whether it has at most one effect, which comes after all that it reads."""
        match node:
            case tree.Declaration(declarators=(only,), specifiers=(), definition=None):
                is_private = only.symbol.type.qualifiers.space in (None, "private")
                is_plain = is_private and only.symbol not in variables.used(only)
                return is_plain and self._facts.is_pure(only)
            case tree.ExprStmt(expr=tree.Assign() | tree.Increment() | tree.Call() as effect):
                return all(map(self._facts.is_pure, children(effect)))
        return False

    def _is_load(self, expr: tree.Expr) -> bool:
        if not isinstance(expr.type, t.Scalar | t.Vector) or expr.type == t.HALF:
            return False
        if isinstance(expr, tree.Call):
            return Effect.READS in self._facts.effects.of(update(expr, arguments=()))
        if not isinstance(expr, _PLACES):
            return False
        if variable := variables.root_variable(expr):
            return variable.type.qualifiers.space == "local"
        while outer := variables.container(expr):
            expr = outer
        return isinstance(expr, _PLACES)

    def _holding(
        self, node: tree.Stmt, repeats: _Keys, held: dict[Hashable, Variable]
    ) -> list[tree.Stmt]:
        """The statement, after declarations of the values that it is the first to need."""
        first: list[tree.Stmt] = []

        def value(expr: tree.Expr) -> tree.Expr:
            key = repeats.get(expr)
            if key not in held:
                expr = _map_reads(expr, value)
                if key is None:
                    return expr
                held[key] = Variable(self._name_for(expr), expr.type.plain)
                first.append(declare(held[key], expr))
            return expression("$v", v=held[key])

        last = _map_reads(node, value)
        return carrying(node, [*first, replace(last, comment="")])

    def _name_for(self, load: tree.Expr) -> str:
        """After the array: `a_0`, `a_1`."""
        arrays = (n for n in find(load, tree.Name) if isinstance(n.type, t.Pointer | t.Array))
        stem = next((each.symbol.name for each in arrays), "value")
        while True:
            name = f"{stem}_{self._numbers[stem]}"
            self._numbers[stem] += 1
            if self._module_names().is_free(name):
                return name


def _map_reads(node: N, change: Callable[[tree.Expr], tree.Expr]) -> N:
    """Change the operands whose values are always read."""
    match node:
        case tree.SizeOf() | tree.CompoundLiteral():
            return node
        case tree.Index() | tree.Member():
            return _map_address(node, change)
        case tree.AddressOf() | tree.Increment():
            return map_children(node, lambda place: _map_address(place, change))
        case tree.Assign(target=target, value=value):
            return update(node, value=change(value), target=_map_address(target, change))
        case tree.Conditional():
            return update(node, condition=change(node.condition))
        case tree.Binary(op="&&" | "||"):
            return update(node, left=change(node.left))
        case tree.ExprStmt() | tree.Declaration():
            return map_children(node, lambda part: _map_reads(part, change))
    return map_children(node, change)


def _map_address(place: N, change: Callable[[tree.Expr], tree.Expr]) -> N:
    """Change the values that say where an object is. What holds the object is not read."""
    outer = variables.container(cast(tree.Expr, place))

    def operand(child: tree.Expr) -> tree.Expr:
        is_holder = as_written(child) is outer and isinstance(outer, _PLACES)
        if is_holder and isinstance(child, tree.Convert):
            return map_children(child, operand)
        return _map_address(child, change) if is_holder else change(child)

    return map_children(place, operand)
