"""Which variable an expression names, writes or lets escape."""

from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import as_written, children, per_node, walk


def container(expr: tree.Expr) -> tree.Expr | None:
    """The object that `expr` is a part of: `s` for `s.x`, and `a` for `a[i]` if it is an array."""
    if isinstance(expr, tree.Member) and not expr.arrow:
        return expr.base
    if isinstance(expr, tree.Index):
        base = as_written(expr.base)
        return base if isinstance(base.type, t.Array | t.Vector) else None
    return None


def outermost(expr: tree.Expr) -> tree.Expr:
    """The largest object that `expr` is a part of: `s` for `s.a[i].x`."""
    while outer := container(expr):
        expr = outer
    return expr


def root_variable(expr: tree.Expr) -> Variable | None:
    """The variable that holds the object, or None if it is reached through a pointer."""
    expr = outermost(expr)
    return (
        expr.symbol if isinstance(expr, tree.Name) and isinstance(expr.symbol, Variable) else None
    )


def written_object(node: tree.Node) -> tree.Expr | None:
    return node.target if isinstance(node, tree.Assign | tree.Increment) else None


def used(root: tree.Node) -> set[Variable]:
    """The variables that it reads or writes."""
    names = (node for node in walk(root) if isinstance(node, tree.Name))
    return {name.symbol for name in names if isinstance(name.symbol, Variable)}


def assigned(root: tree.Node) -> set[Variable]:
    """The variables that are written by name, wholly or in part."""
    return set(_assigned(root))


@per_node
def _assigned(root: tree.Node) -> frozenset[Variable]:
    found: set[Variable] = set()
    for node in walk(root, lambda node: node is root or not isinstance(node, tree.If)):
        if node is not root and isinstance(node, tree.If):  # each arm of a chain holds the rest
            found |= _assigned(node)
        elif (target := written_object(node)) and (variable := root_variable(target)):
            found.add(variable)
    return frozenset(found)


def declared(root: tree.Node) -> list[Variable]:
    """Neither members, nor the parameters of a prototype that stands in a block."""
    nodes = walk(root, lambda n: n is root or not isinstance(n, tree.Definition | tree.Function))
    symbols = (n.symbol for n in nodes if isinstance(n, tree.Declarator | tree.Parameter))
    return [symbol for symbol in symbols if isinstance(symbol, Variable)]


def addressed(root: tree.Node) -> list[tree.Expr]:
    """The objects that a pointer is taken to, by `&` or by an array's decay."""
    found = []
    for node in walk(root):
        if isinstance(node, tree.AddressOf):
            found.append(node.operand)
        for child in children(node):
            if isinstance(child, tree.Convert) and isinstance(child.operand.type, t.Array):
                is_subscripted = isinstance(node, tree.Index) and child is node.base
                found += [] if is_subscripted else [child.operand]
    return found


def escaping(root: tree.Node) -> set[Variable]:
    """The variables that a pointer may reach."""
    return {variable for target in addressed(root) if (variable := root_variable(target))}


def private(root: tree.Node) -> set[Variable]:
    """The variables declared in it that only an assignment by name can change."""
    declarations = (node for node in walk(root) if isinstance(node, tree.Declaration))
    statics = (each for each in declarations if {"static", "extern"} & set(each.specifiers))
    shared = escaping(root) | {d.symbol for each in statics for d in each.declarators}
    return {
        each
        for each in declared(root)
        if each not in shared
        and each.type.qualifiers.space in (None, "private")
        and not each.type.qualifiers.volatile
    }
