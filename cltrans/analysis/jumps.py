"""Where `break`, `continue` and `return` lead."""

from cltrans.syntax import tree
from cltrans.syntax.visit import children, per_node

Jump = tree.Break | tree.Continue | tree.Return


def exits(statement: tree.Stmt) -> list[Jump]:
    """Each `break`, `continue` and `return` that leaves the statement, but no `goto`."""
    return [statement] if isinstance(statement, Jump) else _inner_exits(statement)


@per_node
def _inner_exits(statement: tree.Stmt) -> list[Jump]:
    inner = [child for child in children(statement) if isinstance(child, tree.Stmt)]
    caught: set[type] = {tree.Break} if isinstance(statement, tree.Loop | tree.Switch) else set()
    caught |= {tree.Continue} if isinstance(statement, tree.Loop) else set()
    return [jump for child in inner for jump in exits(child) if type(jump) not in caught]


def continues(loop: tree.Loop) -> bool:
    return any(isinstance(jump, tree.Continue) for jump in exits(loop.body))


def body_of(statement: tree.Stmt | None) -> tuple[tree.Stmt, ...]:
    """The statements of a branch or a loop's body, braced or not."""
    if isinstance(statement, tree.Block):
        return statement.statements
    return (statement,) if statement else ()


def comma_parts(expr: tree.Expr | None) -> list[tree.Expr]:
    if isinstance(expr, tree.Binary) and expr.op == ",":
        return [*comma_parts(expr.left), *comma_parts(expr.right)]
    return [expr] if expr else []
