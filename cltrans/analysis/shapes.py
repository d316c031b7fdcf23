"""How a value differs between lanes: work-items that are neighbours in dimension 0."""

from dataclasses import dataclass, replace

from cltrans.syntax import types as t

# Larger strides are hashes rather than indices, and overflow in ordinary use.
_MAX_STRIDE = 1 << 12


@dataclass(frozen=True)
class Shape:
    """Lane `n` holds lane 0's value plus `n * stride`. Without a stride, lanes are unrelated."""

    stride: int | None
    exact: bool = True  # as whole numbers; otherwise only modulo the type's range
    bounded: bool = False  # every lane lies in 0 .. INT_MAX

    @property
    def is_uniform(self) -> bool:
        return self.stride == 0

    @property
    def is_affine(self) -> bool:
        return bool(self.stride)

    @property
    def is_varying(self) -> bool:
        return self.stride is None

    def __or__(self, other: "Shape") -> "Shape":
        """The shape of a variable that may hold either."""
        if self.stride != other.stride:
            return VARYING
        return Shape(self.stride, self.exact and other.exact, self.bounded and other.bounded)


UNIFORM = Shape(0)
VARYING = Shape(None)
GLOBAL_ID = Shape(1, bounded=True)


def is_index_type(type_: t.Type) -> bool:
    return t.is_integer(type_) and type_.bits in (32, 64)


def strided(stride: int, type_: t.Type, *operands: Shape) -> Shape:
    """The result of arithmetic. Signed overflow is undefined, so only unsigned results wrap."""
    if abs(stride) > _MAX_STRIDE or not is_index_type(type_):
        return VARYING
    is_signed = isinstance(type_, t.Scalar) and type_.kind == "signed"
    return Shape(stride, is_signed and all(o.exact for o in operands)) if stride else UNIFORM


def converted(shape: Shape, source: t.Type, target: t.Type) -> Shape:
    if not shape.is_affine or source == target:
        return shape
    if isinstance(source, t.Pointer) and isinstance(target, t.Pointer):
        if source.target == target.target:
            return shape
        step, size = (shape.stride or 0) * (source.target.size or 0), target.target.size
        return Shape(step // size) if step and size and not step % size else VARYING
    if not (t.is_integer(source) and t.is_integer(target) and is_index_type(target)):
        return VARYING
    if shape.bounded:
        return shape
    if target.bits > source.bits and not shape.exact:
        return VARYING
    keeps_values = target.bits > source.bits and (source.kind, target.kind) != (
        "signed",
        "unsigned",
    )
    return replace(shape, exact=keeps_values)


def offset(pointer: Shape, index: Shape, index_type: t.Type, sign: int = 1) -> Shape:
    """A pointer moved by an index. A 32-bit index that wraps moves it by 2**32 elements."""
    if pointer.stride is None or index.stride is None or (index_type.size != 8 and not index.exact):
        return VARYING
    return Shape(pointer.stride + sign * index.stride)
