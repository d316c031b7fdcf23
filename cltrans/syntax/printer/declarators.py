"""Spelling types, inside out as C declares them."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from cltrans.syntax import types as t
from cltrans.syntax.evaluate import integer_value

if TYPE_CHECKING:
    from cltrans.syntax.tree import Expr

PrintBound = Callable[["Expr"], str]


def _qualifier_words(type_: t.Type) -> list[str]:
    """The qualifiers that the type's name does not bring along."""
    own = type_.qualifiers
    named = type_.alias.type.qualifiers if type_.alias else t.UNQUALIFIED
    pairs = ((own.space, named.space), (own.access, named.access))
    words = [f"__{word}" for word, brought in pairs if word and word != brought]
    flags = ("const", "volatile", "restrict")
    return words + [flag for flag in flags if getattr(own, flag) and not getattr(named, flag)]


def declaration_parts(
    type_: t.Type, name: str, bound: PrintBound | None = None, body: str | None = None
) -> tuple[str, str]:
    """The base type and the declarator. `body` stands for a struct or enum defined on the spot."""
    while not type_.alias and isinstance(type_, t.Pointer | t.Array):
        if isinstance(type_, t.Pointer):
            name = "*" + " ".join([*_qualifier_words(type_), name]).strip()
            type_ = type_.target
        else:
            size = "" if type_.length is None else str(type_.length)
            # A pass may have changed the length and left the old bound.
            if bound and type_.bound and type_.length in (None, integer_value(type_.bound)):
                size = bound(type_.bound)
            name = f"({name})[{size}]" if name.startswith("*") else f"{name}[{size}]"
            type_ = type_.element
    return " ".join([*_qualifier_words(type_), body or _base_name(type_)]), name


def _base_name(type_: t.Type) -> str:
    if type_.alias:
        return type_.alias.name
    if isinstance(type_, t.Record):
        return f"{type_.layout.keyword} {type_.layout.tag or '<anonymous>'}"
    assert isinstance(type_, t.Scalar | t.Vector | t.Handle | t.Unknown)
    return type_.name


def type_name(type_: t.Type, bound: PrintBound | None = None) -> str:
    return " ".join(declaration_parts(type_, "", bound)).strip()
