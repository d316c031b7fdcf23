"""The base class of passes."""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, fields, replace
from typing import Any, ClassVar, Literal

from cltrans.analysis.obstacle import NothingToDo, Obstacle
from cltrans.errors import PassError
from cltrans.passes.context import PassContext
from cltrans.passes.registry import spec_name
from cltrans.plan.formula import Launch
from cltrans.syntax.tree import Function, Module
from cltrans.target.properties import Target

__all__ = ["Functions", "PassContext", "SearchSpace", "Transformation"]

_MOST_NODES = 20_000  # some 2,000 lines

Functions = Function | Sequence[Function]
SearchSpace = Mapping[str, Sequence[object]]  # by option, the likeliest value first


@dataclass(frozen=True)
class Transformation:
    """A pass: a frozen dataclass whose fields are its options, in Python and in spec strings.

    Override `apply`, or else the hooks that it calls. A hook gives what takes its function's
    place, or raises an `Obstacle` to leave it alone.
    """

    name: ClassVar[str]
    order: ClassVar[Literal["callee-first", "caller-first"]] = "callee-first"
    search_rank: ClassVar[int] = 50  # `tune` runs passes in rising order of it
    open_options: ClassVar[str] = ""  # a field that takes any other option, as name and number

    def apply(self, module: Module, context: PassContext) -> Module:
        """The rewritten module, or `module` itself if there is nothing to do."""
        kernels, graph = dict.fromkeys(context.kernels), context.analyses.call_graph
        functions = graph.reachable(*kernels)
        outcomes: dict[object, Sequence[Function]] = {}
        for function in functions if self.order == "callee-first" else functions[::-1]:
            outcomes[function] = self._hooked(function, function in kernels, context)
        context.add_default_remarks(f for f in functions if [f] != outcomes[f])
        items = (new for item in module.items for new in outcomes.get(item, (item,)))
        return replace(module, items=tuple(items))

    def stands_for(self, target: Target) -> Sequence["Transformation | str"]:
        """The passes that run in its place. By default, that is the pass itself."""
        return [self]

    def transform_kernel(self, kernel: Function, context: PassContext) -> Functions:
        """The hook for each of `context.kernels`. It gives what takes the kernel's place."""
        return self.transform_function(kernel, context)

    def transform_function(self, function: Function, context: PassContext) -> Functions:
        """The hook for each function that the kernels reach. It gives what takes its place."""
        return function

    @classmethod
    def search_space(cls, target: Target, launch: Launch) -> SearchSpace | None:
        """What `tune` tries. With None it leaves the pass out, and with {} it tries it as it is."""
        return None

    def require_modest_size(self, kernel: Function, context: PassContext) -> None:
        """Decline a huge kernel, which takes minutes to analyse, unless an option was given."""
        is_automatic = str(self).partition(":")[2] in ("", "exact=true")
        if is_automatic and context.analyses.call_graph.written_out_size(kernel) > _MOST_NODES:
            raise Obstacle("with its helpers it is huge; give the pass an option to wait for it")

    def __str__(self) -> str:
        """The spec string."""
        values = ((f, getattr(self, f.name)) for f in fields(self))
        given = {f.name: v for f, v in values if f.default is MISSING or v != f.default}
        given = dict(given.pop(self.open_options, ())) | given
        listed = ",".join(f"{key}={_spelled(value)}" for key, value in given.items())
        return spec_name(type(self), self.name) + (f":{listed}" if listed else "")

    def _hooked(self, function: Function, is_kernel: bool, context: PassContext) -> list[Function]:
        hook = self.transform_kernel if is_kernel else self.transform_function
        try:
            with context.undone_on_error():
                given: Any = hook(function, context)
                new = list(given) if isinstance(given, list | tuple) else [given]
                if not all(isinstance(each, Function) for each in new):
                    raise PassError(f"the pass '{self.name}' returned {given!r:.60} for a function")
                if function not in new and function.name in context.protected_functions:
                    raise Obstacle(f"'{function.name}' also serves a kernel with other passes")
        except Obstacle as obstacle:
            is_routine = isinstance(obstacle, NothingToDo)
            context.remark(
                function, str(obstacle), applied=False, at=obstacle.at, is_routine=is_routine
            )
            return [function]
        context.record_definitions(new)
        return new


def _spelled(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "+".join(map(str, value)) if isinstance(value, tuple) else str(value)
