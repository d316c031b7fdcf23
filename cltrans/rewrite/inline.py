"""Writing a helper's body in the place of a call. `normalised` decides where it goes.

With `float square(float v) { return v * v; }`, the call `square(a[i])` gives the statements

    float v_2 = a[i];
    float square_result = v_2 * v_2;

and the result `square_result`.
"""

from collections.abc import Callable
from dataclasses import replace

from cltrans.analysis import variables
from cltrans.analysis.effects import Effects
from cltrans.rewrite.hints import without_stale_hints
from cltrans.rewrite.placement import float_modes
from cltrans.rewrite.returns import without_returns
from cltrans.rewrite.templates import declare, expression
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check import checked
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Symbol, Variable
from cltrans.syntax.visit import as_written, copied, find, rewrite, walk, written_type

_MOST_NODES = 8000  # written into one function
_MOST_DEPTH = 16  # helpers written into one another, whose branches then nest
_OUTERMOST = ("local", "constant")


CallFilter = Callable[[tree.Call, tree.Function], bool]  # given a call, and the helper it calls


class Inliner:
    """For the calls in one function. `wanted` chooses among those that can be written in."""

    def __init__(
        self, caller: tree.Function, effects: Effects, names: Names, wanted: CallFilter
    ) -> None:
        self.escaping = variables.escaping(caller)
        self.depth = 0
        self._caller, self._effects, self._names, self._is_wanted = caller, effects, names, wanted
        self._room = 0 if any(find(caller, tree.Pragma)) else _MOST_NODES
        self._decided: dict[tree.Call, bool] = {}

    def wants(self, expr: tree.Node) -> bool:
        if not isinstance(expr, tree.Call) or not (helper := self._effects.definition(expr)):
            return False
        if expr not in self._decided:
            is_wanted = self.depth < _MOST_DEPTH and self._is_wanted(expr, helper)
            is_wanted = is_wanted and self._is_possible(helper)
            size = sum(1 for _ in walk(helper)) if is_wanted else 0
            self._decided[expr] = is_wanted and size <= self._room
            self._room -= size * self._decided[expr]
        return self._decided[expr]

    def _is_possible(self, helper: tree.Function) -> bool:
        modes = float_modes(self._effects.module)
        is_alike = modes.get(helper.origin) == modes.get(self._caller.origin)
        return is_alike and all(can_move(node) for node in walk(helper))

    def expansion(self, call: tree.Call) -> tuple[list[tree.Stmt], tree.Expr | None]:
        """The statements and the result, for a call whose arguments are free of effects."""
        helper = self._effects.definition(call)
        assert helper and helper.body
        changing = variables.assigned(helper) | variables.escaping(helper)
        factors = _float_factors(helper)
        symbols: dict[Symbol, Symbol] = {}
        values: dict[Symbol, tree.Expr] = {}
        first: list[tree.Stmt] = []
        for parameter, argument in zip(helper.parameters, call.arguments, strict=True):
            # Compilers fold a product of constants, and then do not fuse it with a sum.
            may_fold = parameter.symbol in factors and _is_constant(argument)
            is_fixed = parameter.symbol not in changing and not may_fold
            if is_fixed and self._is_steady(argument, parameter.symbol):
                values[parameter.symbol] = as_written(argument)
            else:
                own = replace(parameter.symbol, name=self._names.fresh(parameter.symbol.name))
                own = own if own.type.qualifiers.volatile else replace(own, type=own.type.plain)
                symbols[parameter.symbol] = own
                first.append(declare(own, argument))
        for each in variables.declared(helper.body):
            symbols[each] = replace(each, name=self._names.fresh(each.name))
        changed = [*variables.declared(helper), *variables.declared(self._caller)]
        body = without_stale_hints(copied(helper.body, symbols), changed)
        body = checked(rewrite(body, lambda node: _substituted(node, values)))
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
            statements = without_returns(statements, self._names, result)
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
        is_own &= not written.type.qualifiers.volatile
        is_fixed = is_own and isinstance(written, tree.Name) and written.symbol not in self.escaping
        return written is argument and (is_fixed or isinstance(written, tree.Literal))


def _float_factors(helper: tree.Function) -> set[Symbol]:
    """The variables whose values, not as subscripts, go into a floating-point product."""
    found: set[Symbol] = set()
    seen: set[tree.Node] = set()
    for node in find(helper, tree.Binary):
        if node.op == "*" and t.is_float(t.element_of(node.type)) and node not in seen:
            parts = list(walk(node, lambda part: not isinstance(part, tree.Index)))
            found |= {each.symbol for each in parts if isinstance(each, tree.Name)}
            seen.update(parts)
    return found


def _is_constant(argument: tree.Expr) -> bool:
    if isinstance(argument, tree.Name):
        return argument.type.qualifiers.const or not isinstance(argument.symbol, Variable)
    return isinstance(argument, tree.Literal)


def can_move(node: tree.Node) -> bool:
    """Whether it would mean the same in another function, and in an inner block."""
    if isinstance(node, tree.Goto | tree.Label | tree.Pragma | tree.Definition | tree.Opaque):
        return False
    if isinstance(node, tree.Declaration):
        return not {"typedef", "static", "extern"} & set(node.specifiers)
    if isinstance(node, tree.Declarator) and node.symbol.type.qualifiers.space in _OUTERMOST:
        return False
    return not t.open_bounds(written_type(node) or t.VOID)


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
