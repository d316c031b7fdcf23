"""Formulas that several passes need."""

from collections.abc import Iterable

from cltrans.plan.formula import Formula, Value, apply, fold
from cltrans.syntax import types
from cltrans.syntax.symbols import Symbol

SIZES = apply("global_size", 0), apply("global_size", 1), apply("global_size", 2)
OFFSETS = apply("global_offset", 0), apply("global_offset", 1), apply("global_offset", 2)
LOCAL_SIZES = apply("local_size", 0), apply("local_size", 1), apply("local_size", 2)
WORK_ITEMS = SIZES[0] * SIZES[1] * SIZES[2]

# What `Values(small_grid=True)` takes for granted, with room to round the grid up.
IDS_FIT_AN_INT = Formula(
    "<=",
    (apply("max", *(OFFSETS[d] + SIZES[d] for d in range(3))), 2**31 - 2**16),
    "ids that fit an int",
)


def divides(part: Value, whole: Value) -> Value:
    """A local size that was not given divides anything."""
    return fold("==", fold("remainder", whole, part), 0)


def local_memory_for(arguments: int) -> Value:
    """The bytes that so many more `__local` arguments can share. Drivers align each of them."""
    return fold("-", apply("local_memory_left"), 128 * arguments)


def any_of(conditions: Iterable[Value]) -> Value:
    listed = list(conditions)
    return fold("max", *listed) if listed else 0


def is_memory(parameter: Symbol) -> bool:
    """Whether it is a buffer or an image, which `apart` can be asked about."""
    type_ = parameter.type
    is_image = isinstance(type_, types.Handle) and type_.name.startswith("image")
    return is_image or (isinstance(type_, types.Pointer) and type_.space != "local")
