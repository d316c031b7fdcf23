"""Launch plans: plain data that turns the user's launch into the real one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from cltrans.errors import LaunchError
from cltrans.plan.formula import Formula, Launch, Value, evaluate, parts
from cltrans.plan.parameters import Parameter

Grid = tuple[Value, Value, Value]
HiddenKind = Literal["ulong", "local", "scratch", "status"]


@dataclass(frozen=True)
class HiddenArgument:
    """What the entry takes after the arguments of the launch before it.

    ulong    the value itself
    local    that many bytes of local memory
    scratch  a buffer of that many bytes, which no other launch uses meanwhile
    status   a buffer of one `uint`, 0 at first. The kernel leaves there the bytes that a work-item
             needed if it needed more than it had; the value is what it had
    """

    name: str
    value: Value
    kind: HiddenKind = "ulong"


@dataclass(frozen=True)
class Limit:
    """A requirement on memory, which can say by how much it was missed."""

    needed: Value
    available: Value
    purpose: str  # completes "needs 100 bytes for ..."
    source: str  # completes "but ... is 50"

    def complaint(self, launch: Launch) -> str | None:
        needed, available = evaluate(self.needed, launch), evaluate(self.available, launch)
        if needed <= available:
            return None
        return f"needs {needed} bytes for {self.purpose}, but {self.source} is {available}"


@dataclass(frozen=True)
class Stage:
    """Maps a launch to a launch. Every formula reads the launch that comes in.

    A part of the grid that is None stays as it is. Dimensions that the launch lacks are dropped.
    """

    requires: tuple[Value, ...] = ()
    arguments: tuple[HiddenArgument, ...] = ()
    global_size: Grid | None = None
    local_size: Grid | None = None
    global_offset: Grid | None = None
    limits: tuple[Limit, ...] = ()
    resized: tuple[tuple[int, Value], ...] = ()  # local-memory arguments: position and new bytes

    @property
    def formulas(self) -> list[Formula]:
        """All that the stage is made of, operands first."""
        grids = (self.global_size, self.local_size, self.global_offset)
        return list(
            parts(
                *self.requires,
                *(side for limit in self.limits for side in (limit.needed, limit.available)),
                *(argument.value for argument in self.arguments),
                *(size for _, size in self.resized),
                *(size for grid in grids for size in grid or ()),
            )
        )

    def apply(self, launch: Launch) -> Launch | None:
        """None if a requirement or a limit does not hold."""
        if not all(evaluate(requirement, launch) for requirement in self.requires):
            return None
        if any(limit.complaint(launch) for limit in self.limits):
            return None

        def sizes(grid: Grid) -> tuple[int, ...]:
            return tuple(evaluate(value, launch) for value in grid[: len(launch.global_size)])

        values, left = [*launch.arguments, *launch.hidden], launch.local_memory_left
        for position, size in self.resized:
            left += values[position]
            values[position] = evaluate(size, launch)
            left -= values[position]
        for argument in self.arguments:
            values.append(evaluate(argument.value, launch))
            left -= values[-1] if argument.kind == "local" else 0
        return replace(
            launch,
            global_size=sizes(self.global_size) if self.global_size else launch.global_size,
            local_size=sizes(self.local_size) if self.local_size else launch.local_size,
            global_offset=sizes(self.global_offset) if self.global_offset else launch.global_offset,
            arguments=tuple(values[: len(launch.arguments)]),
            hidden=tuple(values[len(launch.arguments) :]),
            local_memory_left=left,
        )


@dataclass(frozen=True)
class Variant:
    """A kernel of the transformed source, and the stages that lead to its launch."""

    entry: str
    stages: tuple[Stage, ...] = ()

    @cached_property
    def hidden(self) -> tuple[HiddenArgument, ...]:
        return tuple(argument for stage in self.stages for argument in stage.arguments)

    def apply(self, launch: Launch) -> Launch | None:
        """None if the precondition, which is every stage's requirements, does not hold."""
        for stage in self.stages:
            following = stage.apply(launch)
            if following is None:
                return None
            launch = following
        return launch

    def complaint(self, launch: Launch) -> str:
        """Why the precondition does not hold."""
        for stage in self.stages:
            if found := next(filter(None, (each.complaint(launch) for each in stage.limits)), None):
                return found
            if unmet := [each for each in stage.requires if not evaluate(each, launch)]:
                return f"needs a launch with {unmet[0]}"
            launch = stage.apply(launch) or launch
        return ""


@dataclass(frozen=True)
class LaunchPlan:
    """How to launch one of the user's kernels. The last variant is the fallback.

    That is the original, unless no driver can build it. Then `baseline` is the spec of the pass
    whose output stands in for it in comparisons.
    """

    kernel: str
    variants: tuple[Variant, ...]
    baseline: str | None = None
    parameters: tuple[Parameter, ...] = ()  # the user's

    @cached_property
    def formulas(self) -> list[Formula]:
        return [f for variant in self.variants for stage in variant.stages for f in stage.formulas]

    @cached_property
    def arguments_read(self) -> frozenset[object]:
        """The positions of the arguments whose values matter."""
        return frozenset(each.operands[0] for each in self.formulas if each.op == "argument")

    def choose(
        self,
        launch: Launch,
        group_limit: Callable[[Variant], int] | None = None,
        own_local_memory: Callable[[Variant], int] | None = None,
    ) -> tuple[Variant, Launch]:
        """The first variant whose precondition holds. The callables tell of a variant's entry."""
        for variant in self.variants:
            given = replace(
                launch,
                group_limit=group_limit(variant) if group_limit else launch.group_limit,
                local_memory_left=launch.local_memory_left
                - (own_local_memory(variant) if own_local_memory else 0),
            )
            if real := variant.apply(given):
                return variant, real
        raise LaunchError(f"the kernel '{self.kernel}' {variant.complaint(given)}")
