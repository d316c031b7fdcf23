"""What evaluating a piece of code may do besides giving a value."""

from copy import copy
from enum import Flag, auto
from functools import cached_property

from cltrans.analysis.constants import Constants
from cltrans.analysis.variables import root_variable, written_object
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import Kind, builtin
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.symbols import Symbol
from cltrans.syntax.visit import children


class Effect(Flag):
    """What running some code may do. Several combine with `|`."""

    NONE = 0
    ASSIGNS = auto()  # a variable of the function itself
    READS = auto()  # through a pointer or a subscript, which may be out of range
    WRITES = auto()  # anything that outlives the function
    DIVIDES = auto()  # integers, by what may be 0 or -1
    LOOPS = auto()
    ATOMIC = auto()
    COLLECTIVE = auto()  # waits for the rest of its group
    WORK_ITEM = auto()  # asks what may differ between neighbours in dimension 0

    # What must not happen on behalf of a work-item that would not have got there.
    UNSAFE = READS | WRITES | DIVIDES | LOOPS


_ANYTHING = ~Effect.ASSIGNS
_BY_KIND = {
    Kind.READS: Effect.READS,
    Kind.WRITES: Effect.READS | Effect.WRITES,
    Kind.FENCE: Effect.WRITES,
    Kind.ATOMIC: Effect.READS | Effect.WRITES | Effect.ATOMIC,
    Kind.COLLECTIVE: Effect.READS | Effect.WRITES | Effect.COLLECTIVE,
}


class Effects:
    """Works on any node, also on generated ones whose callees were made known with `add`."""

    def __init__(self, module: tree.Module) -> None:
        self.module, self._functions = module, dict(module.functions)
        declarations = [item for item in module.items if isinstance(item, tree.Declaration)]
        self._file_scope = {d.symbol for item in declarations for d in item.declarators}
        self._known: dict[tree.Node, Effect] = {}

    def fork(self) -> "Effects":
        """For generated functions that others must not see."""
        other = copy(self)
        other._functions, other._known = dict(self._functions), {}
        return other

    def add(self, function: tree.Function) -> None:
        self._functions[function.name] = function

    def definition(self, call: tree.Call) -> tree.Function | None:
        return self._functions.get(call.name) if call.callee else None

    def is_safe(self, node: tree.Node) -> bool:
        """Whether it may be evaluated needlessly, with any values."""
        return not self.of(node) & Effect.UNSAFE

    def of(self, node: tree.Node) -> Effect:
        found = self._known.get(node)
        if found is None:
            found = self._own(node)
            for child in [] if isinstance(node, tree.SizeOf) else children(node):
                found |= self.of(child)
            self._known[node] = found
        return found

    def _is_shared(self, variable: Symbol) -> bool:
        return variable in self._file_scope or variable.type.qualifiers.space == "local"

    @cached_property
    def _constants(self) -> Constants:
        return Constants(self.module)

    def _is_constant(self, node: tree.Node) -> bool:
        """Such a division must stay an expression, since a `case` or a length may rest on it."""
        return isinstance(node, tree.Binary) and self._constants.value(node) is not None

    def _own(self, node: tree.Node) -> Effect:
        found = Effect.DIVIDES if may_trap(node) and not self._is_constant(node) else Effect.NONE
        if target := written_object(node):
            variable = root_variable(target)
            is_own = variable is not None and not self._is_shared(variable)
            return found | (Effect.ASSIGNS if is_own else Effect.WRITES)
        match node:
            case tree.Index() | tree.Dereference() | tree.Member(arrow=True):
                return Effect.READS
            case tree.Name(symbol=symbol) if self._is_shared(symbol):
                fixed = symbol.type.qualifiers.const or symbol.type.qualifiers.space == "constant"
                fixed |= isinstance(symbol.type, t.Array)
                return Effect.NONE if fixed else Effect.READS
            case tree.Loop() | tree.Goto():
                return Effect.LOOPS
            case tree.Opaque():
                return _ANYTHING
            case tree.Call():
                return self._call(node)
        return found

    def _call(self, call: tree.Call) -> Effect:
        if definition := self.definition(call):
            return self.of(definition) & ~Effect.ASSIGNS
        function = None if call.callee else builtin(call.name)
        if function is None or isinstance(call.type, t.Unknown):
            return _ANYTHING
        if function.kind is Kind.WORK_ITEM:
            is_shared = call.name == "get_work_dim" or dimension(call) not in (0, None)
            return Effect.NONE if is_shared else Effect.WORK_ITEM
        return _BY_KIND.get(function.kind, Effect.NONE)


def dimension(call: tree.Call) -> int | None:
    """The dimension that a work-item function is asked about, if it is a constant."""
    return integer_value(call.arguments[0]) if call.arguments else None


def may_trap(node: tree.Node) -> bool:
    """Whether the node is an integer division whose divisor is not known to be harmless."""
    if not isinstance(node, tree.Binary | tree.Assign) or node.op[0] not in "/%":
        return False
    divisor = divisor_of(node)
    return t.is_integer(t.element_of(divisor.type)) and integer_value(divisor) in (None, 0, -1)


def divisor_of(division: tree.Node) -> tree.Expr:
    """Of a `/` or `%`, with an assignment or without."""
    assert isinstance(division, tree.Binary | tree.Assign)
    return division.right if isinstance(division, tree.Binary) else division.value
