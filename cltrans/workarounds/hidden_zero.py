"""A zero that the driver's compiler cannot see through. Added to a value, it hides its shape."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from cltrans.rewrite.entry import with_prologue
from cltrans.rewrite.templates import declare, expression
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import as_written, map_children, replaced, walk
from cltrans.workarounds.workaround import Cured, Setting, throughout

Change = Callable[[tree.Expr, Variable], tree.Expr]  # of a node, with the zero


@dataclass(frozen=True)
class Zero:
    value: str
    comment: str


def with_hidden_zero(
    entry: tree.Function, setting: Setting, nodes: set[tree.Node], change: Change, kind: Zero
) -> Cured:
    """Changes those nodes. Each function reads the zero once, so that sums can leave a loop."""
    name = setting.names.fresh("zero")

    def cured(function: tree.Function) -> tree.Function:
        zero = Variable(name, t.INT)
        new: dict[tree.Node, tree.Node] = {}
        for node in reversed([each for each in walk(function) if each in nodes]):  # inner first
            assert isinstance(node, tree.Expr)
            new[node] = change(map_children(node, lambda child: replaced(child, new)), zero)
        if not new:
            return function
        declaration = replace(declare(zero, expression(kind.value)), comment=kind.comment)
        return with_prologue(replaced(function, new), [declaration])

    return throughout(entry, setting, cured, "with_zero")


def plus(value: tree.Expr, zero: Variable, op: str = "+") -> tree.Expr:
    """The same value and type. `^` serves as well as `+`."""
    total = expression(f"$v {op} $zero", v=as_written(value), zero=zero)
    is_alike = total.type == value.type
    return total if is_alike else expression("($T)$v", T=value.type.plain, v=total)


def is_worked_out_at_run_time(node: tree.Node) -> bool:
    """Elsewhere the zero may not stand."""
    if isinstance(node, tree.Declarator):
        return t.innermost(node.symbol.type).qualifiers.space != "constant"
    return not (isinstance(node, tree.Declaration) and "static" in node.specifiers)
