"""The pass. It changes the launch and leaves the source as it is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod

from cltrans.analysis import Analyses
from cltrans.analysis.groups import sees_groups
from cltrans.analysis.waiting import may_wait
from cltrans.core.formula import Launch, apply
from cltrans.core.obstacle import Obstacle
from cltrans.core.plan import Stage
from cltrans.core.readable import require_readable
from cltrans.core.target import Target
from cltrans.core.transformation import PassContext, Transformation
from cltrans.errors import UsageError
from cltrans.syntax import tree
from cltrans.syntax.types import open_bounds
from cltrans.syntax.visit import walk

_LARGEST = 1 << 16
_GPU_SHAPES = (
    "128 512 64 256 1024 32",
    "32x4 64x4 16x16 32x16 128x1 32x8 16x8 8x8 256x1 32x32 64x2 8x32",
)
_CPU_SHAPES = ("64 256 16 1024 4 1", "64x1 16x1 4x16 16x16 1x16 1x1")


@dataclass(frozen=True)
class GroupSize(Transformation):
    """Launch in work-groups of `size`, such as 32x8, where the kernel cannot tell."""

    name = "group"
    size: tuple[int, ...] | str | None = None

    def __post_init__(self) -> None:
        if self.size is not None:
            listed = self.size if isinstance(self.size, list | tuple) else str(self.size).split("x")
            words = [str(each) for each in listed]
            sides = [int(word) if word.isdecimal() and len(word) < 9 else 0 for word in words]
            if not (1 <= len(sides) <= 3 and 0 < prod(sides) <= _LARGEST):
                raise UsageError(
                    f"group:size is a work-group's shape such as 32x8, not {self.size!r}"
                )
            object.__setattr__(self, "size", "x".join(map(str, sides)))

    @classmethod
    def search_space(cls, target: Target, launch: Launch) -> Mapping[str, Sequence[object]]:
        shapes = (_GPU_SHAPES if target.is_gpu else _CPU_SHAPES)[prod(launch.global_size[1:2]) > 1]
        return {"size": shapes.split()}

    def apply(self, module: tree.Module, context: PassContext) -> tree.Module:
        for kernel in context.kernels:
            try:
                if self.size is None:
                    raise Obstacle("only a measurement can choose; give a size, or run tune")
                _require_blind(kernel, context.analyses)
            except Obstacle as obstacle:
                context.remark(kernel, str(obstacle), applied=False, at=obstacle.at)
                continue
            x, y, z, *_ = *map(int, str(self.size).split("x")), 1, 1
            divides = tuple(
                apply("==", apply("remainder", apply("global_size", dimension), side), 0)
                for dimension, side in enumerate((x, y, z))
                if side > 1
            )
            context.add_variant(kernel, kernel.name, Stage(divides, local_size=(x, y, z)))
            context.remark(
                kernel, f"groups of {self.size}, where they divide the grid", applied=True
            )
        return module


def _require_blind(kernel: tree.Function, analyses: Analyses) -> None:
    require_readable(kernel, analyses)
    functions = analyses.call_graph.reachable(kernel)
    items = (
        i for i in analyses.module.items if isinstance(i, tree.Function) and i.name == kernel.name
    )
    if any(
        "reqd_work_group" in word for i in items for word in (*i.specifiers, *i.symbol.attributes)
    ):
        raise Obstacle("it requires a work-group size of its own")
    if sees_groups(functions):
        raise Obstacle("it depends on its work-groups")
    addressed = {n.operand for f in functions for n in walk(f) if isinstance(n, tree.AddressOf)}
    for node in (node for function in functions for node in walk(function)):
        if isinstance(node, tree.Declarator) and open_bounds(node.symbol.type):
            raise Obstacle(
                f"the length of '{node.symbol.name}' is not constant; run pool first", node
            )
        if isinstance(node, tree.Loop) and may_wait(node, analyses.effects):
            raise Obstacle("this loop may wait for a work-item of its own group", node)
        is_access = isinstance(node, tree.Index | tree.Dereference | tree.Member)
        if (
            is_access
            and isinstance(node, tree.Expr)
            and node.type.qualifiers.volatile
            and node not in addressed
        ):
            raise Obstacle("a volatile access may rely on how work-items are scheduled", node)
