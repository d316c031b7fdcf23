"""One-to-one maps from an element's place in the source to its place in memory, in bytes."""

from dataclasses import dataclass
from typing import ClassVar

from cltrans.toolkit import Value, fold, formulas

from .analyse.lanes import Numbers


@dataclass(frozen=True)
class Skew:
    """A gap after every `row` bytes."""

    method: ClassVar[str] = "skew"
    effort: ClassVar[float] = 0.25  # the arithmetic of one access, in cycles of local memory
    row: int
    gap: int

    @property
    def period(self) -> int:
        """Moving by a multiple of this, before or after the map, comes to the same."""
        return self.row

    def moved(self, offsets: Numbers) -> Numbers:
        return offsets + offsets // self.row * self.gap

    def size(self, size: Value) -> Value:
        return fold("+", size, fold("*", fold("/", fold("-", size, 1), self.row), self.gap))

    def __str__(self) -> str:
        return f"skewed by {self.gap} bytes after every {self.row}"


@dataclass(frozen=True)
class Swizzle:
    """Within each `span` bytes, pieces of `step` bytes change places by their row's number."""

    method: ClassVar[str] = "swizzle"
    effort: ClassVar[float] = 0.5
    row: int
    step: int
    span: int  # it divides `row`

    @property
    def period(self) -> int:
        return self.row * self.span // self.step

    def moved(self, offsets: Numbers) -> Numbers:
        return offsets ^ (offsets // self.row * self.step % self.span)

    def size(self, size: Value) -> Value:
        return formulas.rounded_up(size, self.span)

    def __str__(self) -> str:
        return f"swizzled in rows of {self.row} bytes"


@dataclass(frozen=True)
class RowPadding:
    """An array of several dimensions whose inner ones are longer."""

    method: ClassVar[str] = "padding"
    effort: ClassVar[float] = 0
    element: int
    lengths: tuple[int, ...]  # of the inner dimensions, outermost first
    extra: tuple[int, ...]

    def moved(self, offsets: Numbers) -> Numbers:
        rest, moved = divmod(offsets, self.element)
        stride = self.element
        for length, extra in zip(self.lengths[::-1], self.extra[::-1], strict=True):
            rest, index = divmod(rest, length)
            moved, stride = moved + index * stride, stride * (length + extra)
        return moved + rest * stride

    def size(self, size: Value) -> Value:
        for length, extra in zip(self.lengths, self.extra, strict=True):
            size = fold("*", fold("/", size, length), length + extra)
        return size

    def __str__(self) -> str:
        pairs = zip(self.lengths, self.extra, strict=True)
        return "padded to []" + "".join(f"[{n}{f' + {more}' * bool(more)}]" for n, more in pairs)


Layout = Skew | Swizzle | RowPadding
