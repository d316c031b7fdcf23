"""Converting pycparser's statements and functions."""

from typing import Any

from pycparser import c_ast

from cltrans.frontend.parser.declarations import DeclarationReader
from cltrans.frontend.parser.grammar import Piece
from cltrans.frontend.parser.scope import Unsupported
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check import assigned
from cltrans.syntax.check.statements import check_statements
from cltrans.syntax.symbols import Signature, Typedef, Variable
from cltrans.syntax.tokens import Origin


class Reader(DeclarationReader):
    _result: t.Type = t.UNKNOWN  # of the function being read

    def item(self, piece: Piece) -> list[tree.Stmt]:
        """What a declaration or definition gives, at file scope or in a block."""
        origin = self.origin(piece.first, piece.last)
        if piece.kind == "opaque":
            if name := piece.inner:
                is_type = self.tokens[piece.first].text == "typedef"
                self.names[name] = (Typedef if is_type else Variable)(name, t.Unknown(name))
            text = self._unread(piece.first, piece.last)
            return [self.as_parsed(tree.Opaque(text, "a block or assembly", origin=origin))]
        if not piece.inner:
            return []
        first = piece.inner[0]
        if isinstance(first, c_ast.Pragma):
            return [self.as_parsed(tree.Pragma(first.string, origin=origin))]
        if isinstance(first, c_ast.StaticAssert):
            text = self._unread(piece.first, piece.last)
            return [self.as_parsed(tree.Opaque(text, "_Static_assert", origin=origin))]
        if isinstance(first, c_ast.FuncDef):
            return [self._function(first.decl, first.body, origin)]
        if not isinstance(first.type, c_ast.FuncDecl):
            return [self.declaration(piece)]
        if not all(isinstance(node.type, c_ast.FuncDecl) for node in piece.inner):
            raise self.unsupported("declaring a function and a variable together", piece.first)
        return [self._function(n, None, self.origin(piece.first, piece.last)) for n in piece.inner]

    def _function(self, node: Any, body: Piece | None, origin: Origin | None) -> tree.Function:
        if not isinstance(node.type, c_ast.FuncDecl):
            raise self.tokens[node.coord].error(f"expected ';' or '=' after '{node.name}'")
        symbol, parameters = self.signature(node)
        specifiers = (*self.specifiers(node), *self.trailing_attributes(node))
        earlier = self.lookup(symbol.name)
        if isinstance(earlier, Signature) and earlier.attributes:
            # A prototype's attributes bind the definition too.
            attributes = tuple(dict.fromkeys([*earlier.attributes, *symbol.attributes]))
            symbol = Signature(symbol.name, symbol.type, attributes, symbol.parameters)
        self.names[symbol.name] = symbol
        block = None
        if body:
            if unnamed := next((p for p in parameters if not p.symbol.name), None):
                raise unnamed.error("a parameter of a function's definition needs a name")
            self._result = symbol.type
            with self.nested():
                self.names.update({p.symbol.name: p.symbol for p in parameters})
                block = self._function_body(body)
            if self.holes is None:
                check_statements(block)
        return self.as_parsed(tree.Function(symbol, parameters, block, specifiers, origin=origin))

    def _function_body(self, body: Piece) -> tree.Block:
        reason = body.inner
        if body.kind == "block":
            try:
                return self._block(body)
            except Unsupported as error:
                reason = error.message.removesuffix(" is not supported")
        first, last = body.first + 1, body.last - 1
        unread = tree.Opaque(self._unread(first, last), reason, origin=self.origin(first, last))
        return self.as_parsed(
            tree.Block((self.as_parsed(unread),), origin=self.origin(first - 1, last + 1))
        )

    def _unread(self, first: int, last: int) -> str:
        tokens = self.tokens[first : last + 1]
        return " ".join(f"\n{k.text}\n" if k.kind == "pragma" else k.text for k in tokens)

    def statements(self, pieces: list[Piece]) -> list[tree.Stmt]:
        output: list[tree.Stmt] = []
        for piece in pieces:
            hole = self._hole(piece)
            if hole is not None:
                output += hole
            else:
                output += self.item(piece) if piece.kind == "item" else [self.statement(piece)]
        return output

    def _hole(self, piece: Piece) -> list[tree.Stmt] | None:
        """The statements that a template's `$name;` stands for."""
        node = piece.inner[0] if self.holes and piece.kind == "statement" else None
        hole = self.holes.get(node.inner) if self.holes and _is_name(node) and node else None
        if isinstance(hole, list | tuple):
            return list(hole)
        return [hole] if isinstance(hole, tree.Stmt) else None

    def _block(self, piece: Piece) -> tree.Block:
        with self.nested():
            statements = tuple(self.statements(piece.inner))
        origin = self.origin(piece.first, piece.last) if piece.kind == "block" else None
        return self.as_parsed(tree.Block(statements, origin=origin))

    def _optional(self, node: Any) -> tree.Expr | None:
        return None if node is None else self.expression(node)

    def statement(self, piece: Piece) -> tree.Stmt:
        if (hole := self._hole(piece)) is not None:
            alone = len(hole) == 1 and not isinstance(hole[0], tree.Declaration)
            return hole[0] if alone else tree.Block(tuple(hole))
        origin = self.origin(piece.first, piece.last)
        match piece.kind:
            case "unbraced":
                return self._block(piece)
            case "label":
                return self.as_parsed(tree.Label(piece.inner, origin=origin))
            case "case":
                return self.as_parsed(tree.Case(self._optional(piece.inner), origin=origin))
        node, hints = piece.inner
        if isinstance(node, Piece) and node.kind == "block":
            return self._block(node)
        if isinstance(node, c_ast.For | c_ast.While | c_ast.DoWhile):
            with self.nested():
                return self.as_parsed(self._loop(node, hints, origin))
        return self.as_parsed(self._simple(node, origin))

    def _loop(self, node: Any, hints: tuple[str, ...], origin: Origin | None) -> tree.Loop:
        if not isinstance(node, c_ast.For):
            kind = tree.While if isinstance(node, c_ast.While) else tree.DoWhile
            condition = self.expression(node.cond)
            return kind(condition, self.statement(node.stmt), hints=hints, origin=origin)
        start: tree.Stmt | None = None
        if node.init is not None:
            first, last = self.grammar.extents[node]
            if isinstance(node.init, c_ast.DeclList):
                start = self.declaration(Piece("item", first, last, node.init.decls))
            else:
                value = self.expression(node.init)
                start = self.as_parsed(tree.ExprStmt(value, origin=self.origin(first, last)))
        test, step = self._optional(node.cond), self._optional(node.next)
        return tree.For(test, self.statement(node.stmt), start, step, hints=hints, origin=origin)

    def _simple(self, node: Any, origin: Origin | None) -> tree.Stmt:
        match node:
            case c_ast.If():
                condition, then = self.expression(node.cond), self.statement(node.iftrue)
                otherwise = node.iffalse and self.statement(node.iffalse)
                return tree.If(condition, then, otherwise, origin=origin)
            case c_ast.Switch():
                subject = self.expression(node.cond)
                return tree.Switch(subject, self.statement(node.stmt), origin=origin)
            case c_ast.Return():
                value = self._optional(node.expr)
                return tree.Return(value and assigned(value, self._result), origin=origin)
            case c_ast.Break():
                return tree.Break(origin=origin)
            case c_ast.Continue():
                return tree.Continue(origin=origin)
            case c_ast.Goto():
                return tree.Goto(node.name, origin=origin)
            case c_ast.Pragma():
                return tree.Pragma(node.string, origin=origin)
            case c_ast.EmptyStatement():
                return tree.ExprStmt(None, origin=origin)
        return tree.ExprStmt(self.expression(node), origin=origin)


def _is_name(node: Any) -> bool:
    return isinstance(node, Piece) and node.kind == "name"
