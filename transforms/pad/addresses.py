"""An address, taken apart into the pointer that it starts from and what is added to that."""

from dataclasses import dataclass, field
from typing import NamedTuple

from cltrans.analysis.constants import Constants
from cltrans.analysis.pointers import is_inside_element
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.visit import as_written


class Index(NamedTuple):
    node: tree.Expr
    bytes: int  # of one step; 0 where that is not known
    sign: int = 1


@dataclass
class Address:
    root: tree.Expr  # an array or a pointer
    indices: list[Index] = field(default_factory=list)
    parts: set[tree.Expr] = field(default_factory=set)  # the nodes that it stands for


def is_access(expr: tree.Expr) -> bool:
    """Whether it names a whole element: no row of them, and no part of one."""
    if isinstance(expr, tree.Member):
        return expr.arrow
    is_object = isinstance(expr, tree.Index | tree.Dereference)
    return is_object and not isinstance(expr.type, t.Array) and not is_inside_element(expr)


def accessed_type(access: tree.Expr) -> t.Type:
    """For `p->x`, the whole struct's."""
    return pointee(access.base) if isinstance(access, tree.Member) else access.type


def pointee(pointer: tree.Expr) -> t.Type:
    type_ = pointer.type
    return type_.target if isinstance(type_, t.Pointer) else getattr(type_, "element", t.VOID)


class Addresses:
    def __init__(self, constants: Constants) -> None:
        self._constants = constants

    def of_object(self, lvalue: tree.Expr) -> Address:
        """For `p->x`, that of the whole struct."""
        if isinstance(lvalue, tree.Index):
            base, index = lvalue.base, lvalue.index
            base, index = (index, base) if isinstance(index.type, t.Pointer) else (base, index)
            address = self.of_pointer(base)
            address.indices.append(Index(index, self._constants.size(lvalue.type)))
        elif isinstance(lvalue, tree.Dereference | tree.Member):
            pointer = lvalue.pointer if isinstance(lvalue, tree.Dereference) else lvalue.base
            address = self.of_pointer(pointer)
        else:
            address = Address(lvalue)
        address.parts.add(lvalue)
        return address

    def of_pointer(self, pointer: tree.Expr) -> Address:
        written = as_written(pointer)
        if isinstance(written.type, t.Array):
            address = self.of_object(written)
        elif isinstance(written, tree.AddressOf):
            address = self.of_object(written.operand)
        elif isinstance(written, tree.Binary) and written.op in ("+", "-"):
            base, index = written.left, written.right
            base, index = (index, base) if isinstance(index.type, t.Pointer) else (base, index)
            address = self.of_pointer(base)
            sign = -1 if written.op == "-" else 1
            address.indices.append(Index(index, self._constants.size(pointee(base)), sign))
        else:
            address = Address(written)
        address.parts |= {pointer, written}
        if not isinstance(address.root, tree.Name):
            address.parts.discard(address.root)  # a cast or a call has more to look at
        return address
