"""The values of the work-item functions, and how they bound each other."""

from collections.abc import Sequence

from cltrans.analysis.symbolic.polynomials import Atom, GridValue, Polynomial
from cltrans.syntax import types as t

LARGEST_GROUP = 1 << 16
LARGEST_ID = t.INT.limits[1]  # in a small grid
_LARGEST_GRID = 1 << 62


class Grid:
    """`group` is the work-group's shape where that is fixed. In a small grid, ids fit an `int`."""

    def __init__(self, group: Sequence[int] | None = None, is_small: bool = False) -> None:
        self._values: dict[tuple[str, int], Polynomial] = {}
        self._ids: list[tuple[Atom, Atom, Atom]] = []
        end = LARGEST_ID if is_small else _LARGEST_GRID
        for along in range(3):
            local_size = Polynomial.of(group[along]) if group else None
            local_size = local_size or self._new("get_local_size", along, 1, LARGEST_GROUP).value
            self._values["get_local_size", along] = local_size
            self._values["get_enqueued_local_size", along] = (
                local_size
                if group
                else self._new("get_enqueued_local_size", along, 1, LARGEST_GROUP).value
            )
            size = self._new("get_global_size", along, 1, end).value
            offset = self._new("get_global_offset", along, 0, end - 1).value
            groups = self._new("get_num_groups", along, 1, end).value
            in_group = self._new(
                "get_local_id", along, 0, (local_size.constant or LARGEST_GROUP) - 1
            )
            of_group = self._new("get_group_id", along, 0, end - 1)
            in_grid = self._new("get_global_id", along, 0, end - 1)
            in_group.facts = (local_size - in_group.value - 1,)
            in_grid.facts = in_grid.value - offset, offset + size - in_grid.value - 1
            of_group.facts = (
                groups - of_group.value - 1,
                -(of_group.value * local_size + in_group.value) + (end - 1),
            )
            for atom in in_grid, in_group, of_group:
                atom.sources = frozenset([atom])
            self._ids.append((in_grid, in_group, of_group))
        self.ids = frozenset(atom for atoms in self._ids for atom in atoms)

    def value(self, function: str, dimension: int) -> Polynomial | None:
        return self._values.get((function, dimension))

    def neighbours(self, dimension: int) -> tuple[Atom, Atom]:
        """The ids that grow by 1 from a work-item to the next one of its group."""
        return self._ids[dimension][:2]

    def at_most(self, group: Sequence[int]) -> list[Polynomial]:
        """What is not negative where no side of the work-group is longer than that of `group`."""
        sizes = (self._values["get_local_size", along] for along in range(3))
        return [-size + most for size, most in zip(sizes, group, strict=False) if size.atoms]

    def _new(self, function: str, dimension: int, least: int, most: int) -> Atom:
        atom = GridValue(function, dimension, limits=(least, most))
        self._values[function, dimension] = atom.value
        return atom
