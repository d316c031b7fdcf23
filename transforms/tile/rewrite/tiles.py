"""An operand's tile, and its layout."""

from collections.abc import Iterable, Mapping
from functools import reduce

import numpy as np

from cltrans import toolkit as tk
from cltrans.toolkit import cost, expression, registers, tree, types

from ..analyse.operands import Axis, Form, Operand
from ..shapes import MOST_PADDING
from .frame import Frame

Position = Mapping[Axis, tree.Expr]  # in a tile
_WIDE_BYTES, _LINE_BYTES = 16, 64


class Tile:
    def __init__(self, operand: Operand, frame: Frame) -> None:
        self.operand, self._frame = operand, frame
        tiling, size = frame.tiling, operand.element.size or 1
        self.extents = {x: frame.shape.extent(x, tiling, frame.domain) for x in operand.axes}
        self.walk = sorted(operand.axes, key=lambda each: each == operand.grain)  # as memory runs
        self.width = min(self.extents[self.walk[-1]], frame.shape.lanes)  # lanes along the grain
        # A CPU copies fastest along the grain. Only a loop's vectors need the columns side by side.
        is_copied = frame.is_alone and (tiling.form is Form.TURN or not operand.spans(tiling.x))
        self._layout = self.walk if is_copied else list(operand.axes)
        # A window's tile has room for its widest border, most of which is never read.
        self.clears_its_rows = (
            frame.is_alone
            and tiling.form is Form.WINDOW
            and self.walk[-1].dimension == tiling.x
            and operand.box == frame.domain.box
        )
        *rows, row = (self.extents[each] for each in self._layout)
        element = operand.element
        element = element if frame.is_alone else element.qualified(types.Qualifiers("local"))
        self.memory = frame.fresh(
            f"{operand.name}_tile",
            array(element, *rows, row + self._padding(row, size)),
            *[alignment(frame)] * (size < _WIDE_BYTES),
        )

    def declaration(self) -> tree.Stmt:
        """A CPU fills only what it may load, yet may compute on whole rows."""
        is_cleared = self._frame.is_alone and self._frame.tiling.form is not Form.TURN
        is_cleared &= not self.clears_its_rows
        return zeroed(self.memory) if is_cleared else tk.declare(self.memory)

    def element(self, at: Position) -> tree.Expr:
        return subscripted(self.memory, [at[each] for each in self._layout])

    def _padding(self, row: int, size: int) -> int:
        """In elements. It spreads a column over the banks, or over the sets of a CPU's cache."""
        frame = self._frame
        if frame.is_alone:
            is_long = frame.tiling.form is Form.TURN and row * size > _LINE_BYTES
            return _LINE_BYTES // size if is_long else 0
        if self._layout == self.walk or not frame.target.banks:
            return 0
        banks = cost.Banks.of(frame.target)
        across, along = np.divmod(np.arange(banks.lanes(size)), self.width)

        def cycles(padding: int) -> int:
            offsets = (along * (row + padding) + across) * size
            return int(banks.cycles(offsets[None], size)[0])

        # From rows at aligned addresses, a work-item reads its neighbouring items at once.
        step = max(_WIDE_BYTES // size, 1) if frame.tiling.form is Form.PRODUCT else 1
        return min(range(0, MOST_PADDING // size + 1, step), key=cycles)


def alignment(frame: Frame) -> str:
    """For a GPU's wide reads, and so that a CPU's vectors do not straddle cache lines."""
    return f"__attribute__((aligned({_LINE_BYTES if frame.is_alone else _WIDE_BYTES})))"


def array(element: types.Type, *lengths: int) -> types.Type:
    return reduce(types.Array, reversed(lengths), element)


def subscripted(variable: tk.Variable, subscripts: Iterable[tk.Hole]) -> tree.Expr:
    whole = expression("$v", v=variable)
    return reduce(lambda a, n: expression("$a[$n]", a=a, n=n), subscripts, whole)


def zeroed(variable: tk.Variable) -> tree.Stmt:
    """The declaration of a number, a vector or a pointer, or of an array of those."""
    first = registers.zero(types.innermost(variable.type))
    for _ in types.dimensions(variable.type):
        first = tree.InitList((first,))
    return tk.declare(variable, first)
