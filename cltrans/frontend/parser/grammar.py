"""pycparser, taught OpenCL C and to record which tokens each construct covers.

This overrides private methods, which change between releases, so pycparser is pinned.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, NoReturn

from pycparser import c_ast, c_lexer, c_parser

from cltrans.frontend.parser.retag import closing_bracket, retag
from cltrans.syntax import limits
from cltrans.syntax.tokens import Token

_ASSEMBLY = ("asm", "__asm", "__asm__")
_UNREAD = {
    "...": "a range",
    "__extension__": "__extension__",
    **dict.fromkeys(_ASSEMBLY, "inline assembly"),
    **dict.fromkeys(("typeof", "__typeof", "__typeof__", "__auto_type"), "typeof"),
    **{
        name: name for name in ("__builtin_astype", "__builtin_convertvector", "__builtin_offsetof")
    },
}
_SPELLINGS = {fixed.tok_type: f"'{fixed.literal}'" for fixed in c_lexer._fixed_tokens}


@dataclass(slots=True)
class Piece:
    """A construct that pycparser has no node for, or whose extent its node does not tell."""

    kind: str
    first: int
    last: int
    inner: Any = None
    coord: Any = field(default=None)  # pycparser copies this from node to node


class Grammar(c_parser.CParser):  # type: ignore[misc]
    def __init__(self, tokens: Sequence[Token], type_names: Iterable[str], standard: int) -> None:
        super().__init__()
        self._source = tokens
        self._buffer: list[Any] = [*retag(tokens, standard), None, None]
        self._at = 0
        self.unread_ends: set[int] = set()  # the closing braces of functions to pass over
        self._scope_stack = [dict.fromkeys(type_names, True), {}]
        self.attributes: dict[Any, list[str]] = {}  # after a declarator or around a struct
        self.extents: dict[Any, tuple[int, int]] = {}  # of declarators, parameters and bodies

    def items(self) -> Iterable[Piece]:
        """The file-scope constructs, one at a time so that pycparser's nodes never pile up."""
        while self._peek():
            self.attributes.clear()
            self.extents.clear()
            first = self._next_index()
            if unread := self._unread_declaration(first):
                yield unread
            else:
                yield self._piece("item", first, self._parse_external_declaration())

    def _unread_declaration(self, first: int) -> Piece | None:
        """File-scope assembly, a prototype with an assembly label, or the declaration of a block.

        The piece holds the block's name, if any.
        """
        source, at, name = self._source, first, None
        while at < len(source) and source[at].text not in ";{(" and source[at].kind != "pragma":
            at += 1
        if [token.text for token in source[at : at + 2]] == ["(", "^"]:
            name = source[closing_bracket(source, at) - 1].text
            self._scope_stack[-1][name] = source[first].text == "typedef"
        elif source[first].text not in _ASSEMBLY and not self._has_assembly_label(at):
            return None
        return self._skipped(first, self._end_of_clause(at), name)

    def _has_assembly_label(self, parameters: int) -> bool:
        """Whether `(void) __asm__` starts at the index, as in the guards of earlier output."""
        words = [token.text for token in self._source[parameters : parameters + 4]]
        return words == ["(", "void", ")", "__asm__"]

    def _skipped(self, first: int, last: int, inner: Any) -> Piece:
        self._at = bisect_left(
            self._buffer, last, hi=len(self._buffer) - 2, key=attrgetter("column")
        )
        self._advance()
        return self._piece("opaque", first, inner)

    def statements(self) -> list[Any]:
        return self._whole(self._parse_block_item_list())  # type: ignore[no-any-return]

    def expression(self) -> Any:
        return self._whole(self._parse_expression())

    def _whole(self, result: Any) -> Any:
        if self._peek():
            self._parse_error("before:", None)
        return result

    # The token stream. pycparser's own spends a third of the parse in calls.

    def _peek(self, k: int = 1) -> Any:
        token = self._buffer[self._at + k - 1]
        if token is not self._typedef_checked_token:
            self._classify_identifier(token)
        return token

    def _peek_type(self, k: int = 1) -> str | None:
        token = self._buffer[self._at + k - 1]
        if token is not self._typedef_checked_token:
            self._classify_identifier(token)
        return token.type if token else None

    def _advance(self) -> Any:
        token = self._peek()
        if token is None:
            self._parse_error("", None)
        self._at += 1
        return token

    def _accept(self, token_type: str) -> Any:
        """Take the next token if it is of the given kind.

        pycparser takes every `[*` for C's `[*]`, and so rejects `t[*count]`.
        """
        if self._peek_type() != token_type:
            return None
        before = self._buffer[self._at - 1]
        starts_bound = token_type == "TIMES" and before and before.type == "LBRACKET"
        return None if starts_bound and self._peek_type(2) != "RBRACKET" else self._advance()

    def _mark(self) -> int:
        return self._at

    def _reset(self, mark: int) -> None:
        self._at = mark

    def _tok_coord(self, tok: Any) -> int:
        return tok.lineno  # type: ignore[no-any-return]

    def _next_index(self) -> int:
        token = self._buffer[self._at]
        return token.lineno if token else len(self._source) - 1

    def _last_index(self) -> int:
        return self._buffer[self._at - 1].column  # type: ignore[no-any-return]

    def _piece(self, kind: str, first: int, inner: Any) -> Piece:
        return Piece(kind, first, self._last_index(), inner, first)

    # Errors

    def _expect(self, token_type: str) -> Any:
        if self._peek_type() == token_type:
            return self._advance()
        wanted = _SPELLINGS.get(token_type, "a name" if "ID" in token_type else token_type.lower())
        if token_type == "SEMI" and self._at:
            last = self._source[self._last_index()]
            if (
                self._peek_type() == "ID"
                and last.kind == "name"
                and self._starts_line(self._at - 1)
            ):
                raise last.error(f"unknown type name '{last.text}'")
            raise last.error(f"expected ';' after '{last.text}'")
        self._parse_error(f"expected {wanted}", None)

    def _starts_line(self, at: int) -> bool:
        return at == 0 or self._buffer[at - 1].type in ("SEMI", "LBRACE", "RBRACE", "LPAREN")

    def _parse_error(self, msg: str, coord: Any) -> NoReturn:
        token = self._source[self._next_index()]
        if self._peek() is None:
            raise token.error("the file ends too early")
        before = self._buffer[self._at - 1] if self._at else None
        if before and before.type == "ID" and self._peek_type() in ("ID", "TIMES", "CONST"):
            raise self._source[before.lineno].error(f"unknown type name '{before.value}'")
        if isinstance(coord, int) and not msg.startswith("before:"):
            raise self._source[coord].error(msg[0].lower() + msg[1:])
        problem = "syntax error" if msg.startswith("before:") else msg[0].lower() + msg[1:]
        raise token.error(f"{problem} before '{token.text}'")

    # Declarations

    def _take_attributes(self) -> list[str]:
        found = []
        while self._peek_type() == "CONST" and self._peek().value.startswith("__attribute__"):
            found.append(self._advance().value)
        return found

    def _parse_decl_suffixes(self, decl: Any) -> Any:
        decl = super()._parse_decl_suffixes(decl)
        if found := self._take_attributes():
            self.attributes.setdefault(innermost(decl), []).extend(found)
        return decl

    def _type_modify_decl(self, decl: Any, modifier: Any) -> Any:
        """Add a pointer, an array or a parameter list to a declarator.

        Their number is limited, since pycparser walks the whole declarator for each.
        """
        part = whole = super()._type_modify_decl(decl, modifier)
        for _ in range(limits.TYPE_DEPTH + 2):
            if isinstance(part, c_ast.TypeDecl | None):
                return whole
            part = part.type
        raise limits.type_too_deep(self._source[self._last_index()])

    def _parse_declarator_kind(self, kind: str, allow_paren: bool) -> Any:
        first = self._next_index()
        decl = super()._parse_declarator_kind(kind, allow_paren)
        self.extents[innermost(decl)] = first, self._last_index()
        return decl

    def _parse_parameter_declaration(self) -> Any:
        first = self._next_index()
        decl = super()._parse_parameter_declaration()
        self.extents[decl] = first, self._last_index()
        return decl

    def _tagged(self, parse: Any) -> Any:
        """A struct, union or enum, with the attributes after its keyword and after its body."""
        first, start = self._next_index(), self._at
        self._at += 1
        found = self._take_attributes()
        # Let the keyword stand in for the last attribute while pycparser reads on.
        self._at -= 1
        at, displaced = self._at, self._buffer[self._at]
        self._buffer[at] = self._buffer[start]
        node = parse()
        self._buffer[at] = displaced
        if self._buffer[self._at - 1].type == "RBRACE":
            self.attributes[node] = found + self._take_attributes()
        elif found and self._peek_type() == "SEMI":  # a later definition would inherit them
            raise self._source[first].error("put this attribute on the type's definition")
        self.extents[node] = first, self._last_index()
        return node

    def _parse_struct_or_union_specifier(self) -> Any:
        return self._tagged(super()._parse_struct_or_union_specifier)

    def _parse_enum_specifier(self) -> Any:
        return self._tagged(super()._parse_enum_specifier)

    def _parse_struct_declaration(self) -> Any:
        first = self._next_index()
        members = super()._parse_struct_declaration()
        return members and [self._piece("item", first, members)]

    def _parse_initializer(self) -> Any:
        first, braced = self._next_index(), self._peek_type() == "LBRACE"
        value = super()._parse_initializer()
        return self._piece("braces", first, value) if braced else value

    def _parse_initializer_item(self) -> Any:
        first = self._next_index()
        item = super()._parse_initializer_item()
        named = isinstance(item, c_ast.NamedInitializer)
        return self._piece("designated", first, item) if named else item

    # Statements

    def _parse_compound_statement(self, *, new_scope: bool = True) -> Any:
        first = self._next_index()
        if not new_scope and (reason := self._unread_construct(first)):
            return self._skipped(first, closing_bracket(self._source, first), reason)
        block = super()._parse_compound_statement(new_scope=new_scope)
        return self._piece("block", first, block.block_items or [])

    def _unread_construct(self, brace: int) -> str | None:
        """What keeps a function's body from being parsed, if anything."""
        before, end = "", closing_bracket(self._source, brace)
        if end in self.unread_ends:
            return "no caller"
        for token in self._source[brace:end]:
            if token.text in _UNREAD:
                return _UNREAD[token.text]
            if token.text == "^" and before in ("(", ",", "="):
                return "a block"
            if (before, token.text) == ("?", ":"):
                return "the operator ?:"
            before = token.text
        return None

    def _parse_block_item_list(self) -> list[Any]:
        items = []
        while self._peek_type() not in ("RBRACE", None):
            first = self._next_index()
            is_declaration = self._starts_declaration() or self._peek_type() == "_STATIC_ASSERT"
            if is_declaration:
                items.append(self._piece("item", first, self._parse_declaration()))
            else:
                items.append(self._parse_statement())
        return items

    def _parse_statement(self) -> Any:
        """Parse one statement.

        A label is a statement of its own here, and a loop takes in the pragmas before it.
        """
        first, kind = self._next_index(), self._peek_type()
        if kind in ("CASE", "DEFAULT") or (kind == "ID" and self._peek_type(2) == "COLON"):
            name = self._advance().value
            value = self._parse_constant_expression() if kind == "CASE" else None
            self._expect("COLON")
            return self._piece(
                *(("label", first, name) if kind == "ID" else ("case", first, value))
            )
        hints = []
        while self._peek_type() == "PPPRAGMA" and _is_loop_hint(self._peek().value):
            hints.append(self._advance().value)
        if hints and self._peek_type() not in ("FOR", "WHILE", "DO"):
            self._at -= len(hints)
            hints = []
        start = self._next_index()
        node = super()._parse_statement()
        if isinstance(node, c_ast.For) and node.init is not None:
            self.extents[node] = start + 2, self._end_of_clause(start + 2)
        return self._piece("statement", first, (node, tuple(hints)))

    def _end_of_clause(self, at: int) -> int:
        while at < len(self._source) and self._source[at].text != ";":
            at = closing_bracket(self._source, at) if self._source[at].text == "{" else at + 1
        return at

    def _parse_pragmacomp_or_statement(self) -> Any:
        """The body of an `if` or a loop. Labels and pragmas before it make it a block."""
        parts = [self._parse_statement()]
        while parts[-1].kind != "statement" or isinstance(parts[-1].inner[0], c_ast.Pragma):
            parts.append(self._parse_statement())
        return self._piece("unbraced", parts[0].first, parts) if parts[1:] else parts[0]

    def _parse_pppragma_directive(self) -> Any:
        token = self._advance()
        return c_ast.Pragma(token.value, token.lineno)

    # Expressions

    def _parse_cast_expression(self) -> Any:
        # Most operands are a lone name or number; skip four levels of descent for them.
        token = self._buffer[self._at]
        following = self._buffer[self._at + 1]
        if following and following.type not in _POSTFIX:
            kind = self._peek_type()
            if kind in ("ID", "INT_CONST_DEC"):
                self._at += 1
                at = token.lineno
                return Piece("name" if kind == "ID" else "constant", at, at, token.value, at)
        if token and token.type == "SIZEOF":
            return self._piece("size", token.lineno, super()._parse_cast_expression())
        return super()._parse_cast_expression()

    def _parse_primary_expression(self) -> Any:
        first, kind = self._next_index(), self._peek_type()
        if kind in ("ID", "INT_CONST_DEC"):
            return self._piece("name" if kind == "ID" else "constant", first, self._advance().value)
        node = super()._parse_primary_expression()
        return self._piece({"LPAREN": "group", "STRING_LITERAL": "string"}.get(kind or "", "other"),
                           first, node)  # fmt: skip


_POSTFIX = frozenset({"LBRACKET", "LPAREN", "PERIOD", "ARROW", "PLUSPLUS", "MINUSMINUS"})


def _is_loop_hint(text: str) -> bool:
    return "unroll" in text or text.startswith(("#pragma clang loop", "#pragma ivdep"))


def innermost(decl: Any) -> Any:
    """The node of a declarator that holds its name."""
    while not isinstance(decl, c_ast.TypeDecl):
        decl = decl.type
    return decl
