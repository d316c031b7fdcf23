"""What holds a kernel back, and what its author could change where no pass may."""

from collections.abc import Iterator
from contextlib import suppress

from cltrans import cost
from cltrans.analysis import Analyses, variables
from cltrans.analysis.obstacle import Obstacle
from cltrans.analysis.readable import require_readable
from cltrans.analysis.symbolic.accesses import Access
from cltrans.analysis.symbolic.polynomials import Unknown
from cltrans.analysis.values import Values
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.depth import deep_recursion
from cltrans.syntax.visit import as_written, find, walk
from cltrans.target.properties import Target

# The operations that a device does in the time that one byte takes to come from memory.
_GPU_BALANCE, _CPU_BALANCE = 8, 1
_MOST_NODES = 20_000


def advice(module: tree.Module, name: str, target: Target, is_mended: bool) -> list[str]:
    """`is_mended` says that a pass has changed how the kernel goes through memory."""
    analyses, kernel = Analyses(module), module.functions[name]
    with suppress(Obstacle), deep_recursion():
        require_readable(kernel, analyses)
        if analyses.call_graph.written_out_size(kernel) <= _MOST_NODES:
            values = Values(kernel, analyses, small_grid=True)
            shared = [x for x in values.accesses if x.space in ("global", "constant") and x.size]
            waste = [line for each in shared if (line := _waste(each, target, is_mended))]
            tips = (tip for f in analyses.call_graph.reachable(kernel) for tip in _tips(f))
            bound = f"as written, it is bound by {_bound(values, shared, target)}"
            return [*dict.fromkeys([bound, *waste, *tips, *_serial_sums(values, target)])]
    return []


def _bound(values: Values, shared: list[Access], target: Target) -> str:
    own = [each for each in shared if each.address.dimensions]
    moved = sum((each.size or 0) * cost.repeats(each.place.loops) for each in own)
    operations = cost.arithmetic(values)
    if any(each.synchronizes and each.writes for each in shared):
        return "its atomics, if many work-items meet at one address"
    if any("image" in getattr(each.node, "name", "") for each in values.accesses):
        return "its reads and writes of images"
    if operations > moved * (_GPU_BALANCE if target.is_gpu else _CPU_BALANCE):
        return f"arithmetic: about {operations / max(moved, 1):.0f} operations for each byte"
    is_scattered = any(cost.pattern(x, target) is cost.Pattern.SCATTERED for x in own)
    return "memory" + ", which it reads or writes in scattered pieces" * is_scattered


def _waste(access: Access, target: Target, is_mended: bool) -> str | None:
    if access.synchronizes or cost.fits_a_cache(access) or not access.object:
        return None
    if cost.pattern(access, target) is not cost.Pattern.SCATTERED:
        return None
    walks_a_row = any(access.stride(x.trip) == access.size for x in access.place.loops)
    if walks_a_row and not target.is_gpu:
        return None  # a CPU uses the rest of the line on the next trips
    verb, block = "write" if access.writes else "read", target.transfer_bytes[0]
    text = (
        f"{_line(access.node)}neighbouring work-items {verb} '{access.object.name}' far apart, "
        f"and each uses {access.size} of the {block} bytes that move"
    )
    if any(isinstance(x, Unknown) and x.value.dimensions for x in access.offset.leaves()):
        return f"{text}; sort the work-items by this subscript, if you can"
    return text if is_mended else f"{text}; store it so that dimension 0 runs along memory"


def _tips(function: tree.Function) -> Iterator[str]:
    for node in walk(function):
        if isinstance(node, tree.Binary) and node.type == t.DOUBLE:
            types = {as_written(each).type for each in (node.left, node.right)}
            has_literal = any(
                isinstance(as_written(x), tree.Literal) for x in (node.left, node.right)
            )
            if has_literal and t.FLOAT in types:
                yield f"{_line(node)}a constant with no f, such as 0.5, makes this a double"
        if isinstance(node, tree.Call) and node.name in ("pow", "powr") and not node.callee:
            power = as_written(node.arguments[1])
            if isinstance(power, tree.Literal) and power.value in (2, 3, 4):
                yield f"{_line(node)}a product is far faster than {node.name}, and nearly the same"


def _serial_sums(values: Values, target: Target) -> Iterator[str]:
    """No pass may split these, since the order of a sum of floats changes its result."""
    for loop in values.loops if target.is_gpu and values.used_dimensions <= {0} else ():
        own = set(variables.declared(loop.node))
        sums = (x for x in find(loop.node.body, tree.Assign) if x.op == "+=" and t.is_float(x.type))
        first = next((x for x in sums if not variables.used(x.target) & own), None)
        if first and not (loop.trips and loop.trips.constant):
            yield (
                f"{_line(first)}one work-item adds up this whole sum; with few work-items, "
                "let a work-group share each sum (the rounding will change)"
            )


def _line(node: tree.Node) -> str:
    return f"line {node.location.line}: " if node.location else ""
