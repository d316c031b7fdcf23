"""All that is settled about a kernel before any code is written."""

from dataclasses import dataclass
from functools import cache, partial

from cltrans import toolkit as tk
from cltrans.toolkit import Effect, Obstacle, Value, formulas, symbols, tree, walk
from cltrans.toolkit import types as t

from . import homes
from .analyse.elements import Elements
from .analyse.grid import GridUse, grid_use
from .analyse.prepare import prepared
from .homes import Homes, Pooled
from .options import Options
from .report import StackSizes, stack_sizes
from .sizes import Need, Sizes
from .stacks import LANES, Stack, Stacks

# With larger stacks in local memory, too few work-items are resident to hide latency.
LOCAL_BYTES_PER_ITEM = 1500
_LEAST_GAIN = 1.1
_HUGE_BYTES = 16384  # as private arrays, so many take gigabytes of a GPU's memory


@dataclass(frozen=True)
class Decision:
    homes: Homes
    stacks: Stacks
    bytes: dict[Stack, Value]  # for one work-item
    bounded: frozenset[Stack]  # those whose size is the option's, so that they may overflow
    checked: frozenset[Stack]  # those of them where the kernel tests for that
    small_grid: bool  # the sizes hold only where ids fit an `int`
    report: StackSizes
    grid: GridUse
    spaces: tuple[str, ...]  # an entry for each, the preferred one first
    has_original: bool

    @property
    def versions(self) -> list[Pooled]:
        return self.homes.versions


def has_run_time_sizes(function: tree.Function, analyses: tk.Analyses) -> bool:
    written = (tk.written_type(node) for node in walk(function))
    return any(type_ and analyses.constants.is_run_time(type_) for type_ in written)


def has_original(kernel: tree.Function, analyses: tk.Analyses) -> bool:
    reachable = analyses.call_graph.reachable(kernel)
    return not any(has_run_time_sizes(function, analyses) for function in reachable)


def decide(
    kernel: tree.Function,
    analyses: tk.Analyses,
    target: tk.Target,
    options: Options,
    elements: Elements,
    names: tk.Names,
) -> Decision:
    """Raises an `Obstacle` where there is nothing to pool."""
    functions = analyses.call_graph.reachable(kernel)
    if not any(_may_declare_array(node) for function in functions for node in walk(function)):
        raise tk.NothingToDo("it has no private array")
    if target.address_bits != 64:
        raise Obstacle("pooling needs a device with 64-bit addresses")
    tk.require_readable(kernel, analyses)
    for function in functions:
        _check_lengths(function, analyses)
    functions = [prepared(function, analyses.constants, names) for function in functions]
    values = cache(partial(tk.Values, kernel, analyses, small_grid=True))
    found = homes.decide(functions, analyses, options, elements, target, values)
    stacks = Stacks(found.versions)
    if not stacks.all:
        causes = [Obstacle(*note) for note in found.notes.items()]
        raise causes[0] if causes else tk.NothingToDo(_none_chosen(options))
    tk.require_copyable(kernel)
    # A bound that the host finds may be far above the real need, which the option knows better.
    exact_only = options.stack_bytes is not None
    sizes = Sizes(found.versions, stacks, elements, analyses, exact_only, small_grid=False)
    need = sizes.need(found.versions[-1])
    if _unknown(need):  # then it is worth refusing the launches whose ids do not fit an `int`
        other = Sizes(found.versions, stacks, elements, analyses, exact_only, small_grid=True)
        if _unknown(other.need(found.versions[-1])) < _unknown(need):
            sizes, need = other, other.need(found.versions[-1])
    unknown = _unknown(need)
    each = _bytes(need, stacks, unknown, options)
    grid, original = grid_use(kernel, analyses), has_original(kernel, analyses)
    if not (spaces := _spaces(list(each.values()), grid, target, options, original)):
        raise Obstacle("its arrays could only go to global memory, which is no faster")
    if spaces[0] == "local" and original and options.must_gain:
        _require_gain(values(), tk.cost.plain_gpu_code(kernel, analyses), found, each, target)
    return Decision(
        homes=found,
        stacks=stacks,
        bytes=each,
        bounded=unknown,
        checked=unknown if options.check_bounds else frozenset(),
        small_grid=sizes.small_grid,
        report=stack_sizes(found.versions, sizes),
        grid=grid,
        spaces=spaces,
        has_original=original,
    )


