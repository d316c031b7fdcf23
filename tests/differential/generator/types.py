"""OpenCL C's types, stated apart from cltrans's own so that the two cannot share a mistake."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scalar:
    name: str
    kind: str  # as numpy has it: i, u, f or b
    bits: int

    @property
    def size(self):
        return self.bits // 8

    @property
    def limits(self):
        if self.kind == "i":
            return -(1 << self.bits - 1), (1 << self.bits - 1) - 1
        return 0, 1 if self.kind == "b" else (1 << self.bits) - 1

    def of_kind(self, kind):
        return next(each for each in INTEGERS if (each.kind, each.bits) == (kind, self.bits))


@dataclass(frozen=True)
class Vector:
    element: Scalar
    length: int

    @property
    def name(self):
        return f"{self.element.name}{self.length}"

    @property
    def size(self):
        return self.element.size * (4 if self.length == 3 else self.length)

    def of_kind(self, kind):
        return Vector(self.element.of_kind(kind), self.length)


@dataclass(frozen=True)
class Field:
    name: str
    type: "Scalar | Vector | Record"
    length: int | None = None


@dataclass(frozen=True)
class Record:
    name: str
    fields: tuple[Field, ...]

    @property
    def size(self):
        """Exact where there is no padding, and otherwise at least half the real size."""
        return sum(field.type.size * (field.length or 1) for field in self.fields)


INTEGERS = CHAR, UCHAR, SHORT, USHORT, INT, UINT, LONG, ULONG = [
    Scalar("u" * (kind == "u") + name, kind, bits)
    for name, bits in (("char", 8), ("short", 16), ("int", 32), ("long", 64))
    for kind in "iu"
]
FLOAT, DOUBLE, BOOL = Scalar("float", "f", 32), Scalar("double", "f", 64), Scalar("bool", "b", 8)
LENGTHS = (2, 3, 4, 8, 16)


def promoted(type_):
    return INT if type_.bits < 32 else type_


def common(first, second):
    """The usual arithmetic conversions."""
    return max(promoted(first), promoted(second), key=lambda t: (t.kind == "f", t.bits, t.kind))


def element_of(type_):
    """The scalar that a buffer of the type is made of."""
    if isinstance(type_, Record):
        return element_of(type_.fields[0].type)
    return type_.element if isinstance(type_, Vector) else type_


@dataclass(frozen=True)
class Value:
    """An expression. Bounds on integers let signed arithmetic and subscripts be written plainly."""

    text: str
    type: Scalar
    bounds: tuple[int, int] | None = None

    def __str__(self):
        return self.text

    @property
    def low(self):
        return (self.bounds or self.type.limits)[0]

    @property
    def high(self):
        return (self.bounds or self.type.limits)[1]

    def fits(self, type_):
        return type_.limits[0] <= self.low and self.high <= type_.limits[1]


def number(value):
    return Value(str(value) if value >= 0 else f"({value})", INT, (value, value))


def cast(value, type_):
    """Of an integer, or between floats."""
    keeps = "f" not in (value.type.kind, type_.kind) and value.fits(type_)
    return Value(f"({type_.name}){value}", type_, (value.low, value.high) if keeps else None)


def arithmetic(left, op, right):
    """`+`, `-` or `*` on integers, in unsigned arithmetic where signed could overflow."""
    type_ = common(left.type, right.type)
    ends = [
        {"+": a + b, "-": a - b, "*": a * b}[op]
        for a in (left.low, left.high)
        for b in (right.low, right.high)
    ]
    exact = Value(f"({left} {op} {right})", type_, (min(ends), max(ends)))
    if exact.fits(type_):
        return exact
    if type_.kind == "u":
        return Value(exact.text, type_)
    return Value(f"({type_.name})((u{type_.name}){left} {op} {right})", type_)
