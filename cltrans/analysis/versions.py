"""One version of a function for each way in which its callers' objects are stored."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Generic, TypeVar

from cltrans.analysis.pointers import Flow, Region
from cltrans.errors import SourceError
from cltrans.syntax import tree
from cltrans.syntax.symbols import Symbol

H = TypeVar("H", bound=Hashable)
MAX_VERSIONS = 64  # of one function


class TooManyVersionsError(SourceError):
    def __init__(self, function: tree.Function) -> None:
        super().__init__(
            f"'{function.name}' would need over {MAX_VERSIONS} versions; "
            "pass it fewer kinds of arrays",
            function.origin.span if function.origin else None,
        )
        self.function = function


@dataclass(eq=False)
class Version(Generic[H]):
    flow: Flow
    homes: dict[Region, H | None]  # None where a region stays as it is
    callees: dict[tree.Call, Version[H]]

    @property
    def function(self) -> tree.Function:
        return self.flow.function

    def pointed_into(self, pointer: tree.Node | Symbol) -> H | None:
        region = self.flow.target(pointer)
        return self.homes[region] if region else None

    def home_of(self, lvalue: tree.Node | Symbol) -> H | None:
        region = self.flow.place(lvalue)
        return self.homes[region] if region else None


def versions(
    flows: dict[str, Flow], kernel: tree.Function, decide: Callable[[Region], H | None]
) -> list[Version[H]]:
    """Callees first, the kernel last. A region is decided in the outermost function that has it."""
    made: dict[tuple[str, tuple[H | None, ...]], Version[H]] = {}
    counts = dict.fromkeys(flows, 0)

    def version(flow: Flow, given: tuple[H | None, ...]) -> Version[H]:
        name = flow.function.name
        if (name, given) not in made:
            counts[name] += 1
            if counts[name] > MAX_VERSIONS:
                raise TooManyVersionsError(flow.function)
            homes = {r: home for r, home in zip(flow.interface, given, strict=False) if r}
            homes |= {region: decide(region) for region in flow.regions if region not in homes}
            callees = {}
            for call in flow.calls:
                passed = tuple(homes[region] if region else None for region in flow.at_call(call))
                callees[call] = version(flows[call.name], passed)
            made[name, given] = Version(flow, homes, callees)
        return made[name, given]

    version(flows[kernel.name], ())
    return list(made.values())
