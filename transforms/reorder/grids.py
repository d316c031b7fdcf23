"""The two kinds of grid that can be reordered: the user's own, and one read from `%` and `/`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from cltrans import toolkit as tk
from cltrans.toolkit import cost, requirements, tree, types

from .digits import Digits


@dataclass
class GivenGrid:
    values: tk.Values

    @property
    def axes(self) -> list[tk.regrid.Axis]:
        return tk.regrid.axes_of(self.values)

    @property
    def steps(self) -> cost.Steps:
        """How the user's ids move along each axis."""
        return (1, 0, 0), (0, 1, 0), (0, 0, 1)

    @property
    def rank(self) -> int:
        return max(self.values.used_dimensions, default=0) + 1

    @property
    def used(self) -> list[int]:
        return sorted(self.values.used_dimensions)

    @property
    def requires(self) -> list[tk.Value]:
        return []

    def describe(self, order: Sequence[int]) -> str:
        return f"dimensions in the order {', '.join(map(str, order[: self.rank]))}"

    def map(self, new: tk.regrid.Regridding, order: Sequence[int]) -> None:
        for position, old in enumerate(order):
            if position != old:
                new.answers[f"get_global_id({old})"] = tk.expression(f"get_global_id({position})")


@dataclass
class SplitGrid:
    digits: Digits

    @property
    def axes(self) -> list[tk.regrid.Axis]:
        steps = [tk.as_formula(each) for each in self.digits.steps]
        sizes = [tk.fold("/", carry, step) for step, carry in pairwise(steps)]
        last = tk.regrid.Axis(tk.fold("ceil_div", requirements.SIZES[0], steps[-1]), may_grow=1)
        return [*map(tk.regrid.Axis, sizes), last, tk.regrid.Axis(1)][:3]

    @property
    def steps(self) -> cost.Steps:
        return [*((cost.guess(each), 0, 0) for each in self.digits.steps), (0, 0, 0)][:3]

    @property
    def rank(self) -> int:
        return len(self.digits.steps)

    @property
    def used(self) -> list[int]:
        return list(range(self.rank))

    @property
    def requires(self) -> list[tk.Value]:
        sizes, offsets = requirements.SIZES, requirements.OFFSETS
        is_a_line = tk.formula("==", sizes[1] * sizes[2], 1)
        starts_at_0 = tk.formula("==", tk.formula("max", *offsets), 0)
        # The grid is rounded up to a whole step, which must not make it much larger.
        is_whole = tk.fold("<=", tk.as_formula(self.digits.steps[-1]), sizes[0])
        return [is_a_line, starts_at_0, *self.digits.requires, is_whole]

    def describe(self, order: Sequence[int]) -> str:
        text = f"a {self.rank}-D grid in place of % and /"
        return text + ("" if order[0] == 0 else ", turned so that it runs along memory")

    def map(self, new: tk.regrid.Regridding, order: Sequence[int]) -> None:
        ids = [f"get_global_id({order.index(axis)})" for axis in range(self.rank)]
        whole = tk.expression(ids[-1])
        for id_, axis in zip(ids[-2::-1], self.axes[self.rank - 2 :: -1], strict=True):
            size = new.passed(f"end_{'xyz'[int(id_[-2])]}", axis.size)
            whole = tk.expression(f"$outer * $size + {id_}", outer=whole, size=size)
        # Variables, since the kernel's own calls of `get_global_id` are still to be mapped.
        parts = [
            new.declared(f"id_{'xyz'[axis]}", tk.expression(id_)) for axis, id_ in enumerate(ids)
        ]
        flat = new.declared("flat_id", whole)
        new.strays.append(
            tk.expression("$id >= $end", id=flat, end=new.passed("size_x", requirements.SIZES[0]))
        )
        new.answers |= {f"get_global_id({d})": tk.literal(0, types.ULONG) for d in (1, 2)}
        new.answers["get_global_id(0)"] = flat
        places: dict[tree.Node, tree.Node] = {
            node: tk.expression("($T)$id", T=node.type.plain, id=tk.copied(parts[axis], {}))
            for node, axis in self.digits.places.items()
        }
        new.kernel = tk.checked(tk.replaced(new.kernel, places))
