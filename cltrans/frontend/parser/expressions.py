"""Converting pycparser's expressions: names are resolved and types derived on the way up."""

from abc import ABC, abstractmethod
from typing import Any

from pycparser import c_ast

from cltrans.frontend.parser.grammar import Piece
from cltrans.frontend.parser.scope import Scope
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import CONSTANTS
from cltrans.syntax.check import typed
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.literals import character_codes, read_character, read_number
from cltrans.syntax.symbols import Constant, Signature, Symbol

_VENDOR_PREFIXES = ("__", "CLK_", "CL_")


class ExpressionReader(Scope, ABC):
    @abstractmethod
    def type_name(self, node: Any) -> t.Type:
        """The type in a cast or a `sizeof`."""

    def _made(self, kind: Any, first: int, last: int, *fields: Any, **named: Any) -> tree.Expr:
        expr: tree.Expr = typed(kind(*fields, origin=self.origin(first, last), **named))
        return self.as_parsed(expr)

    def _joined(self, kind: Any, op: str, left: tree.Expr, right: tree.Expr) -> tree.Expr:
        return self._made(kind, _first(left), _last(right), op, left, right)

    def expression(self, node: Any) -> tree.Expr:
        match node:
            case Piece():
                return self._piece(node)
            case tree.Expr():
                return node
            case c_ast.BinaryOp():
                left = self.expression(node.left)
                return self._joined(tree.Binary, node.op, left, self.expression(node.right))
            case c_ast.Assignment():
                target = self.expression(node.lvalue)
                return self._joined(tree.Assign, node.op, target, self.expression(node.rvalue))
            case c_ast.ArrayRef():
                base, index = self.expression(node.name), self.expression(node.subscript)
                return self._made(tree.Index, _first(base), _last(index) + 1, base, index)
            case c_ast.StructRef():
                base, arrow = self.expression(node.name), node.type == "->"
                name = node.field.name
                return self._made(tree.Member, _first(base), node.field.coord, base, name, arrow)
            case c_ast.FuncCall():
                return self._call(node)
            case c_ast.UnaryOp():
                return self._unary(node)
            case c_ast.Cast():
                return self._cast(node)
            case c_ast.TernaryOp():
                parts = [self.expression(part) for part in (node.cond, node.iftrue, node.iffalse)]
                return self._made(tree.Conditional, _first(parts[0]), _last(parts[2]), *parts)
            case c_ast.ExprList():
                result = self.expression(node.exprs[0])
                for part in node.exprs[1:]:
                    result = self._joined(tree.Binary, ",", result, self.expression(part))
                return result
            case c_ast.CompoundLiteral():
                type_, values = self.type_name(node.type), self.expression(node.init)
                return self._made(
                    tree.CompoundLiteral, node.coord, _last(values), values, type=type_
                )
        raise self.unsupported("this expression", node.coord)

    def _piece(self, piece: Piece) -> tree.Expr:
        first, last, inner = piece.first, piece.last, piece.inner
        match piece.kind:
            case "name":
                return self._name(inner, first)
            case "constant":
                return self._constant(inner, first)
            case "string":
                text = inner.value
                length = sum(len(character_codes(s.text)) for s in self.tokens[first : last + 1])
                string = t.Array(t.CHAR.qualified(t.Qualifiers("constant")), length + 1)
                return self._made(tree.Literal, first, last, text, None, type=string)
            case "group" | "size":
                expr = self.expression(inner)
                if expr.origin and self.holes is None:
                    expr.origin.first, expr.origin.last = first, last
                    expr.origin.grouped = piece.kind == "group"
                return expr
            case "braces":
                items = tuple([self.expression(item) for item in inner.exprs])
                return self._made(tree.InitList, first, last, items)
            case "designated":
                path = tuple(self._designator(step, first) for step in inner.name)
                return self._made(tree.Designated, first, last, path, self.expression(inner.expr))
        what = "a statement expression" if piece.kind == "block" else f"'{self.tokens[first].text}'"
        raise self.unsupported(what, first)

    def _designator(self, step: Any, at: int) -> str | int:
        if isinstance(step, c_ast.ID):
            return str(step.name)
        index = integer_value(self.expression(step.expr))
        if index is None:
            raise self.unsupported("this designator", at)
        return index

    def _name(self, name: str, at: int) -> tree.Expr:
        hole = self.holes.get(name) if self.holes else None
        if isinstance(hole, tree.Expr):
            return hole
        symbol = hole if isinstance(hole, Symbol) else self.lookup(name) or self._standard(name)
        if symbol is None and name.startswith(_VENDOR_PREFIXES):
            symbol = Constant(name, t.UNKNOWN)
        if symbol is None:
            advice = "; if it is a macro, give it with -D" * (name.isupper() and len(name) > 1)
            raise self.tokens[at].error(f"'{name}' is not declared{advice}")
        if isinstance(symbol, Signature):
            raise self.tokens[at].error(f"the function '{name}' can only be called")
        return self.as_parsed(tree.Name(symbol, type=symbol.type, origin=self.origin(at, at)))

    def _standard(self, name: str) -> Constant | None:
        """A constant of the standard, with the type that this dialect gives it.

        `M_PI` and its like stand for literals with no suffix, which may be floats.
        """
        constant = CONSTANTS.get(name)
        if constant and constant.type == t.DOUBLE != self.dialect.unsuffixed and name != "HUGE_VAL":
            return Constant(name, self.dialect.unsuffixed)
        return constant

    def _constant(self, text: str, at: int) -> tree.Expr:
        is_character = text.startswith("'")
        found = (read_character(text), t.INT) if is_character else None
        found_or_number = found or read_number(text, self.dialect.unsuffixed)
        if found_or_number is None:
            raise self.tokens[at].error(f"'{text[:40]}' is not a valid number")
        value, type_ = found_or_number
        return self.as_parsed(tree.Literal(text, value, type=type_, origin=self.origin(at, at)))

    def _call(self, node: Any) -> tree.Expr:
        named = node.name
        while isinstance(named, Piece) and named.kind == "group":
            named = named.inner
        if not isinstance(named, Piece) or named.kind != "name":
            raise self.tokens[node.coord].error("only a function can be called")
        name = named.inner
        callee = (self.holes or {}).get(name) or self.lookup(name)
        if isinstance(callee, Symbol) and isinstance(callee.type, t.Unknown):
            callee = callee if isinstance(callee, Signature) else None  # a block
        if callee is not None and not isinstance(callee, Signature):
            raise self.tokens[named.first].error(f"'{name}' is not a function")
        arguments = [self.expression(each) for each in (node.args.exprs if node.args else ())]
        last = _last(arguments[-1]) + 1 if arguments else node.name.last + 2
        name = callee.name if callee else name
        return self._made(tree.Call, node.name.first, last, name, tuple(arguments), callee)

    def _unary(self, node: Any) -> tree.Expr:
        if node.op in ("sizeof", "vec_step", "__alignof__"):
            at = node.coord  # the piece around it knows the extent
            if isinstance(node.expr, c_ast.Typename):
                return self._made(tree.SizeOf, at, at, node.op, self.type_name(node.expr))
            return self._made(tree.SizeOf, at, at, node.op, t.UNKNOWN, self.expression(node.expr))
        operand = self.expression(node.expr)
        first, last = _first(operand), _last(operand)
        match node.op:
            case "p++" | "p--":
                return self._made(tree.Increment, first, last + 1, node.op[1:], operand, False)
            case "++" | "--":
                return self._made(tree.Increment, first - 1, last, node.op, operand, True)
            case "*":
                return self._made(tree.Dereference, first - 1, last, operand)
            case "&":
                return self._made(tree.AddressOf, first - 1, last, operand)
        return self._made(tree.Unary, first - 1, last, node.op, operand)

    def _cast(self, node: Any) -> tree.Expr:
        type_ = self.type_name(node.to_type)
        if not isinstance(type_, t.Vector):
            operand = self.expression(node.expr)
            return self._made(tree.Cast, node.coord, _last(operand), operand, type=type_)
        # To C, `(float2)(a, b).x` casts `(a, b).x`. To OpenCL, the literal comes first.
        outer, base = None, node.expr
        while isinstance(base, c_ast.StructRef | c_ast.ArrayRef):
            outer, base = base, base.name
        if not (isinstance(base, Piece) and base.kind == "group"):
            operand = self.expression(node.expr)
            return self._made(
                tree.VectorLiteral, node.coord, _last(operand), (operand,), type=type_
            )
        listed = base.inner.exprs if isinstance(base.inner, c_ast.ExprList) else [base.inner]
        parts = tuple([self.expression(part) for part in listed])
        literal = self._made(tree.VectorLiteral, node.coord, base.last, parts, type=type_)
        if outer is None:
            return literal
        outer.name = literal
        result = self.expression(node.expr)
        outer.name = base  # a template's nodes are read again
        return result


def _first(expr: tree.Expr) -> int:
    return expr.origin.first if expr.origin else 0


def _last(expr: tree.Expr) -> int:
    return expr.origin.last if expr.origin else 0
