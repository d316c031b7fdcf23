"""What bounds a kernel that a program launched, and which passes would apply to it."""

from math import prod

from cltrans.analysis import Analyses
from cltrans.analysis.readable import require_readable
from cltrans.analysis.values import Values
from cltrans.cost import Pattern, pattern
from cltrans.cost.demand import demand
from cltrans.intercept import times
from cltrans.intercept.news import Launched, Shape
from cltrans.intercept.reading import source_of
from cltrans.presets import standard_passes
from cltrans.runtime.peaks import Peaks
from cltrans.storage.selection import Selection
from cltrans.syntax.symbols import Symbol

_NEAR_THE_PEAK = 0.5
_LAUNCH_SECONDS = 15e-6


def bound_of(kernel: Launched, shape: Shape, total: times.Total, peaks: Peaks) -> str:
    source = source_of(kernel)
    module = source.unit_of(kernel.name).module
    function, analyses = module.functions[kernel.name], Analyses(module)
    require_readable(function, analyses)
    values, seconds = Values(function, analyses), max(total.seconds / total.count, 1e-9)
    sizes: dict[Symbol, int] = {
        function.parameters[at].symbol: n for at, n in shape.buffer_bytes.items()
    }
    asked = demand(values, shape.global_size, shape.values, sizes)
    memory, arithmetic = (
        asked.bytes / seconds / peaks.bytes,
        asked.operations / seconds / peaks.operations,
    )
    scattered = sorted({
        each.node.location.line
        for each in values.accesses
        if each.space in ("global", "constant") and each.size and each.node.location
        and pattern(each, source.target) is Pattern.SCATTERED
    })  # fmt: skip
    items = prod(shape.global_size)
    if max(memory, arithmetic) >= _NEAR_THE_PEAK:
        cause = "memory" if memory >= arithmetic else "arithmetic"
    elif seconds < _LAUNCH_SECONDS:
        cause = "the cost of launching"
    elif items < source.target.resident_items // 4:
        cause = f"having only {items:,} work-items"
    elif scattered:
        cause = f"scattered accesses at line {', '.join(map(str, scattered[:4]))}"
    else:
        cause = "latency" if source.target.is_gpu else "scalar code or latency"
    return (
        f"bound by {cause}; it reaches about {memory:.0%} of the peak in memory "
        f"and {arithmetic:.0%} in arithmetic"
    )


def passes_for(kernel: Launched) -> list[str]:
    source = source_of(kernel)
    remarks = source.transformed(Selection(standard_passes(source.choices)), kernel.name).remarks
    firsts = {each.transformation: each.message for each in reversed(remarks) if each.applied}
    return [f"{name} would apply: {text}" for name, text in reversed(firsts.items())]
