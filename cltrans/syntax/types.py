"""The types of OpenCL C.

Types compare by meaning: qualifiers and typedef names are carried for printing and ignored by
`==`, except for the address space that a pointer points into.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Self, TypeGuard

if TYPE_CHECKING:
    from cltrans.syntax.symbols import Typedef
    from cltrans.syntax.tree import Expr

VECTOR_LENGTHS = (2, 3, 4, 8, 16)
MAX_ALIGNMENT = 128  # of long16, and the most that a buffer's address promises


@dataclass(frozen=True)
class Qualifiers:
    space: str | None = None  # global, local, constant, private or generic
    const: bool = False
    volatile: bool = False
    restrict: bool = False
    access: str | None = None  # read_only, write_only or read_write

    def __or__(self, other: Qualifiers) -> Qualifiers:
        return Qualifiers(
            other.space or self.space,
            self.const or other.const,
            self.volatile or other.volatile,
            self.restrict or other.restrict,
            other.access or self.access,
        )


UNQUALIFIED = Qualifiers()


@dataclass(frozen=True, kw_only=True)
class Type:
    qualifiers: Qualifiers = field(default=UNQUALIFIED, compare=False, repr=False)
    alias: Typedef | None = field(default=None, compare=False, repr=False)

    def qualified(self, extra: Qualifiers) -> Self:
        if extra is UNQUALIFIED or extra == UNQUALIFIED:
            return self
        return replace(self, qualifiers=self.qualifiers | extra)

    @property
    def plain(self) -> Self:
        """The type of a value read from an object of this type."""
        if self.qualifiers is UNQUALIFIED:
            return self
        alias = self.alias
        while alias and alias.type.qualifiers != UNQUALIFIED:
            alias = alias.type.alias
        return replace(self, qualifiers=UNQUALIFIED, alias=alias)

    @property
    def size(self) -> int | None:
        """In bytes, where the language fixes it."""
        return None

    @property
    def alignment(self) -> int | None:
        return None if self.has_attributes else self.size

    @property
    def has_attributes(self) -> bool:
        """Whether its typedef has an attribute, or any typedef that this one renames."""
        alias = self.alias
        while alias and not alias.attributes:
            alias = alias.type.alias
        return alias is not None


@dataclass(frozen=True)
class Scalar(Type):
    name: str
    kind: Literal["bool", "signed", "unsigned", "float"]
    bits: int

    @property
    def size(self) -> int:
        return self.bits // 8

    @property
    def limits(self) -> tuple[int, int]:
        """The least and greatest value of an integer type."""
        if self.kind == "signed":
            return -(1 << self.bits - 1), (1 << self.bits - 1) - 1
        return 0, 1 if self.kind == "bool" else (1 << self.bits) - 1


@dataclass(frozen=True)
class Vector(Type):
    element: Scalar
    length: int

    @property
    def name(self) -> str:
        return f"{self.element.name}{self.length}"

    @property
    def size(self) -> int:
        return self.element.size * (4 if self.length == 3 else self.length)


@dataclass(frozen=True)
class Pointer(Type):
    target: Type
    space: str = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "space", self.target.qualifiers.space or "private")

    @property
    def size(self) -> int:
        return 8


@dataclass(frozen=True)
class Array(Type):
    element: Type
    length: int | None  # None where it is left open or not constant
    bound: Expr | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "qualifiers", self.element.qualifiers)

    def qualified(self, extra: Qualifiers) -> Self:
        return replace(self, element=self.element.qualified(extra))

    @property
    def plain(self) -> Self:
        return self

    @property
    def size(self) -> int | None:
        each = self.element.size
        return None if each is None or self.length is None else each * self.length

    @property
    def alignment(self) -> int | None:
        return None if self.has_attributes else self.element.alignment


@dataclass(eq=False)
class Layout:
    """The identity of a struct or union. It is filled in once, when its body is read."""

    keyword: str
    tag: str | None
    fields: list[tuple[str, Type]] | None = field(default=None, repr=False)
    natural: bool = True  # no attribute moves its members
    depth: int = 0  # see `depth`

    # Structs that each hold the one before twice would otherwise be visited 2 ** depth times.
    # These are asked only once there are fields.

    @cached_property
    def _alignment(self) -> int | None:
        each = [member.alignment for _, member in self.fields or ()]
        return None if None in each or not self.natural else max(filter(None, each))

    @cached_property
    def _extents(self) -> list[tuple[str, int, int]] | None:
        found, end = [], 0
        for name, member in self.fields or ():
            size, alignment = member.size, member.alignment
            if size is None or alignment is None or not self.natural:
                return None
            start = 0 if self.keyword == "union" else end + -end % alignment
            end = start + size
            found.append((name, start, end))
        return found

    @cached_property
    def _members(self) -> dict[str, Type]:
        found: dict[str, Type] = {}
        for name, member in reversed(self.fields or ()):
            is_anonymous = not name and isinstance(member, Record) and member.layout.fields
            found |= member.layout._members if is_anonymous else {name: member}  # type: ignore[attr-defined]
        return found

    @cached_property
    def _has_const(self) -> bool:
        members = [innermost(member) for _, member in self.fields or ()]
        return any(each.qualifiers.const or has_const_member(each) for each in members)


@dataclass(frozen=True)
class Record(Type):
    layout: Layout

    def member(self, name: str) -> Type | None:
        return self.layout._members.get(name) if self.layout.fields else None

    @property
    def alignment(self) -> int | None:
        is_hidden = not self.layout.fields or self.has_attributes
        return None if is_hidden else self.layout._alignment

    @property
    def extents(self) -> list[tuple[str, int, int]] | None:
        """Each member's name, first byte and end, where the language fixes them."""
        return self.layout._extents if self.layout.fields else []

    @property
    def size(self) -> int | None:
        whole, extents = self.alignment, self.extents
        if whole is None or not extents:
            return None
        end = max(end for *_, end in extents)
        return end + -end % whole


