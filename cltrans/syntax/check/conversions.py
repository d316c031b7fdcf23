"""Implicit conversions."""

from cltrans.syntax import types as t
from cltrans.syntax.printer.declarators import type_name
from cltrans.syntax.tree import Convert, Expr
from cltrans.syntax.visit import as_written


def value_type(expr: Expr) -> t.Type:
    """The type of the expression as written, once its value is read."""
    type_ = as_written(expr).type
    return t.Pointer(type_.element) if isinstance(type_, t.Array) else type_.plain


def converted(expr: Expr, type_: t.Type) -> Expr:
    """`expr` as a `type_`, in place of whatever it was converted to before."""
    written = as_written(expr)
    if written.type == type_ or isinstance(type_, t.Unknown) or isinstance(written.type, t.Unknown):
        return written
    if isinstance(expr, Convert) and expr.operand is written and expr.type == type_:
        return expr
    return Convert(written, type=type_.plain)


def read(expr: Expr) -> Expr:
    return converted(expr, value_type(expr))


def assigned(expr: Expr, type_: t.Type) -> Expr:
    """Convert as assignment, argument passing and `return` do."""
    source = value_type(expr)
    if not _assignable(source, type_):
        raise as_written(expr).error(
            f"cannot convert '{type_name(source)}' to '{type_name(type_.plain)}'"
        )
    return converted(expr, type_)


def _assignable(source: t.Type, target: t.Type) -> bool:
    if source == target or isinstance(source, t.Unknown) or isinstance(target, t.Unknown):
        return True
    if isinstance(source, t.Scalar):
        from_integer = isinstance(target, t.Pointer | t.Handle) and t.is_integer(source)
        return from_integer or isinstance(target, t.Scalar | t.Vector)
    return isinstance(source, t.Pointer) and (isinstance(target, t.Pointer) or t.is_integer(target))
