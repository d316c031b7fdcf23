"""Building typed code from OpenCL C with holes.

    expression("vload4(0, $p) * $a", p=pointer, a=variable)
    statements("if ($n > 0) $body;", n=count, body=[first, second])

A hole takes an expression, a symbol, a type or an integer. `$name;` also takes a statement or a
list of them. In a declaration, `$T $x = 0;` declares the variable given for `x`, and a function
may be named by a string. Holes are filled as trees, so precedence and name capture cannot bite.
An expression in a hole is taken as written: its implicit conversions are derived anew.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from cltrans.errors import PassError
from cltrans.frontend.parser.grammar import Grammar
from cltrans.frontend.parser.scope import Dialect
from cltrans.frontend.parser.statements import Reader
from cltrans.frontend.preprocess.lexer import tokens_of
from cltrans.syntax import tree
from cltrans.syntax.builtins import TYPE_NAMES
from cltrans.syntax.check import initialized, typed
from cltrans.syntax.symbols import Symbol, Variable
from cltrans.syntax.tokens import Token
from cltrans.syntax.types import INT, LONG, UINT, ULONG, Scalar, Type

Hole = tree.Expr | tree.Stmt | Sequence[tree.Stmt] | Symbol | Type | int | str
_DIALECT = Dialect()
_SUFFIXES = {INT: "", UINT: "u", LONG: "L", ULONG: "UL"}


def expression(template: str, /, **holes: Hole) -> tree.Expr:
    """Parse an expression with holes: `expression("$a + 1", a=x)`."""
    reader, parsed = _prepare(template, "expression", holes)
    return reader.expression(parsed)


def statements(template: str, /, **holes: Hole) -> list[tree.Stmt]:
    """As `statement`, for any number of them."""
    reader, parsed = _prepare(template, "statements", holes)
    return reader.statements(parsed)


def statement(template: str, /, **holes: Hole) -> tree.Stmt:
    """Parse one statement with holes: `statement("if ($c) $body;", c=test, body=[a, b])`."""
    found = statements(template, **holes)
    if len(found) != 1:
        raise PassError(
            f"the template {template!r} holds {len(found)} statements; use braces, or `statements`"
        )
    return found[0]


def function(template: str, /, **holes: Hole) -> tree.Function:
    """Parse the definition of a function, with holes as for `expression`."""
    reader, parsed = _prepare(template, "function", holes)
    (only,) = reader.item(parsed)
    assert isinstance(only, tree.Function)
    return only


def declare(variable: Variable, value: tree.Expr | None = None) -> tree.Declaration:
    """The declaration of a variable, with its first value if one is given."""
    return tree.Declaration(
        (tree.Declarator(variable, value and initialized(value, variable.type)),)
    )


def literal(value: int, type_: Scalar) -> tree.Expr:
    """Of that very integer type, which overloads, shifts and `sizeof` can tell."""
    suffix = _SUFFIXES.get(type_)
    is_least = value < 0 and value == type_.limits[0]  # whose magnitude would not fit
    digits = f"{value + 1}{suffix or ''} - 1" if is_least else f"{value}{suffix or ''}"
    return expression(f"($T)({digits})" if suffix is None else digits, T=type_)


def call(callee: tree.Function | str, *arguments: tree.Expr) -> tree.Expr:
    """A call of a generated function, or of the built-in with that name."""
    if isinstance(callee, str):
        return typed(tree.Call(callee, arguments))
    return typed(tree.Call(callee.name, arguments, callee.symbol))


def _prepare(template: str, rule: str, holes: dict[str, Hole]) -> tuple[Reader, Any]:
    for name, hole in holes.items():
        if isinstance(hole, float):
            raise TypeError(f"${name} takes no float; write it into the template, as in {hole}f")
    types = frozenset(f"${name}" for name, hole in holes.items() if isinstance(hole, Type))
    tokens, grammar, parsed = _parse(template, rule, types)
    filled = {
        f"${name}": expression(str(hole)) if isinstance(hole, int) else hole
        for name, hole in holes.items()
    }
    return Reader(grammar, tokens, _DIALECT, filled), parsed


@lru_cache(maxsize=4096)
def _parse(template: str, rule: str, types: frozenset[str]) -> tuple[list[Token], Grammar, Any]:
    tokens = tokens_of(template, "<template>")
    grammar = Grammar(tokens, [*TYPE_NAMES, *types], _DIALECT.standard)
    parsed = next(iter(grammar.items())) if rule == "function" else getattr(grammar, rule)()
    return tokens, grammar, parsed
