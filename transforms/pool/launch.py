"""How the original launch becomes that of a pooled entry."""

from dataclasses import dataclass
from functools import partial, reduce
from typing import Literal

from cltrans import toolkit as tk
from cltrans.toolkit import Value, fold, formula, formulas

from .decision import LOCAL_BYTES_PER_ITEM, Decision
from .options import Options
from .rewrite.entry import Entry
from .stacks import LANES, Stack

_AXES = "xyz"
_GPU_GROUP, _FALLBACK_GROUP = 128, 64
# Stacks in use at once. Reused ones stay in cache; too few leave compute units idle.
_GPU_STACKS_PER_UNIT, _CPU_GROUPS_PER_UNIT = 2048, 32
_CACHE_LINES = 128  # a CPU's threads must not share one, nor the pair that it is fetched with
_LARGEST_STACK = 2**31 - 1  # subscripts of several dimensions are added up as `int`
_SHARE_OF_LARGEST_BUFFER = 4
_MARGIN = 1024  # the runtime's memory pool rounds sizes up by less than one part in this


def stages(
    decision: Decision, entry: Entry, target: tk.Target, options: Options
) -> tuple[tk.Stage, ...]:
    main = _Planner(decision, entry, target, options).stage()
    if not decision.grid.sees_groups or decision.has_original:
        return (main,)
    # Where the driver would choose the group, the plan must, since it counts the stacks.
    given = [formula("local_size", along) for along in range(3)]
    chosen = formula(
        "gcd", formula("global_size", 0), _power(formula("group_limit"), _FALLBACK_GROUP)
    )
    group = fold("select", given[0], given[0], chosen), *(fold("max", g, 1) for g in given[1:])
    return tk.Stage(local_size=_grid(list(group))), main


