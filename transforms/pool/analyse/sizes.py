"""The stack that a function needs: its own arrays, and its hungriest call while they live."""

from collections.abc import Sequence
from functools import reduce

from cltrans.analysis.jumps import body_of
from cltrans.plan.formula import Value, fold, rounded_up
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.symbols import Symbol
from cltrans.syntax.visit import children, walk, written_type

from ..homes import Pooled, pooled_arrays
from ..stacks import Stack, Stacks
from .amounts import Amount
from .elements import Elements
from .launch_values import Arguments, Host, Values, passed_by_host
from .scopes import taken_at_entry

Need = dict[Stack, Amount]


def together(first: Need, second: Need) -> Need:
    return {s: first.get(s, Amount()) + second.get(s, Amount()) for s in first | second}


def either(first: Need, second: Need, test: Value | None = None) -> Need:
    empty = Amount()
    return {s: first.get(s, empty).either(second.get(s, empty), test) for s in first | second}


class Sizes:
    def __init__(
        self,
        versions: list[Pooled],
        stacks: Stacks,
        elements: Elements,
        host: Host,
        exact_only: bool,
    ) -> None:
        """With `exact_only`, a length that the host can only bound counts as unknown."""
        self.exact_only = exact_only
        self.stacks, self.elements, self.host = stacks, elements, host
        self._known: dict[tuple[Pooled, Values, bool], Need] = {}
        self.hungry: set[Pooled] = set()
        self.variable: set[Pooled] = set()  # those of them whose need may depend on the call
        is_run_time = host.analyses.constants.is_run_time
        for version in versions:
            arrays, callees = pooled_arrays(version), set(version.callees.values())
            if arrays or self.hungry & callees:
                self.hungry.add(version)
            if any(is_run_time(array.type) for array in arrays) or self.variable & callees:
                self.variable.add(version)

    def need(self, version: Pooled, arguments: Arguments, with_calls: bool = True) -> Need:
        if version not in self.variable:
            arguments = passed_by_host(version.function)
        values = self.host.values(version.function, arguments)
        if (key := (version, values, with_calls)) not in self._known:
            self._known[key] = _Sizer(self, version, values, with_calls).function()
        return self._known[key]


class _Sizer:
    def __init__(self, sizes: Sizes, version: Pooled, values: Values, with_calls: bool) -> None:
        self._sizes, self._version, self._values = sizes, version, values
        self._with_calls = with_calls
        self._early = taken_at_entry(version, sizes.host.analyses.constants)
        # A jump may enter a branch whose condition does not hold.
        self._may_jump = any(isinstance(n, tree.Label | tree.Case) for n in walk(version.function))

    def function(self) -> Need:
        function = self._version.function
        body = self._sequence([*function.parameters, *body_of(function.body)])
        return reduce(together, [self._array(array) for array in self._early], body)

    def _sequence(self, nodes: Sequence[tree.Node]) -> Need:
        """Backwards: `rest` is what the later statements need above the arrays so far."""
        rest: Need = {}
        for node in reversed(nodes):
            if isinstance(node, tree.Declaration):
                for declarator in reversed(node.declarators):
                    rest = either(self._node(declarator), rest)
                    if declarator.symbol not in self._early:
                        rest = together(self._array(declarator.symbol), rest)
                continue
            if isinstance(node, tree.If) and _returns(node.then):
                rest = either({}, rest, test) if (test := self._test(node)) is not None else rest
            rest = either(self._node(node), rest)
        return rest

    def _node(self, node: tree.Node | None) -> Need:
        match node:
            case None | tree.SizeOf():
                return {}
            case tree.Block():
                return self._sequence(node.statements)
            case tree.For(start=tree.Declaration()):
                return self._sequence(children(node))
            case tree.If():
                then, otherwise = self._node(node.then), self._node(node.otherwise)
                branches = either(then, otherwise, self._test(node)) if then or otherwise else {}
                return either(self._node(node.condition), branches)
        bounds = t.open_bounds(written_type(node) or t.VOID)
        needs = [self._node(child) for child in (*bounds, *children(node))]
        if isinstance(node, tree.Call) and node.callee and self._with_calls:
            callee = self._version.callees[node]
            if callee in self._sizes.hungry:
                arguments = node.arguments if callee in self._sizes.variable else ()
                given = tuple([self._values.of(argument) for argument in arguments])
                needs.append(self._sizes.need(callee, given))
        return reduce(either, filter(None, needs), {})

    def _test(self, branch: tree.If) -> Value | None:
        is_moot = self._may_jump or self._version not in self._sizes.variable
        return None if is_moot else self._values.truth(branch.condition)

    def _array(self, array: Symbol) -> Need:
        home = self._version.home_of(array)
        if home is None:
            return {}
        stack = self._sizes.stacks.of(array, home)
        room = self._sizes.elements.room(t.innermost(array.type))
        assert room
        count: Value = 1
        for each in t.dimensions(array.type):
            length = self._values.length(each)
            if length.high is None or (self._sizes.exact_only and not length.exact):
                cause = length.cause or each.bound
                assert cause
                return {stack: Amount(unknown=(array.name, cause))}
            is_natural = length.exact and length.least >= 0
            count = fold("*", count, length.high if is_natural else fold("max", length.high, 0))
        size = fold("*", room.size, count)
        exact = t.innermost(array.type).size
        is_aligned = stack.interleaved or (exact and exact % stack.alignment == 0)
        return {stack: Amount.of(size if is_aligned else rounded_up(size, stack.alignment))}


def _returns(branch: tree.Stmt) -> bool:
    """Whether the statements after its `if` are out of reach once it is entered."""
    statements = body_of(branch)
    return bool(statements) and isinstance(statements[-1], tree.Return)
