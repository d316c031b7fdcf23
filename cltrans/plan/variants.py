"""Launch plans: plain data that turns the user's launch into the real one."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Literal

from cltrans.errors import LaunchError
from cltrans.plan.formula import Formula, Value, compiled, evaluate, parts
from cltrans.plan.launch import UNKNOWN_REGION, Launch, Region
from cltrans.plan.operations import BUFFER_READINGS, UnknownFactError
from cltrans.plan.parameters import Parameter

Grid = tuple[Value, Value, Value]
HiddenKind = Literal["ulong", "local", "scratch", "status"]
_STATUS_BYTES = 4


@dataclass(frozen=True)
class HiddenArgument:
    """An extra argument of a new entry. It follows those of the kernel that the entry replaces.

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
    """One pass's change to a launch. Every formula reads the launch that comes in.

    A part of the grid that is None stays as it is, and a local size that was not given stays so.
    Unless `rank` is set, the launch keeps its dimensions and gains those that the new grid needs:
    `global_size=(1, 1000, 1)` makes a 1-D launch 2-D.
    """

    requires: tuple[Value, ...] = ()
    arguments: tuple[HiddenArgument, ...] = ()
    global_size: Grid | None = None
    local_size: Grid | None = None
    global_offset: Grid | None = None
    limits: tuple[Limit, ...] = ()
    resized: tuple[tuple[int, Value], ...] = ()  # local-memory arguments: position and new bytes
    rank: Value | None = None

    @property
    def formulas(self) -> list[Formula]:
        """Every formula in the stage, operands first."""
        grids = (self.global_size, self.local_size, self.global_offset)
        return list(
            parts(
                *self.requires,
                *(side for limit in self.limits for side in (limit.needed, limit.available)),
                *(argument.value for argument in self.arguments),
                *(size for _, size in self.resized),
                *(size for grid in grids for size in grid or ()),
                self.rank or 0,
            )
        )

    @cached_property
    def _tests(self) -> Callable[[Launch], tuple[int, ...]]:
        fits = (Formula("<=", (each.needed, each.available)) for each in self.limits)
        return compiled([*self.requires, *fits])

    @cached_property
    def _values(self) -> Callable[[Launch], tuple[int, ...]]:
        """The size, the offset, the group, the rank, and then the arguments."""
        size = self.global_size or [Formula("global_size", (d,)) for d in range(3)]
        offset = self.global_offset or [Formula("global_offset", (d,)) for d in range(3)]
        group = self.local_size or [Formula("local_size", (d,)) for d in range(3)]
        arguments = *(size for _, size in self.resized), *(each.value for each in self.arguments)
        return compiled([*size, *offset, *group, self.rank or 0, *arguments])

    def __reduce__(self) -> tuple[object, ...]:
        return Stage, tuple(getattr(self, each.name) for each in fields(self))

    def apply(self, launch: Launch) -> Launch | None:
        """The new launch, or None if the stage does not suit this one.

        `cltrans_end_stage` in the C header follows the same rules.
        """
        try:
            if not all(self._tests(launch)):
                return None
            values = self._values(launch)
        except UnknownFactError:
            return None
        size, offset, group, rank = values[:3], values[3:6], values[6:9], values[9]
        needed = 3 if size[2] != 1 or offset[2] else 2 if size[1] != 1 or offset[1] else 1
        if self.rank is None:
            rank = max(needed, len(launch.global_size))
        elif not needed <= rank <= 3 or any(side > 1 for side in group[rank:]):
            return None
        group = group[:rank]
        # A local size that was not given reads as 0, and a pass fills up its grid with ones.
        is_left_open = not self.local_size or (min(group) == 0 and max(group) <= 1)
        return launch.but(
            global_size=size[:rank],
            local_size=None if is_left_open and not launch.local_size else group,
            global_offset=offset[:rank] if self.global_offset or launch.global_offset else None,
            **self._new_arguments(launch, values[10:]),
        )

    def complaint(self, launch: Launch) -> str:
        """Why `apply` gives None."""
        try:
            if found := next(filter(None, (each.complaint(launch) for each in self.limits)), None):
                return found
            if unmet := [each for each in self.requires if not evaluate(each, launch)]:
                return f"needs a launch with {unmet[0]}"
        except UnknownFactError as error:
            return f"needs to know {error}"
        return "needs a launch with other dimensions or other sizes"

    def _new_arguments(self, launch: Launch, new: tuple[int, ...]) -> dict[str, object]:
        count, left = len(launch.arguments), launch.local_memory_left
        values = [*launch.arguments, *launch.hidden]
        regions = [*launch.regions, *[UNKNOWN_REGION] * (len(values) + len(new))]
        for (position, _), size in zip(self.resized, new, strict=False):
            left += values[position] - size
            values[position] = size
        for argument, value in zip(self.arguments, new[len(self.resized) :], strict=True):
            values.append(value)
            if argument.kind == "local":
                left -= value
            elif argument.kind != "ulong":
                size = value if argument.kind == "scratch" else _STATUS_BYTES
                regions[len(values) - 1] = Region(-len(values), 0, size)
        return {
            "arguments": tuple(values[:count]),
            "hidden": tuple(values[count:]),
            "local_memory_left": left,
            "regions": tuple(regions[: max(len(values), len(launch.regions))]),
        }


@dataclass(frozen=True)
class Variant:
    """A kernel of the transformed source, and the stages that lead to its launch."""

    entry: str
    stages: tuple[Stage, ...] = ()
    # It only catches the odd launch that the variant before it cannot take, so passes skip it.
    is_backstop: bool = field(default=False, compare=False, repr=False)
    # Its registers and its groups are fitted to the device, so passes skip it too.
    is_final: bool = field(default=False, compare=False, repr=False)

    @cached_property
    def hidden(self) -> tuple[HiddenArgument, ...]:
        return tuple(argument for stage in self.stages for argument in stage.arguments)

    def apply(self, launch: Launch) -> Launch | None:
        """The entry's launch, or None if a stage does not suit."""
        for stage in self.stages:
            following = stage.apply(launch)
            if following is None:
                return None
            launch = following
        return launch

    def complaint(self, launch: Launch) -> str:
        """Why `apply` gives None."""
        for stage in self.stages:
            following = stage.apply(launch)
            if following is None:
                return stage.complaint(launch)
            launch = following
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

    @cached_property
    def buffers_read(self) -> frozenset[int]:
        """The positions of the arguments whose place or size in memory matters."""
        asked = {at for f in self.formulas if f.op in BUFFER_READINGS for at in f.operands}
        reads_all = any(f.op == "largest_buffer" for f in self.formulas) or any(
            isinstance(at, Formula) for at in asked
        )
        return frozenset(
            at
            for at, each in enumerate(self.parameters)
            if each.kind in ("buffer", "image") and (reads_all or at in asked)
        )

    def choose(
        self,
        launch: Launch,
        group_limit: Callable[[Variant], int] | None = None,
        own_local_memory: Callable[[Variant], int] | None = None,
    ) -> tuple[Variant, Launch]:
        """The first variant that suits the launch, and the launch of its entry.

        The callables give the driver's figures for a variant's entry.
        """
        for variant in self.variants:
            given = launch.but(
                group_limit=group_limit(variant) if group_limit else launch.group_limit,
                local_memory_left=launch.local_memory_left
                - (own_local_memory(variant) if own_local_memory else 0),
            )
            if real := variant.apply(given):
                return variant, real
        raise LaunchError(f"the kernel '{self.kernel}' {variant.complaint(given)}")
