"""Where `break`, `continue` and `return` lead."""

from cltrans.syntax import tree
from cltrans.syntax.visit import children

Jump = tree.Break | tree.Continue | tree.Return


def exits(statement: tree.Stmt) -> list[Jump]:
    """The jumps inside the statement that leave it."""
    found: list[Jump] = []
    pending: list[tuple[tree.Node, bool, bool]] = [(statement, True, True)]
    while pending:
        node, breaks, continues = pending.pop()
        if isinstance(node, tree.Return):
            found.append(node)
        elif isinstance(node, tree.Break | tree.Continue):
            found += [node] if (breaks if isinstance(node, tree.Break) else continues) else []
        elif isinstance(node, tree.Stmt):
            breaks &= not isinstance(node, tree.Loop | tree.Switch)
            continues &= not isinstance(node, tree.Loop)
            pending += [(child, breaks, continues) for child in children(node)]
    return found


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
