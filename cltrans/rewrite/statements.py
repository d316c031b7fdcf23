"""Small edits to statements, from which the larger rewrites are built."""

from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from functools import reduce

from cltrans.rewrite.templates import expression
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check.operators import NEGATED
from cltrans.syntax.names import declared_names
from cltrans.syntax.visit import N, as_written, find, map_children, rewrite, update


def map_statements(node: N, change: Callable[[tree.Stmt], Sequence[tree.Stmt]]) -> N:
    """Replace each statement directly inside `node` by any number, in braces where needed."""
    if isinstance(node, tree.Block):
        changed = [new for each in node.statements for new in change(each)]
        return update(node, statements=tuple(changed))

    def one(child: tree.Node) -> tree.Node:
        return as_one(change(child)) if isinstance(child, tree.Stmt) else child

    return map_children(node, one)


def without_statements(root: N, gone: Container[tree.Stmt]) -> N:
    """Without these simple statements. The next in the block takes over their comments."""

    def cleaned(node: tree.Node) -> tree.Node:
        if not isinstance(node, tree.Block):
            is_owner = isinstance(node, tree.If | tree.Loop | tree.Switch)
            return map_statements(node, lambda s: [] if s in gone else [s]) if is_owner else node
        kept: list[tree.Stmt] = []  # from the end
        for each in reversed(node.statements):
            if each not in gone:
                kept.append(each)
            elif kept:
                model = replace(each, origin=None) if kept[-1].origin else each
                kept[-1:] = carrying(model, kept[-1:])
        return update(node, statements=tuple(reversed(kept)))

    return rewrite(root, cleaned)


def as_one(statements: Sequence[tree.Stmt]) -> tree.Stmt:
    return statements[0] if len(statements) == 1 else tree.Block(tuple(statements))


def split_pragmas(function: tree.Function) -> tuple[list[tree.Stmt], list[tree.Stmt]]:
    """The pragmas that open the body, which must stay first, and the rest of it."""
    statements = list(function.body.statements if function.body else ())
    count = [*(isinstance(each, tree.Pragma) for each in statements), False].index(False)
    return statements[:count], statements[count:]


def conjunction(tests: Sequence[tree.Expr]) -> tree.Expr:
    """`a && b && c` of one test or more."""
    return reduce(lambda a, b: expression("$a && $b", a=a, b=b), tests)


def conjuncts(test: tree.Expr) -> list[tree.Expr]:
    """`a`, `b` and `c` of `a && b && c`."""
    test = as_written(test)
    if isinstance(test, tree.Binary) and test.op == "&&":
        return [*conjuncts(test.left), *conjuncts(test.right)]
    return [test]


def negated(condition: tree.Expr) -> tree.Expr:
    """The opposite of a scalar condition: `i < n && j < m` for `i >= n || j >= m`."""
    match as_written(condition):
        case tree.Unary(op="!", operand=operand):
            return operand
        case tree.Binary(op="&&" | "||" as op, left=left, right=right):
            other = "||" if op == "&&" else "&&"
            return expression(f"$a {other} $b", a=negated(left), b=negated(right))
        case tree.Binary(op=op, left=left, right=right) if op in NEGATED:
            if t.is_integer(left.type):  # a NaN fails both `<` and `>=`
                return expression(f"$a {NEGATED[op]} $b", a=left, b=right)
    return expression("!$c", c=condition)


def carrying(model: tree.Node, statements: list[tree.Stmt]) -> list[tree.Stmt]:
    """Hand the comments and the location of `model` to the first of the statements."""
    if isinstance(model, tree.Stmt) and model.comment and statements and not statements[0].comment:
        statements = [replace(statements[0], comment=model.comment), *statements[1:]]
    if not statements or not model.origin or statements[0].origin is model.origin:
        return statements
    rest = [replace(s, origin=None) if s.origin is model.origin else s for s in statements[1:]]
    return [replace(statements[0], origin=model.origin), *rest]


def guard_names(body: list[tree.Stmt], around: Sequence[tree.Stmt]) -> list[tree.Stmt]:
    """`body`, in braces if it declares a name that the statements `around` it use."""
    outer = {name.symbol.name for each in around for name in find(each, tree.Name)}
    outer |= {call.name for each in around for call in find(each, tree.Call)}
    declarations = [each for each in body if isinstance(each, tree.Declaration)]
    clashes = any(
        outer & declared_names(each) or each.definition or "typedef" in each.specifiers
        for each in declarations
    )
    return [tree.Block(tuple(body))] if around and clashes else body
