"""The pass. It changes the launch and leaves the kernel as it is."""

from dataclasses import dataclass
from math import prod

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle, formula, tree

from .legality import require_blind, require_stack_room

_LARGEST = 1 << 16
# For one dimension, and for more.
_GPU_SHAPES = (
    "128 512 64 256 1024 32",
    "32x4 64x4 16x16 32x16 128x1 32x8 16x8 8x8 256x1 32x32 64x2 8x32",
)
_CPU_SHAPES = ("64 256 16 1024 4 1", "64x1 16x1 4x16 16x16 1x16 1x1")


@dataclass(frozen=True)
class GroupSize(tk.Transformation):
    """Launch in work-groups of `size`, such as 32x8, where the kernel cannot tell."""

    name = "group"
    search_rank = 100
    size: tuple[int, ...] | str | None = None

    def __post_init__(self) -> None:
        if self.size is not None:
            object.__setattr__(self, "size", tk.shape_option("group:size", self.size, _LARGEST))

    @classmethod
    def search_space(cls, target: tk.Target, launch: tk.Launch) -> tk.SearchSpace:
        shapes = (_GPU_SHAPES if target.is_gpu else _CPU_SHAPES)[prod(launch.global_size[1:2]) > 1]
        return {"size": shapes.split()}

    def transform_kernel(self, kernel: tree.Function, context: tk.PassContext) -> tk.Functions:
        if self.size is None:
            raise Obstacle("only a measurement can choose; give a size, or run tune")
        sides = tk.sides_of(self.size)
        require_blind(kernel, context.analyses)
        if not context.target.is_gpu:
            require_stack_room(kernel, context.analyses, prod(sides))
        divides = tuple(
            formula("==", formula("remainder", formula("global_size", dimension), side), 0)
            for dimension, side in enumerate(sides)
            if side > 1
        )
        functions = [kernel]
        if context.is_original(kernel):
            # Under other macros the kernel might tell. New code gets guards, and a name of its own.
            # It is a copy, since drivers fail on a kernel that calls one which is not inlined.
            functions.append(tk.copy_of(kernel, context.names.fresh(f"{kernel.name}_grouped")))
        context.add_variant(kernel, functions[-1].name, tk.Stage(divides, local_size=sides))
        context.remark(kernel, f"groups of {self.size}, where they divide the grid", applied=True)
        return functions
