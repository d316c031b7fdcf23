"""The sizes, as users get them in a remark's `details`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import add

from cltrans import toolkit as tk
from cltrans.toolkit import Value, formulas

from .analyse.amounts import Amount
from .homes import Pooled
from .sizes import Need, Sizes, either


@dataclass(frozen=True)
class StackSize:
    """The bytes that one work-item needs, as formulas of the function's own parameters.

    None stands for a size that depends on data.
    """

    own: Value | None  # for its arrays
    total: Value | None  # with its largest call
    parameters: tuple[str, ...] = field(repr=False)

    def bytes(
        self,
        arguments: Mapping[str, int] | None = None,
        *,
        global_size: Sequence[int] = (1,),
        local_size: Sequence[int] = (1,),
    ) -> int | None:
        """`total`, for the parameters' values by name."""
        given = arguments or {}
        if strays := [name for name in given if name not in self.parameters]:
            raise tk.unknown("parameter", strays[0], self.parameters)
        if self.total is None:
            return None
        read = {each.operands[0] for each in formulas.parts(self.total) if each.op == "argument"}
        for position, name in enumerate(self.parameters):
            if position in read and name not in given:
                raise tk.UsageError(f"the size depends on '{name}', so give its value")
        values = tuple(int(given.get(name, 0)) for name in self.parameters)
        return formulas.evaluate(
            self.total, tk.Launch(tuple(global_size), tuple(local_size), arguments=values)
        )


class StackSizes(Mapping[str, StackSize]):
    """By the name of each function that needs a stack, callees first."""

    def __init__(self, sizes: Mapping[str, StackSize]) -> None:
        self._sizes = sizes

    def __getitem__(self, function: str) -> StackSize:
        return self._sizes[function]

    def __iter__(self) -> Iterator[str]:
        return iter(self._sizes)

    def __len__(self) -> int:
        return len(self._sizes)

    def __str__(self) -> str:
        def told(value: Value | None) -> str:
            return "a number of bytes that depends on data" if value is None else f"{value} bytes"

        return "\n".join(
            f"{name} needs {told(size.total)}"
            + f", {told(size.own)} its own" * (size.own != size.total)
            for name, size in self.items()
        )


def stack_sizes(versions: list[Pooled], sizes: Sizes) -> StackSizes:
    by_function: dict[str, list[Pooled]] = {}
    for version in (each for each in versions if each in sizes.with_arrays):
        by_function.setdefault(version.function.name, []).append(version)
    found = {}
    for name, same in by_function.items():
        function = same[0].function
        own, total = (
            reduce(either, [sizes.need(each, with_calls=calls) for each in same])
            for calls in (False, True)
        )
        names = tuple(parameter.symbol.name for parameter in function.parameters)
        found[name] = StackSize(_sum(own), _sum(total), names)
    return StackSizes(found)


def _sum(need: Need) -> Value | None:
    whole = reduce(add, need.values(), Amount())
    return None if whole.unknown else whole.value
