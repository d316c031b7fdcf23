"""An address as it is written: the array or pointer that it starts from, and what is added to it.

`&tile[y][x] + 1` starts from `tile`, and adds `y` rows, `x` elements and 1 element. This is for
rewriting an address. `Values` says what it is equal to.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from cltrans.analysis.pointers import is_inside_element
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.visit import as_written

Stop = Callable[[tree.Expr], bool]


class Term(NamedTuple):
    node: tree.Expr
    unit: t.Type  # what it counts
    sign: int = 1


@dataclass
class Address:
    root: tree.Expr  # an array or a pointer
    terms: list[Term] = field(default_factory=list)  # outermost first
    parts: set[tree.Expr] = field(default_factory=set)  # the nodes that it stands for


def of_object(lvalue: tree.Expr, stop: Stop = lambda _: False) -> Address:
    """For `p->x`, that of the whole struct. A pointer at which to `stop` is not taken apart."""
    if isinstance(lvalue, tree.Index):
        base, index = _pointer_first(lvalue.base, lvalue.index)
        address = of_pointer(base, stop)
        address.terms.append(Term(index, lvalue.type))
    elif isinstance(lvalue, tree.Dereference | tree.Member):
        pointer = lvalue.pointer if isinstance(lvalue, tree.Dereference) else lvalue.base
        address = of_pointer(pointer, stop)
    else:
        address = Address(lvalue)
    address.parts.add(lvalue)
    return address


def of_pointer(pointer: tree.Expr, stop: Stop = lambda _: False) -> Address:
    """For an array, that of its first element."""
    written = as_written(pointer)
    if stop(written):
        return Address(pointer)
    if isinstance(written.type, t.Array):
        address = of_object(written, stop)
    elif isinstance(written, tree.AddressOf):
        address = of_object(written.operand, stop)
    elif isinstance(written, tree.Binary) and written.op in ("+", "-"):
        base, index = _pointer_first(written.left, written.right)
        address = of_pointer(base, stop)
        address.terms.append(Term(index, pointee(base), -1 if written.op == "-" else 1))
    else:
        address = Address(written)
    address.parts |= {pointer, written}
    if not isinstance(address.root, tree.Name):
        address.parts.discard(address.root)  # a cast or a call has more to look at
    return address


def is_element(expr: tree.Expr) -> bool:
    """Whether it reaches a whole element in memory: no row of them, and no part of one."""
    if isinstance(expr, tree.Member):
        return expr.arrow
    is_object = isinstance(expr, tree.Index | tree.Dereference)
    return is_object and not isinstance(expr.type, t.Array) and not is_inside_element(expr)


def element_type(element: tree.Expr) -> t.Type:
    """For `p->x`, the whole struct's."""
    return pointee(element.base) if isinstance(element, tree.Member) else element.type


def pointee(pointer: tree.Expr) -> t.Type:
    """What a pointer points to, or an array holds."""
    type_ = pointer.type
    return type_.target if isinstance(type_, t.Pointer) else getattr(type_, "element", t.VOID)


def enclosing(lvalue: tree.Expr) -> Iterator[tree.Expr]:
    """`a[i].x`, then `a[i]`, then `a`."""
    yield lvalue
    if isinstance(lvalue, tree.Member | tree.Index):
        yield from enclosing(as_written(lvalue.base))


def _pointer_first(left: tree.Expr, right: tree.Expr) -> tuple[tree.Expr, tree.Expr]:
    return (right, left) if isinstance(right.type, t.Pointer) else (left, right)
