"""Launching a kernel that cannot see its work-groups on another grid, in groups of our choice.

The grid is rounded up to whole groups. A kernel that starts with `if (i >= n) return;` sends the
extra work-items away itself. Any other gets such a test.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from cltrans.analysis import Analyses
from cltrans.analysis.effects import dimension
from cltrans.analysis.grid_bounds import last_working_id
from cltrans.analysis.values import Values
from cltrans.plan.formula import Value, apply, fold, rounded_up
from cltrans.plan.polynomials import as_formula
from cltrans.plan.requirements import IDS_FIT_AN_INT, OFFSETS, SIZES
from cltrans.plan.variants import Grid, HiddenArgument, Stage
from cltrans.rewrite.entry import new_entry
from cltrans.rewrite.grid import map_grid
from cltrans.rewrite.templates import declare, expression, statement
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import find

_CONST = t.Qualifiers(const=True)


@dataclass(frozen=True)
class Axis:
    """One dimension of a grid."""

    size: Value
    offset: Value = 0
    # Whether work-items past the end may run. With None, the new entry sends them away.
    may_grow: Value | None = None


def axes_of(values: Values) -> list[Axis]:
    """The user's grid. `values` are the kernel's, for a small grid."""
    axes = []
    for along, (size, offset) in enumerate(zip(SIZES, OFFSETS, strict=True)):
        is_guarded = None
        if last := last_working_id(values, along):
            last_id = as_formula(last)
            is_guarded = fold("&", fold("<=", 0, last_id), fold("<", last_id, offset + size))
        axes.append(Axis(size, offset, is_guarded if along in values.used_dimensions else 0))
    return axes


@dataclass
class Regridding:
    """Collects the answers and hidden arguments of the new entry, and then builds it."""

    kernel: tree.Function
    analyses: Analyses
    names: Names
    answers: dict[str, tree.Expr] = field(default_factory=dict)  # see `map_grid`
    strays: list[tree.Expr] = field(default_factory=list)  # tests for work-items that must not run
    _hidden: dict[Value, Variable] = field(default_factory=dict)
    _prologue: list[tree.Stmt] = field(default_factory=list)

    def __post_init__(self) -> None:
        # Variables of different entries may have one name.
        module = self.analyses.module
        self._variables = Names.of(replace(module, items=(*module.items, self.kernel)))

    def declared(self, name: str, value: tree.Expr) -> tree.Expr:
        """A value of the new grid, which the entry works out first."""
        variable = Variable(self._variables.fresh(name), value.type.qualified(_CONST))
        self._prologue.append(declare(variable, value))
        return expression("$v", v=variable)

    def passed(self, name: str, value: Value) -> tree.Expr:
        """A value of the user's launch, which the entry gets as an argument."""
        if value not in self._hidden:
            self._hidden[value] = Variable(self._variables.fresh(name), t.ULONG)
        return expression("$v", v=self._hidden[value])

    def finish(
        self, axes: Sequence[Axis], group: Grid, suffix: str, comment: str, is_fixed: bool = False
    ) -> tuple[list[tree.Function], Stage]:
        """The new functions, the entry last, and the stage that leads to its launch.

        A group that `is_fixed` is plain numbers, which the entry then requires.
        """
        ends = [
            expression(f"get_global_id({along}) >= $end", end=self._end(along, axis))
            for along, axis in enumerate(axes)
            if axis.may_grow is None and axis.size != 1
        ]
        self._answer_about_the_grid()
        name = self.names.fresh(f"{self.kernel.name}_{suffix}")
        *helpers, mapped = map_grid(self.kernel, self.answers, self.analyses, self.names, suffix)
        tests = [statement("if ($c) return;", c=each) for each in ends + self.strays]
        entry = new_entry(
            mapped,
            name,
            comment,
            hidden=list(self._hidden.values()),
            prologue=[*self._prologue, *tests],
            dimensions=None,
            group_size=[each for each in group if isinstance(each, int)] if is_fixed else None,
        )
        x, y, z = sides = [
            side
            if axis.may_grow is None
            else fold("select", axis.may_grow, side, fold("gcd", side, axis.size))
            for axis, side in zip(axes, group, strict=True)
        ]
        sizes = [rounded_up(axis.size, side) for axis, side in zip(axes, sides, strict=True)]
        offsets = axes[0].offset, axes[1].offset, axes[2].offset
        return [*helpers, entry], Stage(
            requires=(IDS_FIT_AN_INT,),
            arguments=tuple(HiddenArgument(v.name, value) for value, v in self._hidden.items()),
            global_size=(sizes[0], sizes[1], sizes[2]),
            local_size=(x, y, z),
            global_offset=None if offsets == OFFSETS else offsets,
        )

    def _end(self, along: int, axis: Axis) -> tree.Expr:
        return self.passed(f"end_{'xyz'[along]}", fold("+", axis.offset, axis.size))

    def _answer_about_the_grid(self) -> None:
        """The kernel goes on seeing the sizes, the offsets and the rank that the user gave."""
        effects, graph = self.analyses.effects, self.analyses.call_graph
        called = filter(None, map(effects.definition, find(self.kernel, tree.Call)))
        functions = self.kernel, *graph.reachable(*called)
        calls = [call for each in functions for call in find(each, tree.Call) if not call.callee]
        for call in calls:
            if call.name == "get_work_dim":
                self.answers["get_work_dim()"] = self.passed("rank", apply("rank"))
            for name, values in ("size", SIZES), ("offset", OFFSETS):
                if call.name in (f"get_global_{name}", "get_global_linear_id"):
                    asked = dimension(call)
                    for along in (d for d in range(3) if asked in (d, None)):
                        passed = self.passed(f"{name}_{'xyz'[along]}", values[along])
                        self.answers[f"get_global_{name}({along})"] = passed
