"""The stack that a function needs: its own arrays, and its largest call while they live."""

from collections.abc import Hashable, Sequence
from functools import cached_property, reduce

from cltrans import toolkit as tk
from cltrans.toolkit import Value, fold, formulas, symbols, tree, walk
from cltrans.toolkit import types as t

from .analyse.amounts import Amount
from .analyse.elements import Elements
from .analyse.lengths import Argument, Lengths
from .homes import Pooled, mentioned, pooled_arrays
from .scopes import taken_at_entry
from .stacks import Stack, Stacks

Need = dict[Stack, Amount]
_MOST_CALLS = 4096  # helpers may be called in exponentially many ways


def together(first: Need, second: Need) -> Need:
    return {s: first.get(s, Amount()) + second.get(s, Amount()) for s in first | second}


def either(first: Need, second: Need, test: Value | None = None) -> Need:
    empty = Amount()
    return {s: first.get(s, empty).either(second.get(s, empty), test) for s in first | second}


class Sizes:
    """With `exact_only`, a length that the host can only bound counts as unknown.

    With `small_grid`, ids are taken to fit an `int`.
    """

    def __init__(
        self,
        versions: list[Pooled],
        stacks: Stacks,
        elements: Elements,
        analyses: tk.Analyses,
        exact_only: bool,
        small_grid: bool,
    ) -> None:
        self.stacks, self.elements, self.analyses = stacks, elements, analyses
        self.exact_only, self.small_grid = exact_only, small_grid
        self._known: dict[Hashable, Need] = {}
        self.with_arrays: set[Pooled] = set()  # their own, or those of a callee
        self.variable: set[Pooled] = set()  # those of them whose need may depend on the call
        for version in versions:
            arrays, callees = pooled_arrays(version), set(version.callees.values())
            if arrays or self.with_arrays & callees:
                self.with_arrays.add(version)
            is_run_time = any(analyses.constants.is_run_time(array.type) for array in arrays)
            if is_run_time or self.variable & callees:
                self.variable.add(version)

    def need(
        self, version: Pooled, arguments: Sequence[Argument] = (), with_calls: bool = True
    ) -> Need:
        """With no `arguments`, in terms of the function's own parameters."""
        if arguments and len(self._known) > _MOST_CALLS:
            arguments = [Argument.unknown(each) for each in version.function.parameters]
        key = version, tuple(each.key for each in arguments), with_calls
        if key not in self._known:
            self._known[key] = _Sizer(self, version, arguments, with_calls).function()
        return self._known[key]


class _Sizer:
    def __init__(
        self, sizes: Sizes, version: Pooled, arguments: Sequence[Argument], with_calls: bool
    ) -> None:
        self._sizes, self._version, self._arguments = sizes, version, arguments
        self._with_calls = with_calls
        self._early = taken_at_entry(version, sizes.analyses.constants)
        # A jump may enter a branch whose condition does not hold.
        self._may_jump = any(isinstance(n, tree.Label | tree.Case) for n in walk(version.function))

    @cached_property
    def _lengths(self) -> Lengths:
        sizes = self._sizes
        return Lengths(self._version.function, sizes.analyses, self._arguments, sizes.small_grid)

    def function(self) -> Need:
        function = self._version.function
        body = self._sequence([*function.parameters, *tk.body_of(function.body)])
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
                return self._sequence(tk.visit.children(node))
            case tree.If():
                then, otherwise = self._node(node.then), self._node(node.otherwise)
                branches = either(then, otherwise, self._test(node)) if then or otherwise else {}
                return either(self._node(node.condition), branches)
        bounds = t.open_bounds(tk.written_type(node) or t.VOID)
        needs = [self._node(child) for child in (*bounds, *tk.visit.children(node))]
        if isinstance(node, tree.Call) and node.callee and self._with_calls:
            callee = self._version.callees[node]
            if callee in self._sizes.with_arrays:
                arguments = node.arguments if callee in self._sizes.variable else ()
                given = [self._lengths.argument(each) for each in arguments]
                needs.append(self._sizes.need(callee, given))
        return reduce(either, filter(None, needs), {})

    def _test(self, branch: tree.If) -> Value | None:
        is_moot = self._may_jump or self._version not in self._sizes.variable
        return None if is_moot else self._lengths.truth(branch.condition)

    def _array(self, array: symbols.Symbol) -> Need:
        home = self._version.home_of(array)
        if home is None or array not in mentioned(self._version.function):
            return {}
        stack = self._sizes.stacks.of(array, home)
        room = self._sizes.elements.room(t.innermost(array.type))
        assert room
        count: Value = 1
        for each in t.dimensions(array.type):
            length: Value | None = self._sizes.analyses.constants.length(each)
            if length is None:
                assert each.bound
                length = self._lengths.most(each.bound, self._sizes.exact_only)
                if length is None:
                    return {stack: Amount(unknown=(array.name, self._lengths.cause(each.bound)))}
            count = fold("*", count, max(length, 0) if isinstance(length, int) else length)
        size = fold("*", room.size, count)
        exact = t.innermost(array.type).size
        is_aligned = stack.interleaved or (exact and exact % stack.alignment == 0)
        return {
            stack: Amount.of(size if is_aligned else formulas.rounded_up(size, stack.alignment))
        }


def _returns(branch: tree.Stmt) -> bool:
    """Whether the statements after its `if` are out of reach once it is entered."""
    statements = tk.body_of(branch)
    return bool(statements) and isinstance(statements[-1], tree.Return)
