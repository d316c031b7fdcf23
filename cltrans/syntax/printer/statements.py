"""Printing statements and modules wholly from the tree."""

from collections.abc import Sequence
from itertools import groupby

from cltrans.syntax import tree
from cltrans.syntax.printer.declarators import declaration_parts
from cltrans.syntax.printer.expressions import ASSIGNMENT, COMMA, ExpressionPrinter
from cltrans.syntax.printer.wrapping import wrapped
from cltrans.syntax.symbols import Constant


class TreePrinter(ExpressionPrinter):
    """Prints with macros and includes expanded, and without comments.

    A method's text starts without indentation; any further lines carry theirs in full.
    """

    step = "    "
    newline = "\n"

    def module(self, module: tree.Module) -> str:
        return self.sequence(module.items, "") + self.newline

    def sequence(self, statements: Sequence[tree.Stmt], indent: str) -> str:
        lines = []
        for position, statement in enumerate(statements):
            if position and self.stands_apart(statements[position - 1], statement):
                lines.append("")
            is_label = isinstance(statement, tree.Case | tree.Label)
            own = indent.removesuffix(self.step) if is_label else indent
            text = self.commented(statement, own)
            # A label must mark a statement.
            following = statements[position + 1] if position + 1 < len(statements) else None
            unmarked = is_label and isinstance(following, tree.Declaration | None)
            lines.append(own + text + (" ;" if unmarked else ""))
        return self.newline.join(lines)

    def stands_apart(self, before: tree.Stmt, statement: tree.Stmt) -> bool:
        return isinstance(before, tree.Function) or isinstance(statement, tree.Function)

    def commented(self, statement: tree.Stmt, indent: str) -> str:
        return self.nested(statement, indent)

    def nested(self, node: tree.Node, indent: str) -> str:
        """A child that is not an expression."""
        return self.statement(node, indent)

    def fitted(self, text: str, indent: str) -> str:
        return wrapped(text, indent, self.newline)

    def statement(self, node: tree.Node, indent: str) -> str:
        match node:
            case tree.ExprStmt():
                return self.fitted(self._optional(node.expr, indent) + ";", indent)
            case tree.Declaration():
                return self.fitted(self._declaration(node, indent), indent)
            case tree.Declarator():
                return self._declarator(node, indent)
            case tree.Definition():
                return self._definition(node, indent)
            case tree.Block():
                inside = self.sequence(node.statements, indent + self.step)
                return self.newline.join(filter(None, ["{", inside, indent + "}"]))
            case tree.If():
                return self._if(node, indent)
            case tree.Loop():
                return (self.newline + indent).join([*node.hints, self._loop(node, indent)])
            case tree.Switch():
                subject = self.operand(node.subject, COMMA, indent)
                return f"switch ({subject}){self._body(node.body, indent)}"
            case tree.Case():
                return f"case {self._optional(node.value, indent)}:" if node.value else "default:"
            case tree.Label():
                return f"{node.name}:"
            case tree.Goto():
                return f"goto {node.label};"
            case tree.Break():
                return "break;"
            case tree.Continue():
                return "continue;"
            case tree.Return():
                text = f"return {self._optional(node.value, indent)}".rstrip()
                return self.fitted(text + ";", indent)
            case tree.Pragma() | tree.Opaque():
                return node.text
            case tree.Parameter(symbol=symbol):
                parts = declaration_parts(symbol.type, symbol.name, self.bound)
                return " ".join([*parts, *symbol.attributes]).strip()
            case tree.Function():
                return self._function(node, indent)
        raise TypeError(f"cannot print {node!r}")

    def _optional(self, expr: tree.Expr | None, indent: str) -> str:
        return self.operand(expr, COMMA, indent) if expr else ""

    def _body(self, body: tree.Stmt, indent: str) -> str:
        if isinstance(body, tree.Block):
            return " " + self.nested(body, indent)
        inner = indent + self.step
        return self.newline + inner + self.commented(body, inner)

    def _after(self, body: tree.Stmt, indent: str) -> str:
        return " " if isinstance(body, tree.Block) else self.newline + indent

    def _if(self, node: tree.If, indent: str) -> str:
        # Without braces, an `else` would go to another `if`, or draw a warning that it might.
        is_unclear = _takes_else(node.then) if node.otherwise else _ends_in_else(node.then)
        then = tree.Block((node.then,)) if is_unclear else node.then
        head = self.fitted(f"if ({self.operand(node.condition, COMMA, indent)})", indent)
        text = head + self._body(then, indent)
        if node.otherwise is None:
            return text
        text += self._after(then, indent) + "else"
        if isinstance(node.otherwise, tree.If):
            return f"{text} {self.nested(node.otherwise, indent)}"
        return text + self._body(node.otherwise, indent)

    def _loop(self, node: tree.Loop, indent: str) -> str:
        if isinstance(node, tree.DoWhile):
            body = self._body(node.body, indent) + self._after(node.body, indent)
            return f"do{body}while ({self._optional(node.condition, indent)});"
        if isinstance(node, tree.For):
            start = self.nested(node.start, indent) if node.start else ";"
            test = f"{start} {self._optional(node.condition, indent)}".rstrip()
            head = "for (" + f"{test}; {self._optional(node.step, indent)}".rstrip() + ")"
        else:
            head = f"while ({self._optional(node.condition, indent)})"
        return self.fitted(head, indent) + self._body(node.body, indent)

    def _declaration(self, node: tree.Declaration, indent: str) -> str:
        body = self.nested(node.definition, indent) if node.definition else None
        if node.bare:
            return (
                " ".join([*node.specifiers, declaration_parts(node.bare, "", body=body)[0]]) + ";"
            )
        bases = [declaration_parts(d.symbol.type, "", body=body)[0] for d in node.declarators]
        texts = [self.nested(declarator, indent) for declarator in node.declarators]
        # A pass may have given one declarator another base type than its neighbours'.
        groups = groupby(zip(bases, texts, strict=True), key=lambda pair: pair[0])
        return " ".join(
            " ".join([*node.specifiers, base, ", ".join(text for _, text in group)]) + ";"
            for base, group in groups
        )

    def _declarator(self, node: tree.Declarator, indent: str) -> str:
        symbol = node.symbol
        name = declaration_parts(symbol.type, symbol.name, self.bound)[1]
        text = " ".join([symbol.name if isinstance(symbol, Constant) else name, *symbol.attributes])
        if node.initializer is None:
            return text
        return f"{text} = {self.operand(node.initializer, ASSIGNMENT, indent)}"

    def _definition(self, node: tree.Definition, indent: str) -> str:
        inner = indent + self.step
        comma = "," if node.keyword == "enum" else ""
        head = " ".join(filter(None, [node.keyword, node.tag, "{"]))
        members = [inner + self.nested(member, inner) + comma for member in node.members]
        return self.newline.join([head, *members, indent + " ".join(["}", *node.attributes])])

    def _function(self, node: tree.Function, indent: str) -> str:
        parameters = ", ".join([self.nested(p, indent) for p in node.parameters]) or "void"
        result = declaration_parts(node.symbol.type, f"{node.name}({parameters})", self.bound)
        attributes = [each for each in node.specifiers if each.startswith("__attribute")]
        words = [*(each for each in node.specifiers if each not in attributes), *result]
        head = self.fitted(" ".join([*node.specifiers, *result]), indent)
        if attributes and self.newline in head:  # on a line of their own, they leave more room
            head = (
                " ".join(attributes) + self.newline + indent + self.fitted(" ".join(words), indent)
            )
        if node.body is None:
            return head + ";"
        return head + self.newline + indent + self.nested(node.body, indent)


def _takes_else(statement: tree.Stmt) -> bool:
    """Whether an `else` after the statement would attach to an `if` inside it."""
    while True:
        match statement:
            case tree.If(otherwise=None):
                return True
            case tree.If(otherwise=tree.Stmt() as last):
                statement = last
            case tree.While(body=last) | tree.For(body=last) | tree.Switch(body=last):
                statement = last
            case _:
                return False


def _ends_in_else(node: tree.Stmt) -> bool:
    while isinstance(node, tree.For | tree.While):
        node = node.body
    return isinstance(node, tree.If) and node.otherwise is not None
