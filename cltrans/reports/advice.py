"""What holds a kernel back, and what its author could change where no pass may."""

from collections.abc import Iterable, Iterator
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
_CLEARLY = 2
_ATOMIC_BYTES, _PIXEL_BYTES = 32, 16  # that take about as long to move
_MOST_NODES = 20_000


def advice(module: tree.Module, name: str, target: Target, is_mended: bool) -> list[str]:
    """`is_mended` says that a pass has changed how the kernel goes through memory."""
    analyses, kernel = Analyses(module), module.functions[name]
    with suppress(Obstacle), deep_recursion():
        require_readable(kernel, analyses)
        if analyses.call_graph.written_out_size(kernel) <= _MOST_NODES:
            values = Values(kernel, analyses, small_grid=True)
            shared = [x for x in values.accesses if x.space in ("global", "constant") and x.size]
            waste = (_waste(x, target, is_mended) or _gaps(x, shared, target) for x in shared)
            tips = (tip for f in analyses.call_graph.reachable(kernel) for tip in _tips(f))
            bound = f"as written, it is bound by {_bound(values, shared, target)}"
            return [
                *dict.fromkeys([bound, *filter(None, waste), *tips, *_serial_sums(values, target)])
            ]
    return []


def _bound(values: Values, shared: list[Access], target: Target) -> str:
    def times(accesses: Iterable[Access]) -> int:
        return sum(cost.repeats(each.place.loops) for each in accesses)

    own = [each for each in shared if each.address.dimensions]
    is_scattered = any(cost.pattern(x, target) is cost.Pattern.SCATTERED for x in own)
    memory = "memory" + ", which it reads or writes in scattered pieces" * is_scattered
    atomics = (each for each in shared if each.synchronizes and each.writes)
    pixels = (each for each in values.accesses if "image" in getattr(each.node, "name", ""))
    in_bytes = {
        memory: sum((each.size or 0) * cost.repeats(each.place.loops) for each in own),
        "its atomics, if many work-items meet at one address": _ATOMIC_BYTES * times(atomics),
        "its reads and writes of images": _PIXEL_BYTES * times(pixels),
    }
    moved, operations = max(sum(in_bytes.values()), 1), cost.arithmetic(values)
    balance = (_GPU_BALANCE if target.is_gpu else _CPU_BALANCE) * target.relative_cost("byte")
    if operations >= moved * balance * _CLEARLY:
        return f"arithmetic: about {operations / moved:.0f} operations for each byte"
    return max(in_bytes, key=in_bytes.__getitem__)


def _gaps(access: Access, shared: list[Access], target: Target) -> str | None:
    """Where neighbours step through small records, and all the accesses use little of each."""
    step = abs(cost.usual_step(access.offset) or 0)
    if not access.object or access.synchronizes or not 0 < step <= target.transfer_bytes[-1]:
        return None
    alike = {(x.offset, x.size or 0): x for x in shared if x.object is access.object}
    moving = {
        key: (y for y in x.place.loops if y.trip in key[0].sources) for key, x in alike.items()
    }
    used = sum(size * cost.repeats(loops) for (_, size), loops in moving.items())
    if 2 * used > step:
        return None
    return (
        f"{_line(access.node)}it uses {used} of every {step} bytes of '{access.object.name}', "
        "and the rest moves too; give that part an array of its own"
    )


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
        sums = (x for x in find(loop.node.body, tree.Assign) if _is_a_float_sum(x))
        first = next((x for x in sums if not variables.used(x.target) & own), None)
        if first and not (loop.trips and loop.trips.constant):
            yield (
                f"{_line(first)}one work-item adds up this whole sum; with few work-items, "
                "let a work-group share each sum (the rounding will change)"
            )


def _is_a_float_sum(write: tree.Assign) -> bool:
    value = as_written(write.value)
    adds = (
        isinstance(value, tree.Binary) and value.op == "+" and isinstance(write.target, tree.Name)
    )
    is_spelled_out = (
        write.op == "=" and adds and variables.used(write.target) <= variables.used(value)
    )
    return t.is_float(write.type) and (write.op == "+=" or is_spelled_out)


def _line(node: tree.Node) -> str:
    return f"line {node.location.line}: " if node.location else ""
