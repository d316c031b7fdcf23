"""The syntax tree: frozen, typed, and compared by identity, since analyses key on occurrences."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, TypeVar, dataclass_transform

from cltrans.errors import SourceError
from cltrans.location import Location
from cltrans.syntax.symbols import Signature, Symbol, Variable
from cltrans.syntax.tokens import Origin
from cltrans.syntax.types import UNKNOWN, Type

_Class = TypeVar("_Class")


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
def _node(cls: type[_Class]) -> type[_Class]:
    return dataclass(frozen=True, eq=False, repr=False)(cls)


@_node
class Node:
    child_fields: ClassVar[tuple[str, ...]] = ()  # in source order
    origin: Origin | None = field(default=None, kw_only=True)

    @property
    def location(self) -> Location | None:
        return self.origin.span.location if self.origin else None

    def error(self, message: str) -> SourceError:
        if self.origin is None:
            return SourceError(message)
        return self.origin.stream[self.origin.first].error(message)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} at {self.location or 'generated code'}>"


@_node
class Expr(Node):
    type: Type = field(default=UNKNOWN, kw_only=True)


@_node
class Literal(Expr):
    text: str
    value: int | float | None  # None for a string


@_node
class Name(Expr):
    symbol: Symbol


@_node
class Unary(Expr):
    child_fields = ("operand",)
    op: str  # + - ! ~
    operand: Expr


@_node
class Dereference(Expr):
    child_fields = ("pointer",)
    pointer: Expr


@_node
class AddressOf(Expr):
    child_fields = ("operand",)
    operand: Expr


@_node
class Increment(Expr):
    child_fields = ("target",)
    op: str  # ++ --
    target: Expr
    prefix: bool


@_node
class Binary(Expr):
    child_fields = ("left", "right")
    op: str  # also && || and the comma
    left: Expr
    right: Expr


@_node
class Assign(Expr):
    """With `=`, `value` has the target's type. With `+=`, it is the right operand of the `+`."""

    child_fields = ("target", "value")
    op: str
    target: Expr
    value: Expr


@_node
class Conditional(Expr):
    child_fields = ("condition", "then", "otherwise")
    condition: Expr
    then: Expr
    otherwise: Expr


@_node
class Convert(Expr):
    """An implicit conversion, an array's decay to a pointer included. It prints as its operand."""

    child_fields = ("operand",)
    operand: Expr


@_node
class Cast(Expr):
    child_fields = ("operand",)
    operand: Expr


@_node
class Call(Expr):
    child_fields = ("arguments",)
    name: str
    arguments: tuple[Expr, ...]
    callee: Signature | None = None  # None for a built-in


@_node
class Index(Expr):
    child_fields = ("base", "index")
    base: Expr
    index: Expr


@_node
class Member(Expr):
    """A struct's member, or components of a vector."""

    child_fields = ("base",)
    base: Expr
    name: str
    arrow: bool = False


@_node
class VectorLiteral(Expr):
    """`(float4)(a, b, c, d)`, and any cast to a vector type."""

    child_fields = ("parts",)
    parts: tuple[Expr, ...]


@_node
class InitList(Expr):
    child_fields = ("items",)
    items: tuple[Expr, ...]


@_node
class Designated(Expr):
    """`.member[index] = value` in an initialiser list."""

    child_fields = ("value",)
    path: tuple[str | int, ...]
    value: Expr


@_node
class CompoundLiteral(Expr):
    child_fields = ("initializer",)
    initializer: InitList


@_node
class SizeOf(Expr):
    """`sizeof`, `vec_step` or `__alignof__` of a type, or of an operand that is not evaluated."""

    child_fields = ("operand",)
    op: str
    subject: Type
    operand: Expr | None = None


@_node
class Stmt(Node):
    comment: str = field(default="", kw_only=True)  # printed in place of the origin's comments


@_node
class Declarator(Node):
    child_fields = ("initializer",)
    symbol: Symbol
    initializer: Expr | None = None


@_node
class Definition(Node):
    """The body of a struct or union (declarations) or of an enum (declarators)."""

    child_fields = ("members",)
    keyword: str
    tag: str | None
    members: tuple[Node, ...]
    attributes: tuple[str, ...] = ()


@_node
class Declaration(Stmt):
    child_fields = ("definition", "declarators")
    declarators: tuple[Declarator, ...]
    specifiers: tuple[str, ...] = ()  # typedef, static, extern and attributes
    definition: Definition | None = None
    bare: Type | None = None  # the type named where there is no declarator: `struct node;`


@_node
class ExprStmt(Stmt):
    child_fields = ("expr",)
    expr: Expr | None


@_node
class Block(Stmt):
    child_fields = ("statements",)
    statements: tuple[Stmt, ...]


@_node
class If(Stmt):
    child_fields = ("condition", "then", "otherwise")
    condition: Expr
    then: Stmt
    otherwise: Stmt | None = None


@_node
class Loop(Stmt):
    condition: Expr | None
    body: Stmt
    hints: tuple[str, ...] = field(default=(), kw_only=True)  # such as `#pragma unroll`


@_node
class While(Loop):
    child_fields = ("condition", "body")


@_node
class DoWhile(Loop):
    child_fields = ("body", "condition")


@_node
class For(Loop):
    child_fields = ("start", "condition", "step", "body")
    start: Stmt | None = None
    step: Expr | None = None


@_node
class Switch(Stmt):
    child_fields = ("subject", "body")
    subject: Expr
    body: Stmt


@_node
class Case(Stmt):
    """The label alone, `default` where there is no value. What it marks follows in the block."""

    child_fields = ("value",)
    value: Expr | None


@_node
class Label(Stmt):
    name: str


@_node
class Goto(Stmt):
    label: str


@_node
class Break(Stmt):
    pass


@_node
class Continue(Stmt):
    pass


@_node
class Return(Stmt):
    child_fields = ("value",)
    value: Expr | None = None


@_node
class Pragma(Stmt):
    text: str


@_node
class Opaque(Stmt):
    """Code that is passed through unread, such as a body with inline assembly."""

    text: str
    reason: str


@_node
class Parameter(Node):
    symbol: Variable
    bound: Expr | None = None  # the `n` of `float a[n]`, which the type does not keep


@_node
class Function(Stmt):
    """A definition, or a prototype where there is no body."""

    child_fields = ("parameters", "body")
    symbol: Signature
    parameters: tuple[Parameter, ...]
    body: Block | None
    specifiers: tuple[str, ...] = ()  # __kernel, static, inline and attributes

    @property
    def name(self) -> str:
        return self.symbol.name

    @property
    def is_kernel(self) -> bool:
        return "__kernel" in self.specifiers


@_node
class Module(Node):
    child_fields = ("items",)
    items: tuple[Stmt, ...]
    reserved: frozenset[str] = frozenset()  # every word and macro of the source, inactive or not
    macros: frozenset[str] = frozenset()  # the names that are ever defined

    @cached_property
    def functions(self) -> dict[str, Function]:
        """The functions that have a body, by name."""
        return {f.name: f for f in self.items if isinstance(f, Function) and f.body}

    @property
    def kernels(self) -> list[Function]:
        return [function for function in self.functions.values() if function.is_kernel]
