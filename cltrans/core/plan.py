"""Launch plans: plain data that turns the user's launch into the real one."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from cltrans.core.formula import Launch, Value, evaluate

Grid = tuple[Value, Value, Value]


@dataclass(frozen=True)
class HiddenArgument:
    """A `ulong` that the entry takes after the arguments of the launch before it."""

    name: str
    value: Value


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

    def apply(self, launch: Launch) -> Launch | None:
        """None if a requirement does not hold."""
        if not all(evaluate(requirement, launch) for requirement in self.requires):
            return None

        def sizes(grid: Grid) -> tuple[int, ...]:
            return tuple(evaluate(value, launch) for value in grid[: len(launch.global_size)])

        return replace(
            launch,
            global_size=sizes(self.global_size) if self.global_size else launch.global_size,
            local_size=sizes(self.local_size) if self.local_size else launch.local_size,
            global_offset=sizes(self.global_offset) if self.global_offset else launch.global_offset,
            hidden=(*launch.hidden, *(evaluate(each.value, launch) for each in self.arguments)),
        )


@dataclass(frozen=True)
class Variant:
    """A kernel of the transformed source, and the stages that lead to its launch."""

    entry: str
    stages: tuple[Stage, ...] = ()

    def apply(self, launch: Launch) -> Launch | None:
        """None if the precondition, which is every stage's requirements, does not hold."""
        for stage in self.stages:
            following = stage.apply(launch)
            if following is None:
                return None
            launch = following
        return launch


@dataclass(frozen=True)
class LaunchPlan:
    """How to launch one of the user's kernels. The last variant is the baseline."""

    kernel: str
    variants: tuple[Variant, ...]

    def choose(
        self, launch: Launch, group_limit: Callable[[Variant], int] | None = None
    ) -> tuple[Variant, Launch]:
        """The first variant whose precondition holds. `group_limit` gives that of its entry."""
        for variant in self.variants:
            limit = group_limit(variant) if group_limit else launch.group_limit
            if real := variant.apply(replace(launch, group_limit=limit)):
                return variant, real
        raise AssertionError("a baseline has no precondition")
