"""Copies of functions, under a new name and with a signature that fits their new code.

changed = replace(helper, body=...)                # its body now uses the entry's `first`
clone = clone_helper(changed, "index_2", passed=[first])
clone.function                                     # int index_2(int x, size_t first)
clone.redirect(call)                               # index(x) becomes index_2(x, first)
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from cltrans.analysis import variables
from cltrans.analysis.obstacle import Obstacle
from cltrans.analysis.readable import require_copyable
from cltrans.rewrite.templates import expression
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check import checked
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Symbol, Variable
from cltrans.syntax.visit import copied, find, rebound, update


@dataclass(frozen=True)
class Clone:
    """A helper under a new name, with more parameters. `redirect` points a call at it."""

    function: tree.Function
    extra: tuple[Variable, ...] = ()  # the caller's variables, which follow the original arguments

    def redirect(
        self, call: tree.Call, passing: Callable[[Variable], tree.Expr | Symbol] = lambda v: v
    ) -> tree.Call:
        """A call of the original, as one of the copy. `passing` gives each of `extra` its value."""
        arguments = (*call.arguments, *(expression("$v", v=passing(v)) for v in self.extra))
        symbol = self.function.symbol
        return replace(call, name=symbol.name, callee=symbol, arguments=arguments)


def clone_helper(
    function: tree.Function, name: str, passed: Iterable[Variable] = (), comment: str = ""
) -> Clone:
    """`function` as a plain helper, with a parameter for each of `passed` that its body uses.

    Raises an `Obstacle` where a copy would not behave the same.
    """
    require_copyable(function)
    if function.is_kernel:
        _require_nothing_shared(function)
        function = replace(function, symbol=replace(function.symbol, attributes=()), specifiers=())
    elif "static" not in function.specifiers:  # a bare `inline` leaves it without a definition
        function = update(
            function, specifiers=tuple(s for s in function.specifiers if s != "inline")
        )
    used = variables.used(function)
    extra = tuple(each for each in passed if each in used)
    own = _without_clashes(extra, function)
    function = rebound(function, own) if own else function
    parameters = [*(p.symbol for p in function.parameters), *(own.get(v, v) for v in extra)]
    function = with_signature(function, name, parameters)
    return Clone(checked(replace(function, comment=comment)), extra)


def with_signature(
    function: tree.Function,
    name: str | None = None,
    parameters: Sequence[Symbol] | None = None,
    result: t.Type | None = None,
) -> tree.Function:
    """The function with the given parts of its head replaced, and its symbol to match."""
    listed = function.parameters
    if parameters is not None:
        written: dict[Symbol, tree.Parameter] = {each.symbol: each for each in listed}
        listed = tuple(written.get(each) or tree.Parameter(each) for each in parameters)  # type: ignore[arg-type]
    symbol = replace(
        function.symbol,
        name=name or function.name,
        type=result or function.symbol.type,
        parameters=tuple(each.symbol.type for each in listed),
    )
    return replace(function, symbol=symbol, parameters=listed)


def copy_of(function: tree.Function, name: str) -> tree.Function:
    """With new nodes throughout. Raises an `Obstacle` where a copy would not behave the same."""
    require_copyable(function)
    if any(t.open_bounds(variable.type) for variable in variables.declared(function)):
        raise Obstacle(
            "an array's length names a variable; use a macro, or run pool first", function
        )
    return with_signature(copied(function, {}), name)


def _require_nothing_shared(kernel: tree.Function) -> None:
    if any(v.type.qualifiers.space in ("local", "constant") for v in variables.declared(kernel)):
        message = "a kernel with local or constant variables is called as a helper"
        raise Obstacle(f"{message}; move its work into a plain function", kernel)


def _without_clashes(extra: Sequence[Variable], function: tree.Function) -> dict[Symbol, Symbol]:
    """Other names for the new parameters whose own mean something else in the function."""
    if not extra:
        return {}
    others = {*variables.declared(function), *(n.symbol for n in find(function, tree.Name))}
    taken = {each.name for each in others - set(extra)}
    taken |= {call.name for call in find(function, tree.Call)}
    names = Names(taken | {each.name for each in extra})
    return {v: replace(v, name=names.fresh(v.name)) for v in extra if v.name in taken}
