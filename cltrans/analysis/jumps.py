"""Where `break`, `continue` and `return` lead."""

from weakref import WeakKeyDictionary

from cltrans.syntax import tree
from cltrans.syntax.visit import children

Jump = tree.Break | tree.Continue | tree.Return


_known_exits: WeakKeyDictionary[tree.Stmt, list[Jump]] = WeakKeyDictionary()


def exits(statement: tree.Stmt) -> list[Jump]:
    """The jumps inside the statement that leave it."""
    if isinstance(statement, Jump):
        return [statement]
    if statement not in _known_exits:
        inner = [child for child in children(statement) if isinstance(child, tree.Stmt)]
        caught: set[type] = (
            {tree.Break} if isinstance(statement, tree.Loop | tree.Switch) else set()
        )
        caught |= {tree.Continue} if isinstance(statement, tree.Loop) else set()
        found = [jump for child in inner for jump in exits(child) if type(jump) not in caught]
        _known_exits[statement] = found
    return _known_exits[statement]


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