@dataclass(frozen=True)
class _Planner:
    decision: Decision
    entry: Entry
    target: tk.Target
    options: Options

    def stage(self) -> tk.Stage:
        decision, entry, options = self.decision, self.entry, self.options
        pitches = {
            stack: formulas.labelled(entry.pools[stack][1], self._pitch(stack))
            for stack in entry.pools
        }
        each = fold("+", *pitches.values())
        room = formulas.labelled("room", fold("/", self._budget(), fold("max", each, 1)))
        room = fold("*", fold("/", room, self._lanes), self._lanes)
        group = self._group(room)
        grid = self._reusing(group, room) if entry.space == "global" else self._whole(group)
        items = _product(grid if entry.space == "global" else group)
        slots = formulas.labelled("stacks", formulas.rounded_up(items, self._lanes))
        kind: Literal["scratch", "local"] = "scratch" if entry.space == "global" else "local"
        arguments = []
        for stack, (pool, size) in entry.pools.items():
            arguments += [
                tk.HiddenArgument(pool, fold("max", fold("*", slots, pitches[stack]), 1), kind),
                tk.HiddenArgument(size, pitches[stack]),
            ]
        arguments += [
            tk.HiddenArgument(name, formula("global_size", d)) for d, name in entry.sizes.items()
        ]
        if entry.status:
            capacity = decision.bytes[next(s for s in entry.pools if s in decision.checked)]
            arguments.append(tk.HiddenArgument(entry.status, capacity, "status"))
        requires: list[Value] = [tk.requirements.IDS_FIT_AN_INT] * decision.small_grid
        if decision.grid.sees_groups and decision.has_original:
            # With none given, the driver's choice of group would show in the results.
            requires.append(formula("<", 0, formula("local_size", 0)))
        if entry.space == "local" and not options.placement and len(decision.spaces) > 1:
            requires.append(fold("<=", each, LOCAL_BYTES_PER_ITEM))
        return tk.Stage(
            requires=tuple(test for test in requires if test != 1),
            limits=self._limits(each, fold("*", slots, each)),
            arguments=tuple(arguments),
            global_size=_grid(grid),
            local_size=None if decision.grid.sees_groups else _grid(group),
        )

    @property
    def _lanes(self) -> int:
        """Stacks come in blocks of this many."""
        return LANES if any(s.interleaved for s in self.entry.pools) else 1

    def _pitch(self, stack: Stack) -> Value:
        size = self.decision.bytes[stack]
        if stack.interleaved or stack in self.decision.checked:
            return size
        if self.target.runs_groups_on_one_thread:
            return formulas.rounded_up(size, _CACHE_LINES)
        if self.entry.space == "global":
            return size
        # An odd number of steps apart, neighbours start in different banks.
        step = max(stack.alignment, 4)
        return fold("*", fold("|", fold("ceil_div", size, step), 1), step)

    def _budget(self) -> Value:
        if self.entry.space == "local":
            return self._local_memory()
        device = formula("buffer_limit")
        given = self.options.max_bytes
        budget = fold("min", device, given) if given else device // _SHARE_OF_LARGEST_BUFFER
        return fold("*", fold("/", budget, _MARGIN + 1), _MARGIN)

    def _local_memory(self) -> Value:
        return tk.requirements.local_memory_for(len(self.entry.pools))

    def _limits(self, each: Value, total: Value) -> tuple[tk.Limit, ...]:
        purpose = "the fewest stacks that it can run with"
        if self.entry.space == "local":
            limits = [tk.Limit(total, self._local_memory(), purpose, "the free local memory")]
        else:
            limits = [
                tk.Limit(total, formula("buffer_limit"), purpose, "the device's largest buffer")
            ]
            if self.options.max_bytes:
                limits.insert(0, tk.Limit(total, self.options.max_bytes, purpose, "max_bytes"))
        bound, source = self.options.stack_bytes, "stack_bytes"
        known = [size for s, size in self.decision.bytes.items() if s not in self.decision.bounded]
        own = (
            [tk.Limit(fold("+", 0, *known), bound, "each work-item", source)]
            if bound and known
            else []
        )
        if not isinstance(each, int) or each > _LARGEST_STACK:
            own.append(tk.Limit(each, _LARGEST_STACK, "each work-item", "the largest stack"))
        return (*own, *limits)

    def _group(self, room: Value) -> list[Value]:
        if self.decision.grid.sees_groups:
            return [formula("local_size", along) for along in range(3)]
        if self.target.runs_groups_on_one_thread:
            return [1, 1, 1]
        size = _power(formula("group_limit"), _GPU_GROUP, room)
        across, down = (
            _power(fold("-", formula("global_size", d) * 2, 1)) if d in self.entry.sizes else 1
            for d in (0, 1)
        )
        wide = size if down == 1 else fold("max", fold("/", size, down), LANES)
        across = formulas.labelled("group_x", fold("min", size, wide, across))
        return [
            across,
            down
            if down == 1
            else formulas.labelled("group_y", fold("min", fold("/", size, across), down)),
            1,
        ]

    def _whole(self, group: list[Value]) -> list[Value]:
        if self.target.runs_groups_on_one_thread and not self.decision.grid.sees_groups:
            return self._reusing(group, self.target.compute_units * _CPU_GROUPS_PER_UNIT)
        return [
            formulas.rounded_up(formula("global_size", along), group[along]) for along in range(3)
        ]

    def _reusing(self, group: list[Value], room: Value) -> list[Value]:
        """As many groups as there is room for, each with about the same number of rounds."""
        grid: list[Value] = [formula("global_size", along) for along in range(3)]
        looped, units = list(self.entry.sizes), self.target.compute_units
        in_turn = self.target.runs_groups_on_one_thread
        smallest = _product([group[d] if d in looped else grid[d] for d in range(3)])
        if not self.decision.grid.may_wait:
            on_cpu = fold("*", smallest, units * _CPU_GROUPS_PER_UNIT)
            room = fold("min", room, on_cpu if in_turn else units * _GPU_STACKS_PER_UNIT)
        left = fold("max", fold("/", room, smallest), 1)
        # A CPU's threads take whole rows, and a GPU's groups work side by side along one.
        for along in reversed(looped) if in_turn else looped:
            wanted = fold("ceil_div", grid[along], group[along])
            count = fold("ceil_div", wanted, fold("ceil_div", wanted, left))
            count = formulas.labelled(f"groups_{_AXES[along]}", count)
            grid[along], left = fold("*", count, group[along]), fold("/", left, count)
        return grid


def _power(*limits: Value) -> Value:
    """The largest power of two within the limits, and at least 1."""
    return fold("floor_pow2", fold("min", *limits))


def _product(sizes: list[Value]) -> Value:
    return reduce(partial(fold, "*"), sizes)


def _grid(sizes: list[Value]) -> tk.Grid:
    return sizes[0], sizes[1], sizes[2]
