"""Running a pass's hooks over the call graph."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from cltrans.core.obstacle import Obstacle
from cltrans.core.transformation import PassContext, Transformation
from cltrans.syntax.tree import Function, Module


@dataclass(frozen=True)
class Hooked(Transformation):
    order: ClassVar[Literal["callee-first", "caller-first"]] = "callee-first"

    def transform_function(
        self, function: Function, context: PassContext
    ) -> Function | Sequence[Function]:
        return function

    def apply(self, module: Module, context: PassContext) -> Module:
        new = {}
        for kernel in context.kernels:
            for function in context.analyses.call_graph.reachable(kernel):
                if function not in new:
                    try:
                        new[function] = self.transform_function(function, context)
                    except Obstacle as obstacle:
                        context.remark(kernel, str(obstacle), applied=False)
        return replace(module, items=tuple(new.get(item, item) for item in module.items))
