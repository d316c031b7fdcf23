"""`Fault.MERGED_BITS`: where a constant picks some bits of one value and the rest of another, one
side gets a hidden zero added.

    (a & 255) | (b & ~255)    ->    (a & 255) | ((b & ~255) + zero)

With AVX-512, LLVM makes one instruction of a merge and of a choice between it and `a` or `b`, and
may then mix up its operands (llvm/llvm-project#157929). A sum leaves no merge to find. Scalar code
is cured too, since the driver may put it on vectors.
"""

from cltrans.analysis import Analyses
from cltrans.rewrite.templates import expression
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import as_written, update
from cltrans.workarounds import hidden_zero
from cltrans.workarounds.masks import Masks, operation
from cltrans.workarounds.workaround import Cured, Setting

# PoCL 7 sees through a volatile zero. Without the minus, the compiler knows all but one bit.
_ZERO = hidden_zero.Zero(
    "-(get_group_id(0) >= get_num_groups(0))",
    "Always 0. Without it, some drivers go wrong where a constant mask merges two values.",
)


def merges_bits(functions: list[tree.Function], analyses: Analyses) -> bool:
    return bool(Masks(functions, analyses, _ZERO.value).merges())


def with_hidden_zero(entry: tree.Function, setting: Setting) -> Cured:
    functions = setting.analyses.call_graph.reachable(entry)
    merges = Masks(functions, setting.analyses, _ZERO.value).merges()
    return hidden_zero.with_hidden_zero(entry, setting, merges, _hidden, _ZERO)


def _hidden(merge: tree.Expr, zero: Variable) -> tree.Expr:
    if isinstance(merge, tree.Binary | tree.Assign):
        op, (_, right) = operation(merge)
        # In one sum, a zero that is added and one that is subtracted would cancel.
        right = hidden_zero.plus(right, zero, "^" if op in "+-" else "+")
        return update(merge, **{"right" if isinstance(merge, tree.Binary) else "value": right})
    assert isinstance(merge, tree.Call)
    if t.is_integer(t.element_of(merge.type)):
        *values, mask = merge.arguments
        return update(merge, arguments=(*values, hidden_zero.plus(mask, zero)))
    return _on_integers(merge, zero)


def _on_integers(merge: tree.Call, zero: Variable) -> tree.Expr:
    """A `bitselect` or `copysign` of floats. Under fast math, a mask must not pose as a NaN."""
    element = t.element_of(merge.type)
    assert isinstance(element, t.Scalar)
    lanes = merge.type.length if isinstance(merge.type, t.Vector) else ""
    floats, bits = f"{element.name}{lanes}", f"{'int' if element.size == 4 else 'long'}{lanes}"

    def bits_of(value: tree.Expr) -> tree.Expr:
        cast = f"({floats})" * (as_written(value).type.plain != merge.type.plain)
        return expression(f"as_{bits}({cast}$v)", v=as_written(value))

    first, second, *given = map(bits_of, merge.arguments)
    mask = given[0] if given else expression(f"({bits})1 << {element.bits - 1}")
    text = f"as_{floats}(bitselect($a, $b, $mask))"
    return expression(text, a=first, b=second, mask=hidden_zero.plus(mask, zero))
