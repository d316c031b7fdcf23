"""The size of a block, and which launches it suits."""

from dataclasses import dataclass, replace

from cltrans import toolkit as tk
from cltrans.toolkit import Value, fold

from .analyse.domain import Domain
from .analyse.operands import Axis, Form, Operand, Tiling

_CPU_TILE_BYTES = 48 << 10  # about its first cache
_REGISTER_BYTES = 256  # of a GPU's work-item, for its results
_UNROLLED_OPERATIONS = 320  # in one trip, for all its results
_UNROLLED_NODES = 12_000


@dataclass(frozen=True)
class Shape:
    """In a tiling with no `y`, the work-items past a group's first row only load."""

    group: tuple[int, int]
    results: tuple[int, int]  # for each work-item
    depth: int  # the trips of a strip, or the width of a window's border
    speed: int = 100  # for each result, in percent of the best shape's

    @property
    def lanes(self) -> int:
        return self.group[0] * self.group[1]

    def sides(self, tiling: Tiling) -> dict[int, int]:
        """Of the block, by the original's dimensions."""
        found = {tiling.x: self.group[0] * self.results[0]}
        return found if tiling.y is None else found | {tiling.y: self.group[1] * self.results[1]}

    def extent(self, axis: Axis, tiling: Tiling, domain: Domain) -> int:
        """Of a tile."""
        if axis.dimension is None:
            return self.depth
        trips = domain.trips[axis.loop.trip].constant if axis.loop else 1
        return self.sides(tiling)[axis.dimension] + min((trips or self.depth + 1) - 1, self.depth)

    def tile_bytes(self, tiling: Tiling, domain: Domain) -> int:
        """With room for padding."""
        return sum(self._bytes(each, tiling, domain) for each in tiling.tiled)

    def groups(self, tiling: Tiling, domain: Domain) -> list[Value]:
        """By the original's dimensions."""
        sides = self.sides(tiling)
        return [fold("ceil_div", domain.box.size(d), sides.get(d, 1)) for d in range(3)]

    def _bytes(self, operand: Operand, tiling: Tiling, domain: Domain) -> int:
        *rows, row = (self.extent(each, tiling, domain) for each in operand.axes)
        return max(rows, default=1) * (row * (operand.element.size or 1) + MOST_PADDING)


MOST_PADDING = 16  # bytes, after each row of a tile

_GPU = {
    Form.PRODUCT: (
        Shape((16, 16), (8, 8), 16),
        Shape((16, 16), (4, 4), 16, 75),
        Shape((16, 16), (2, 2), 32, 42),
    ),
    Form.WINDOW: (Shape((32, 8), (4, 4), 32), Shape((32, 8), (1, 2), 32)),
    Form.STREAM: (Shape((32, 8), (1, 1), 256), Shape((128, 2), (1, 1), 64)),
    Form.TURN: (Shape((32, 8), (2, 4), 0), Shape((32, 8), (1, 4), 0)),
}
_CPU = {
    Form.PRODUCT: Shape((1, 1), (64, 64), 64),
    Form.WINDOW: Shape((1, 1), (128, 16), 32),
    Form.STREAM: Shape((1, 1), (16, 1), 64),
    Form.TURN: Shape((1, 1), (64, 256), 0),
}
_GPU_FLAT_WINDOW, _CPU_FLAT_WINDOW = Shape((256, 1), (4, 1), 1024), Shape((1, 1), (64, 1), 1024)


@dataclass(frozen=True)
class Needs:
    """Of one item of the block."""

    kept_bytes: int
    operations: int  # in one trip
    nodes: int


def usual_shapes(tiling: Tiling, needs: Needs, target: tk.Target) -> list[Shape]:
    """The largest first."""
    is_flat_window = tiling.form is Form.WINDOW and tiling.y is None
    if target.runs_groups_on_one_thread:
        shape = _CPU_FLAT_WINDOW if is_flat_window else _CPU[tiling.form]
        if shape is _CPU[Form.WINDOW] and all(each.element.size == 1 for each in tiling.tiled):
            shape = replace(shape, results=(256, 16))
        while shape.results[0] * shape.results[1] * needs.kept_bytes > _CPU_TILE_BYTES and (
            smaller := _halved(shape)
        ):
            shape = smaller
        return [shape]
    shapes = [_GPU_FLAT_WINDOW] if is_flat_window else list(_GPU[tiling.form])
    most = min(
        _REGISTER_BYTES // max(needs.kept_bytes, 1),
        _UNROLLED_OPERATIONS // max(needs.operations, 1),
        _UNROLLED_NODES // needs.nodes,
    )
    fitting = [each for each in shapes if each.results[0] * each.results[1] <= most]
    return fitting or [replace(shapes[-1], results=(1, 1))]


def fitted(shape: Shape, tiling: Tiling, domain: Domain, target: tk.Target) -> Shape | None:
    """With tiles small enough for the target."""
    room = _CPU_TILE_BYTES if target.runs_groups_on_one_thread else target.local_memory_bytes - 1024
    if target.runs_groups_on_one_thread and tiling.form is Form.TURN:
        room = tk.CPU_GROUP_STACK_BYTES // 2
    if tiling.y is None:
        shape = replace(shape, results=(shape.results[0], 1))
    while shape.tile_bytes(tiling, domain) > room:
        if shape.depth > 8:
            shape = replace(shape, depth=shape.depth // 2)
        elif smaller := _halved(shape):
            shape = smaller
        else:
            return None
    return shape


def _halved(shape: Shape) -> Shape | None:
    columns, rows = shape.results
    if rows == columns == 1:
        return None
    return replace(shape, results=(columns, rows // 2) if rows >= columns else (columns // 2, rows))
