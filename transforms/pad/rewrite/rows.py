"""A skewed index that needs no map, since it is whole rows plus a place within one."""

from collections.abc import Callable

from cltrans import toolkit as tk
from cltrans.toolkit import addresses, expression, tree
from cltrans.toolkit import types as t

from ..layouts import Skew
from .declarations import plus
from .maps import times

_LONGEST_ROW = 1 << 20  # more is a negative number in an unsigned type


def stretched(
    indices: list[addresses.Term],
    size: int,
    layout: Skew,
    values: tk.Values,
    constants: tk.constants.Constants,
    rewritten: Callable[[tree.Expr], tree.Expr],
) -> list[tuple[int, tree.Expr]] | None:
    """The signed terms of `y * (ROW + 1) + x` for `y * ROW + x`, if `x` provably stays in a row."""
    row, gap = layout.row // size, layout.gap // size
    terms, least, most, is_changed = [], 0, 0, False
    for node, unit, sign in (term for index in indices for term in _summands(index)):
        scale, value = constants.size(unit) // size, None
        if scale % row == 0:
            value = expression(f"$i * ({scale} + {scale // row * gap})", i=rewritten(node))
        elif isinstance(node, tree.Binary) and node.op == "*" and scale == 1:
            for count, length in (node.left, node.right), (node.right, node.left):
                number = constants.value(tk.as_written(length)) or 0
                is_whole = 0 < number <= _LONGEST_ROW and number % row == 0
                if is_whole and not _may_wrap(node, values.range(count), number):
                    longer = plus(rewritten(length), number // row * gap)
                    value = expression("$i * $n", i=rewritten(count), n=longer)
        is_changed |= value is not None
        if value is None:
            low, high = sorted(sign * scale * end for end in values.range(node))
            least, most = least + low, most + high
            value = expression("$i" + times(scale), i=rewritten(node))
        terms.append((sign, value))
    kinds = {value.type.plain for _, value in terms}
    # Regrouped, an unsigned sum could wrap where the source's did not.
    may_wrap = t.UINT in kinds and (len(indices) > 1 or any(kind.size == 8 for kind in kinds))
    if least < 0 or most >= row or may_wrap:
        return None
    if not is_changed and len(indices) == 1 and constants.size(indices[0].unit) == size:
        return [(indices[0].sign, rewritten(indices[0].node))]
    return terms


def _may_wrap(product: tree.Expr, counts: tuple[int, int], length: int) -> bool:
    """An unsigned product may do so on purpose, and a longer row would then end elsewhere."""
    type_ = product.type
    return t.is_integer(type_) and type_.kind == "unsigned" and counts[1] * length > type_.limits[1]


def _summands(index: addresses.Term) -> list[addresses.Term]:
    node = tk.as_written(index.node)
    is_sum = isinstance(node, tree.Binary) and node.op in ("+", "-")
    if not (isinstance(node, tree.Binary) and is_sum and t.is_integer(node.left.type)):
        return [index._replace(node=node)]
    right = index._replace(node=node.right, sign=index.sign * (1 if node.op == "+" else -1))
    return [*_summands(index._replace(node=node.left)), *_summands(right)]
