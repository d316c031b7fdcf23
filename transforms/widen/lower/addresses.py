"""Recognising the accesses whose lanes lie side by side, or a few elements apart."""

from collections.abc import Sequence
from dataclasses import dataclass

from cltrans import toolkit as tk
from cltrans.toolkit import Effect, expression, find, tree, variables
from cltrans.toolkit import types as t

from ..forms import has_vector
from .lanes import Lanes, shifted

_INTERLEAVED = (2, 3, 4)
SHUFFLED_STRIDES = (-1, *_INTERLEAVED)
_ANY_BUFFER = 1 << 62  # bytes


@dataclass(frozen=True)
class Strided:
    """An access whose first lane is at `base + index`, and each other `stride` elements on."""

    node: tree.Expr
    base: tree.Expr
    index: tree.Expr | None
    stride: int
    wraps: bool = False  # unless the 32-bit index wraps, which an inactive first lane may have done

    @property
    def qualifiers(self) -> t.Qualifiers:
        assert isinstance(self.base.type, t.Pointer)
        return self.base.type.target.qualifiers

    @property
    def first(self) -> tree.Expr:
        """The first lane's address."""
        if self.index and self.qualifiers.space != "global":
            return expression("$p + $i", p=self.base, i=self.index)
        return _moved(self.base, "+", self.index) if self.index else self.base


def strided(access: tree.Expr, shapes: tk.uniformity.Uniformity) -> Strided | None:
    if not is_plain_element(access):
        return None
    if isinstance(access, tree.Dereference) and (stride := shapes.of(access.pointer).stride):
        return Strided(access, access.pointer, None, stride)
    if isinstance(access, tree.Member):
        return _member(access, shapes)
    if not isinstance(access, tree.Index) or not isinstance(access.base.type, t.Pointer):
        return None
    base, index = shapes.of(access.base), shapes.of(access.index)
    if stride := tk.shapes.offset(base, index, access.index.type).stride:
        return Strided(access, access.base, access.index, stride)
    if base.is_uniform and index.stride and index.stride in (1, *SHUFFLED_STRIDES):
        return Strided(access, access.base, access.index, index.stride, wraps=True)
    return None


def _member(access: tree.Member, shapes: tk.uniformity.Uniformity) -> Strided | None:
    """As in `points[i].x`, where each lane has an element of its own."""
    owner, size = access.base, access.type.size or 0
    if access.arrow or isinstance(owner, tree.Dereference):
        pointer = owner if access.arrow else getattr(owner, "pointer", owner)
    elif isinstance(owner, tree.Index) and isinstance(owner.base.type, t.Pointer):
        pointer = expression("$p + $i", p=owner.base, i=owner.index)
    else:
        return None
    if not isinstance(pointer.type, t.Pointer) or not (stride := shapes.of(pointer).stride):
        return None
    whole = pointer.type.target
    if not whole.size or whole.size % size or whole.qualifiers.volatile:
        return None
    if isinstance(whole, t.Vector):
        (at,) = tk.components(access.name, whole.length) or (0,)
        cells = t.Pointer(whole.element.qualified(whole.qualifiers))
        first = shifted(expression("($P)$p", P=cells, p=pointer), at)
    else:
        first = expression("&$m", m=access)
    return Strided(access, first, None, stride * whole.size // size)


def interleaved(statements: Sequence[tree.Stmt], lanes: Lanes) -> list[tree.Assign]:
    """The leading stores, if they fill a stretch of memory: `p[2 * i] = x; p[2 * i + 1] = y;`."""
    found: list[tree.Assign] = []
    for node in statements[: max(_INTERLEAVED)]:
        write = node.expr if isinstance(node, tree.ExprStmt) else None
        if not isinstance(write, tree.Assign) or write.op != "=":
            break
        target = strided(write.target, lanes.shapes)
        if not target or target.stride not in _INTERLEAVED or variables.root_variable(write.target):
            break
        if found and not _follows(write, found[-1], lanes):
            break
        found.append(write)
        if len(found) == target.stride:
            return found
    return []


def _follows(write: tree.Assign, earlier: tree.Assign, lanes: Lanes) -> bool:
    """Whether it stores the next element, and could not read what the earlier one stores."""
    before, own = (lanes.accesses.get(each.target) for each in (earlier, write))
    if not before or not own or Effect.READS in lanes.codegen.effects.of(write.value):
        return False
    # A `size_t` subscript may wrap, but so does the address.
    wraps_alike = min(before.exact_within, own.exact_within) >= _ANY_BUFFER
    is_alike = own.object is before.object and write.type == earlier.type
    gap = own.offset - before.offset if wraps_alike else own.address - before.address
    return is_alike and gap == own.size


def is_plain_element(access: tree.Expr) -> bool:
    """Not where an attribute may have taken it off the alignment that `vload` needs."""
    if not has_vector(access.type) or access.type == t.BOOL or access.type.qualifiers.volatile:
        return False
    members = find(access, tree.Member) if variables.container(access) else ()
    owners = (member.base.type for member in members)
    records = (owner.target if isinstance(owner, t.Pointer) else owner for owner in owners)
    return all(each.alignment is not None for each in (access.type, *records))


def _moved(pointer: tree.Expr, sign: str, index: tree.Expr) -> tree.Expr:
    """As `p + i + k`, in which compilers see more than in `p + (i + k)`. An `int` cannot wrap."""
    if isinstance(index, tree.Binary) and index.op in ("+", "-") and index.type == t.INT:
        right = "+" if index.op == sign else "-"
        return _moved(_moved(pointer, sign, index.left), right, index.right)
    return expression(f"$p {sign} $i", p=pointer, i=index)
