"""The types of arrays and pointers under a new layout."""

from dataclasses import replace

from cltrans import toolkit as tk
from cltrans.toolkit import expression, formulas, tree
from cltrans.toolkit import types as t

from ..candidates import Scheme
from ..layouts import RowPadding


def laid_out(type_: t.Type, scheme: Scheme, constants: tk.constants.Constants) -> t.Type:
    """Of an array of the region, or of a pointer into it. The same object if it stays."""
    layout = scheme.layout
    if isinstance(layout, RowPadding):
        if isinstance(type_, t.Pointer):
            return t.Pointer(_padded(type_.target, layout.extra), qualifiers=type_.qualifiers)
        return _padded(type_, layout.extra)
    if not isinstance(type_, t.Array):
        return type_
    row = (t.innermost(type_).size or 1) * (constants.count(type_.element) or 1)
    size = row * (constants.length(type_) or 1)
    more = -((size - formulas.evaluate(layout.size(size), tk.Launch(()))) // row)
    return _longer(type_, type_.element, more) if more else type_


def _padded(type_: t.Type, extra: tuple[int, ...]) -> t.Type:
    if not isinstance(type_, t.Array):
        return type_
    rank = len(t.dimensions(type_))
    return _longer(type_, _padded(type_.element, extra), extra[-rank] if rank <= len(extra) else 0)


def _longer(array: t.Array, element: t.Type, more: int) -> t.Array:
    bound = array.bound
    if bound and more:
        bound = plus(bound, more)
    return replace(
        array, element=element, length=array.length and array.length + more, bound=bound, alias=None
    )


def plus(value: tree.Expr, more: int) -> tree.Expr:
    return expression("$n + $more", n=tk.as_written(value), more=more)
