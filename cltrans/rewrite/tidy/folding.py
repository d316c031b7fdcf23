"""Folding integer constants: `at - 1 + 8` is `at + 7`, `1 * n` is `n`, and `if (0)` goes."""

from cltrans.analysis.jumps import body_of
from cltrans.rewrite.statements import carrying, map_statements
from cltrans.rewrite.templates import expression, literal
from cltrans.rewrite.tidy.facts import Facts
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check.conversions import value_type
from cltrans.syntax.check.operators import NEGATED
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.visit import N, as_written, map_children, walk

_NEUTRAL_RIGHT = {"+": 0, "-": 0, "|": 0, "^": 0, "<<": 0, ">>": 0, "*": 1, "/": 1}
_NEUTRAL_LEFT = {"+": 0, "|": 0, "^": 0, "*": 1}
_LITERAL_TYPES = (t.INT, t.UINT, t.LONG, t.ULONG)


def folded(node: N, facts: Facts) -> N:
    def fold(part: tree.Node) -> tree.Node:
        if isinstance(part, tree.SizeOf) or not facts.is_new(part):
            return part
        part = map_children(part, fold)
        if isinstance(part, tree.Stmt):
            return map_statements(part, lambda each: _live_code(each, facts))
        new = _simpler(part, facts) if isinstance(part, tree.Binary | tree.Conditional) else None
        # Another type could choose another overload, or wrap elsewhere.
        is_alike = new and isinstance(part, tree.Expr) and value_type(new) == part.type
        return as_written(new) if new and is_alike else part

    return map_children(node, fold)


def _live_code(node: tree.Stmt, facts: Facts) -> list[tree.Stmt]:
    """Of an `if` whose condition is known, the side that runs."""
    if not isinstance(node, tree.If):
        return [node]
    parsed = node.origin and node.origin.parsed
    was_known = isinstance(parsed, tree.If) and integer_value(parsed.condition) is not None
    outcome = integer_value(node.condition)
    if outcome is None or was_known:
        return [node]
    if any(isinstance(each, tree.Label | tree.Case | tree.Pragma) for each in walk(node)):
        return [node]
    side = node.then if outcome else node.otherwise
    has_scope = any(isinstance(each, tree.Declaration) for each in body_of(side))
    live = [side] if side and has_scope else list(body_of(side))
    return live if not live or live[0].origin else carrying(node, live)


def _simpler(expr: tree.Binary | tree.Conditional, facts: Facts) -> tree.Expr | None:
    if not (t.is_integer(expr.type) or isinstance(expr.type, t.Pointer)):
        return None
    if isinstance(expr, tree.Conditional):
        test = _number(expr.condition)
        return None if test is None else expr.then if test else expr.otherwise
    if _is_distance_to_itself(expr):  # PoCL's compiler crashes on it, unless it optimises
        return literal(0, t.LONG)
    left, right = _number(expr.left), _number(expr.right)
    if left is not None and right is not None:
        value = integer_value(expr)
        type_ = next((each for each in _LITERAL_TYPES if each == expr.type), None)
        return literal(value, type_) if value is not None and type_ else None
    if expr.op in ("&&", "||"):
        return _decided(expr, left, right)
    if expr.op == "+" and _is_zero_product(expr.left, facts):
        left = 0
    elif expr.op in ("+", "-") and _is_zero_product(expr.right, facts):
        right = 0
    if right is not None and right == _NEUTRAL_RIGHT.get(expr.op):
        return expr.left
    if left is not None and left == _NEUTRAL_LEFT.get(expr.op):
        return expr.right
    return _merged(expr, right) if right is not None and expr.op in ("+", "-") else None


def _decided(expr: tree.Binary, left: int | None, right: int | None) -> tree.Expr | None:
    """`1 && a < b` is `a < b`, and `0 && a < b` is 0."""
    is_and = expr.op == "&&"
    if left is not None and bool(left) != is_and:
        return literal(int(not is_and), t.INT)
    number, other = (left, expr.right) if left is not None else (right, expr.left)
    is_truth = getattr(as_written(other), "op", None) in (*NEGATED, "&&", "||", "!")
    return other if number is not None and bool(number) == is_and and is_truth else None


def _merged(expr: tree.Binary, number: int) -> tree.Expr | None:
    """`x + 1 + 2` as `x + 3`. That has no value on the way that the original lacks."""
    inner = expr.left
    if not isinstance(inner, tree.Binary) or inner.op not in ("+", "-"):
        return None
    if (first := _number(inner.right)) is None:
        return None
    total = (first if inner.op == "+" else -first) + (number if expr.op == "+" else -number)
    if abs(total) > t.INT.limits[1]:
        return None
    sign = "+" if total > 0 else "-"
    return expression(f"$x {sign} $n", x=inner.left, n=abs(total)) if total else inner.left


def _is_distance_to_itself(expr: tree.Binary) -> bool:
    match expr.op, as_written(expr.left), as_written(expr.right):
        case "-", tree.Name(type=t.Array(), symbol=one), tree.Name(symbol=other):
            return one is other
    return False


def _is_zero_product(expr: tree.Expr, facts: Facts) -> bool:
    expr = as_written(expr)
    if not (isinstance(expr, tree.Binary) and expr.op == "*" and t.is_integer(expr.type)):
        return False
    return 0 in (_number(expr.left), _number(expr.right)) and facts.is_pure(expr)


def _number(expr: tree.Expr) -> int | None:
    """The value of an integer in digits. A macro's name says more than its value, so it stays."""
    digits = expr = as_written(expr)
    while isinstance(digits, tree.Cast) or (isinstance(digits, tree.Unary) and digits.op == "-"):
        digits = as_written(digits.operand)
    if not isinstance(digits, tree.Literal) or not digits.text[0].isdigit():
        return None
    is_macro = digits.origin is not None and digits.origin.span.text.strip("( )") != digits.text
    return None if is_macro else integer_value(expr)
