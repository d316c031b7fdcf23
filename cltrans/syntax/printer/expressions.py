"""Printing expressions from the tree."""

from cltrans.syntax import tree
from cltrans.syntax.printer.declarators import type_name
from cltrans.syntax.types import Type
from cltrans.syntax.visit import as_written

COMMA, ASSIGNMENT, CONDITIONAL = range(3)
_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
BINARY = {",": COMMA} | {op: n for n, ops in enumerate(_LEVELS, 3) for op in ops.split()}
PREFIX, POSTFIX = 13, 14


def precedence(expr: tree.Expr) -> int:
    match expr:
        case tree.Binary():
            return BINARY[expr.op]
        case tree.Assign():
            return ASSIGNMENT
        case tree.Conditional():
            return CONDITIONAL
        case tree.Increment(prefix=False):
            return POSTFIX
        case tree.Unary() | tree.Dereference() | tree.AddressOf() | tree.Increment():
            return PREFIX
        case tree.Cast() | tree.SizeOf() | tree.VectorLiteral():
            return PREFIX
    return POSTFIX


def _operand_level(op: str, operand: tree.Expr, least: int) -> int:
    """Ask for parentheses where compilers warn and readers hesitate, as in `a & b == c`."""
    inner = as_written(operand)
    if not isinstance(inner, tree.Binary) or inner.op == op:
        return least
    return PREFIX if op in ("|", "^", "&", "<<", ">>") or (op, inner.op) == ("||", "&&") else least


class ExpressionPrinter:
    def operand(self, expr: tree.Expr, least: int, indent: str) -> str:
        """`expr` in a place that needs at least the precedence `least`."""
        expr = as_written(expr)
        text = self.expression(expr, indent)
        return f"({text})" if precedence(expr) < least else text

    def type_name(self, type_: Type) -> str:
        return type_name(type_, self.bound)

    def bound(self, expr: tree.Expr) -> str:
        return self.operand(expr, ASSIGNMENT, "")

    def listed(self, items: tuple[tree.Expr, ...], indent: str) -> str:
        return ", ".join([self.operand(item, ASSIGNMENT, indent) for item in items])

    def expression(self, expr: tree.Expr, indent: str) -> str:
        match expr:
            case tree.Name():
                return expr.symbol.name
            case tree.Literal():
                return expr.text
            case tree.Binary(op=op):
                left = self.operand(expr.left, _operand_level(op, expr.left, BINARY[op]), indent)
                least = _operand_level(op, expr.right, BINARY[op] + 1)
                joint = ", " if op == "," else f" {op} "
                return left + joint + self.operand(expr.right, least, indent)
            case tree.Assign():
                target = self.operand(expr.target, PREFIX, indent)
                return f"{target} {expr.op} {self.operand(expr.value, ASSIGNMENT, indent)}"
            case tree.Conditional():
                test = self.operand(expr.condition, CONDITIONAL + 1, indent)
                then = self.operand(expr.then, CONDITIONAL, indent)
                return f"{test} ? {then} : {self.operand(expr.otherwise, CONDITIONAL, indent)}"
            case tree.Call():
                return f"{expr.name}({self.listed(expr.arguments, indent)})"
            case tree.Index():
                base = self.operand(expr.base, POSTFIX, indent)
                return f"{base}[{self.operand(expr.index, COMMA, indent)}]"
            case tree.Member():
                base = self.operand(expr.base, POSTFIX, indent)
                return base + ("->" if expr.arrow else ".") + expr.name
            case tree.Increment(prefix=False):
                return self.operand(expr.target, POSTFIX, indent) + expr.op
            case tree.VectorLiteral():
                return f"({self.type_name(expr.type)})({self.listed(expr.parts, indent)})"
            case tree.InitList():
                return f"{{{self.listed(expr.items, indent)}}}"
            case tree.Designated():
                path = "".join([f"[{s}]" if isinstance(s, int) else f".{s}" for s in expr.path])
                return f"{path} = {self.operand(expr.value, ASSIGNMENT, indent)}"
            case tree.CompoundLiteral():
                values = self.operand(expr.initializer, COMMA, indent)
                text = f"({self.type_name(expr.type)}){values}"
                # A built-in such as `as_int` may be a macro, which would split it at a comma.
                return f"({text})" if "," in values else text
            case tree.SizeOf(operand=None):
                return f"{expr.op}({self.type_name(expr.subject)})"
            case tree.SizeOf(operand=tree.Expr() as operand):
                return f"{expr.op}({self.operand(operand, COMMA, indent)})"
        return self._prefixed(expr, indent)

    def _prefixed(self, expr: tree.Expr, indent: str) -> str:
        match expr:
            case tree.Unary():
                op, operand = expr.op, expr.operand
            case tree.Increment():
                op, operand = expr.op, expr.target
            case tree.Dereference():
                op, operand = "*", expr.pointer
            case tree.AddressOf():
                op, operand = "&", expr.operand
            case tree.Cast():
                op, operand = f"({self.type_name(expr.type)})", expr.operand
            case _:
                raise TypeError(f"cannot print {expr!r}")
        text = self.operand(operand, PREFIX, indent)
        return f"{op}({text})" if op[-1] in "+-&" and text[0] == op[-1] else op + text