@dataclass(frozen=True)
class Handle(Type):
    """A type with no operators: `void`, an image, a sampler, an event or an atomic."""

    name: str


@dataclass(frozen=True)
class Unknown(Type):
    """The type of whatever cltrans does not understand. Passes leave such code alone."""

    name: str = "<unknown>"


VOID = Handle("void")
UNKNOWN = Unknown()
BOOL = Scalar("bool", "bool", 8)
CHAR, UCHAR = Scalar("char", "signed", 8), Scalar("uchar", "unsigned", 8)
SHORT, USHORT = Scalar("short", "signed", 16), Scalar("ushort", "unsigned", 16)
INT, UINT = Scalar("int", "signed", 32), Scalar("uint", "unsigned", 32)
LONG, ULONG = Scalar("long", "signed", 64), Scalar("ulong", "unsigned", 64)
# Reserved by OpenCL C, yet `1ULL` is common. Clang gives it 128 bits.
LONG_LONG = Scalar("long long", "signed", 128)
ULONG_LONG = Scalar("unsigned long long", "unsigned", 128)
HALF, FLOAT = Scalar("half", "float", 16), Scalar("float", "float", 32)
DOUBLE = Scalar("double", "float", 64)

INTEGERS = (CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG)
FLOATS = (HALF, FLOAT, DOUBLE)
_INTEGER_BY_SHAPE = {(t.bits, t.kind): t for t in (*INTEGERS, LONG_LONG, ULONG_LONG)}


def is_integer(type_: Type) -> TypeGuard[Scalar]:
    return isinstance(type_, Scalar) and type_.kind != "float"


def is_float(type_: Type) -> TypeGuard[Scalar]:
    return isinstance(type_, Scalar) and type_.kind == "float"


def element_of(type_: Type) -> Type:
    return type_.element if isinstance(type_, Vector) else type_


def dimensions(type_: Type) -> list[Array]:
    """An array and the arrays that it is made of, outermost first."""
    found = []
    while isinstance(type_, Array):
        found.append(type_)
        type_ = type_.element
    return found


def innermost(type_: Type) -> Type:
    return dimensions(type_)[-1].element if isinstance(type_, Array) else type_


def base_of(type_: Type) -> Type:
    """The type without its arrays and pointers: `float` for `float *[4]`."""
    while isinstance(type_, Array | Pointer):
        type_ = type_.element if isinstance(type_, Array) else type_.target
    return type_


def depth(type_: Type) -> int:
    """The most pointers, arrays and structs that it nests."""
    count = 0
    while isinstance(type_, Array | Pointer):
        type_, count = type_.element if isinstance(type_, Array) else type_.target, count + 1
    return count + (type_.layout.depth if isinstance(type_, Record) else 0)


def has_const_member(type_: Type) -> bool:
    """Whether it is a struct with a `const` member, which cannot be assigned as a whole."""
    return isinstance(type_, Record) and bool(type_.layout.fields) and type_.layout._has_const


def open_bounds(type_: Type) -> list[Expr]:
    """The lengths written in a type that are not plain constants, also behind pointers."""
    found = []
    while isinstance(type_, Array | Pointer):
        if isinstance(type_, Array) and type_.length is None and type_.bound:
            found.append(type_.bound)
        type_ = type_.element if isinstance(type_, Array) else type_.target
    return found


def most_alignment(type_: Type) -> int | None:
    """An upper bound on its alignment, also where an attribute hides the exact one."""
    if type_.alignment or isinstance(type_, Handle | Unknown):
        return type_.alignment
    return MAX_ALIGNMENT


def signed(bits: int) -> Scalar:
    return _INTEGER_BY_SHAPE[bits, "signed"]


def unsigned(bits: int) -> Scalar:
    return _INTEGER_BY_SHAPE[bits, "unsigned"]


def promoted(type_: Scalar) -> Scalar:
    return INT if type_.kind != "float" and type_.bits < 32 else type_.plain


def common_type(left: Scalar, right: Scalar) -> Scalar:
    """C's usual arithmetic conversions."""
    return max(promoted(left), promoted(right), key=rank)


def rank(type_: Scalar) -> tuple[bool, int, bool]:
    return type_.kind == "float", type_.bits, type_.kind == "unsigned"
