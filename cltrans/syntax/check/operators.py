"""The operand and result types of the binary operators."""

from cltrans.syntax import tree
from cltrans.syntax import types as t

COMPARISONS = frozenset({"<", "<=", ">", ">=", "==", "!="})
LOGICAL = frozenset({"&&", "||"})
NEGATED = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}  # sides swapped
SHIFTS = frozenset({"<<", ">>"})
_INTEGER_ONLY = frozenset({"%", "&", "|", "^"}) | SHIFTS


def is_product(expr: tree.Expr) -> bool:
    """Whether it is a product of floats, which a compiler may fuse with a sum around it."""
    while isinstance(expr, tree.Unary) and expr.op in "+-":
        expr = expr.operand
    return isinstance(expr, tree.Binary) and expr.op == "*" and t.is_float(expr.type)


def lanes(type_: t.Type) -> int:
    return type_.length if isinstance(type_, t.Vector) else 1


def truth_type(operand: t.Type) -> t.Type:
    """What a comparison gives: `int`, or signed lanes as wide as the operand's."""
    if isinstance(operand, t.Vector):
        return t.Vector(t.signed(operand.element.bits), operand.length)
    return t.INT


def balanced(left: t.Type, right: t.Type) -> t.Type | None:
    """The type in which two numbers or vectors meet, if there is one."""
    if isinstance(left, t.Scalar) and isinstance(right, t.Scalar):
        return t.common_type(left, right)
    if isinstance(right, t.Vector):
        left, right = right, left
    if not isinstance(left, t.Vector):
        return None
    if isinstance(right, t.Scalar):
        return left if t.rank(right) <= t.rank(left.element) or right == t.BOOL else None
    return left if left == right else None


def signature(op: str, left: t.Type, right: t.Type) -> tuple[t.Type, t.Type, t.Type] | None:
    """The types that the operands convert to, and the result's. None if they do not suit `op`."""
    if op == ",":
        return left, right, right
    if isinstance(left, t.Unknown) or isinstance(right, t.Unknown):
        return left, right, t.UNKNOWN
    if op in LOGICAL and all(isinstance(side, t.Scalar | t.Pointer) for side in (left, right)):
        return left, right, t.INT
    if isinstance(left, t.Pointer) or isinstance(right, t.Pointer):
        result = _pointer_result(op, left, right)
        return None if result is None else (left, right, result)
    if op in _INTEGER_ONLY and not all(t.is_integer(t.element_of(s)) for s in (left, right)):
        return None
    if op in SHIFTS:
        if isinstance(left, t.Scalar):
            promoted = t.promoted(left)
            return (promoted, t.promoted(right), promoted) if isinstance(right, t.Scalar) else None
        return (left, right, left) if lanes(right) in (1, lanes(left)) else None
    common = balanced(left, right)
    if common is None:
        return None
    return common, common, truth_type(common) if op in COMPARISONS | LOGICAL else common


def _pointer_result(op: str, left: t.Type, right: t.Type) -> t.Type | None:
    if op in COMPARISONS:
        return t.INT if lanes(left) == lanes(right) else None
    if op in ("+", "-") and t.is_integer(right):
        return left
    if op == "+" and t.is_integer(left):
        return right
    both = isinstance(left, t.Pointer) and isinstance(right, t.Pointer)
    return t.LONG if op == "-" and both else None