def _require_gain(
    values: tk.Values,
    code: tk.cost.GpuCode,
    found: Homes,
    sizes: dict[Stack, Value],
    target: tk.Target,
) -> None:
    arrays = {array for version in found.versions for array in homes.pooled_arrays(version)}
    size = sum(each for each in sizes.values() if isinstance(each, int))
    if tk.cost.gain_in_local_memory(values, code, arrays, size, target) < _LEAST_GAIN:
        raise Obstacle("its arrays take too little of its time to gain from local memory; "
                       "name pool yourself to move them anyway")  # fmt: skip


def _unknown(need: Need) -> frozenset[Stack]:
    return frozenset(stack for stack, amount in need.items() if amount.unknown)


def _may_declare_array(node: tree.Node) -> bool:
    type_ = node.symbol.type if isinstance(node, tree.Declarator) else t.VOID
    is_private = type_.qualifiers.space in (None, "private")
    return isinstance(node, tree.Opaque) or (isinstance(type_, t.Array) and is_private)


def _check_lengths(function: tree.Function, analyses: tk.Analyses) -> None:
    for node in walk(function):
        type_ = tk.written_type(node) or t.VOID
        if not analyses.constants.is_run_time(type_):
            continue
        if isinstance(node, tree.Declarator) and isinstance(node.symbol, symbols.Typedef):
            raise Obstacle("write a run-time length on each array, not in a typedef", node)
        if isinstance(node, tree.Declarator) and isinstance(type_, t.Array):
            if type_.qualifiers.space not in (None, "private"):
                raise Obstacle("only a private array can be sized at run time; "
                               "take this one as an argument", node)  # fmt: skip
            if node.initializer:
                raise Obstacle("an array that is sized at run time cannot be initialised", node)
        for bound in t.open_bounds(type_):
            if not t.is_integer(bound.type):
                raise Obstacle("the length of an array must be an integer", bound)
            if analyses.effects.of(bound) & (Effect.ASSIGNS | Effect.WRITES):
                raise Obstacle(
                    "work out a length with side effects in a statement of its own", bound
                )


def _none_chosen(options: Options) -> str:
    if options.arrays or options.dimensions:
        return "none of its private arrays is among those asked for"
    least = homes.DEFAULT_MIN_BYTES if options.min_bytes is None else options.min_bytes
    return f"it has no writable private array of {least} bytes or more"


def _bytes(
    need: Need, stacks: Stacks, unknown: frozenset[Stack], options: Options
) -> dict[Stack, Value]:
    found: dict[Stack, Value] = {}
    for stack in stacks.all:
        amount = need.get(stack)
        if amount and amount.unknown:
            array, cause = amount.unknown
            if options.stack_bytes is None:
                text = tk.as_text(cause) if isinstance(cause, tree.Expr) else "this"
                raise Obstacle(f"the length of '{array}' depends on {text}, which the host cannot "
                               "work out; bound each work-item's stack with pool:stack_bytes=N, "
                               "or the length with min()", cause)  # fmt: skip
            found[stack] = formulas.rounded_up(
                options.stack_bytes, max(s.alignment for s in unknown)
            )
        else:
            found[stack] = amount.value if amount else 0
    return found


def _spaces(
    sizes: list[Value], grid: GridUse, target: tk.Target, options: Options, has_fallback: bool
) -> tuple[str, ...]:
    """Global memory stays behind local memory unless every launch fits there."""
    fixed = sum(size for size in sizes if isinstance(size, int))
    large = () if has_fallback and options.must_gain and fixed < _HUGE_BYTES else ("global",)
    if options.placement == "global" or not (options.placement or target.has_fast_local_memory):
        return large
    most = target.local_memory_bytes if options.placement else LOCAL_BYTES_PER_ITEM
    if fixed > most:
        return large
    always_fits = not grid.sees_groups and 2 * fixed * LANES <= target.local_memory_bytes
    return ("local",) if always_fits and has_fallback else ("local", *large)
