"""Changes to a kernel, collected against its present nodes and then made all at once."""

from collections import defaultdict
from dataclasses import dataclass, field

from cltrans.analysis.jumps import body_of
from cltrans.rewrite import statements as blocks
from cltrans.rewrite.templates import declare
from cltrans.syntax import symbols, tree
from cltrans.syntax.check import checked
from cltrans.syntax.visit import copied, map_children, replaced, update


@dataclass
class Edits:
    expressions: dict[tree.Node, tree.Expr] = field(default_factory=dict)
    before: dict[tree.Stmt, list[tree.Stmt]] = field(default_factory=lambda: defaultdict(list))
    after: dict[tree.Stmt, list[tree.Stmt]] = field(default_factory=lambda: defaultdict(list))
    # Assignments that become the declaration of a variable, which takes their value.
    declarations: dict[tree.Stmt, symbols.Variable] = field(default_factory=dict)
    statements: dict[tree.Stmt, list[tree.Stmt]] = field(default_factory=dict)

    def applied(self, kernel: tree.Function) -> tree.Function:
        return checked(copied(map_children(kernel, self._changed), {}))

    def _changed(self, node: tree.Node) -> tree.Node:
        if isinstance(node, tree.Expr | tree.Declaration | tree.ExprStmt):
            return replaced(node, self.expressions)
        if isinstance(node, tree.Block):
            return blocks.map_statements(node, self._in_place_of)
        return map_children(node, lambda child: self._child(node, child))

    def _child(self, parent: tree.Node, child: tree.Node) -> tree.Node:
        if not isinstance(child, tree.Stmt) or child is getattr(parent, "start", None):
            return self._changed(child)
        new = self._in_place_of(child)
        return (
            new[0] if len(new) == 1 and child not in self.declarations else tree.Block(tuple(new))
        )

    def _in_place_of(self, statement: tree.Stmt) -> list[tree.Stmt]:
        new = self._changed(statement)
        assert isinstance(new, tree.Stmt)
        if variable := self.declarations.get(statement):
            assert isinstance(new, tree.ExprStmt) and isinstance(new.expr, tree.Assign)
            declaration = declare(variable, new.expr.value)
            new = update(declaration, origin=new.origin, comment=new.comment)
        own = self.statements.get(statement, [new])
        return [*self.before.get(statement, ()), *own, *_joined(self.after.get(statement, []))]


def _joined(statements: list[tree.Stmt]) -> list[tree.Stmt]:
    """Write-backs under one condition share an `if`."""
    joined: list[tree.Stmt] = []
    for each in statements:
        last = joined[-1] if joined else None
        if (
            isinstance(each, tree.If)
            and isinstance(last, tree.If)
            and each.condition is last.condition
        ):
            joined[-1] = tree.If(last.condition, tree.Block((*body_of(last.then), each.then)))
        else:
            joined.append(each)
    return joined
