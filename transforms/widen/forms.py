"""Which scalar operations have a vector form."""

from typing import TypeGuard

from cltrans import toolkit as tk
from cltrans.toolkit import tree
from cltrans.toolkit import types as t


def is_truth(expr: tree.Expr) -> bool:
    """Whether it gives 0 or 1, where the same operation on vectors gives 0 or -1."""
    match expr:
        case tree.Binary():
            return expr.op in tk.operators.COMPARISONS | tk.operators.LOGICAL
        case tree.Unary():
            return expr.op == "!"
        case tree.Call(callee=None):
            return expr.name in tk.builtins.PREDICATES
        case tree.Convert() | tree.Cast():
            return expr.type == t.BOOL
    return False


def depends_on_ids_alone(test: tree.Expr, shapes: tk.uniformity.Uniformity) -> bool:
    """Whether it parts neighbours only at an edge, as `x < n` does."""
    parts = tk.walk(test, lambda node: isinstance(node, tree.Expr) and is_truth(node))
    return all(
        is_truth(part) or not shapes.of(part).is_varying
        for part in parts
        if isinstance(part, tree.Expr)
    )


def is_costly(node: tree.Node) -> bool:
    """Whether it is a built-in such as `exp`, worth many plain operations."""
    return tk.cost.is_library_call(node) or tk.cost.is_root(node)


def is_approximate(node: tree.Expr) -> bool:
    """Whether OpenCL lets its vector form differ from the scalar one in the last bits."""
    is_loose = isinstance(node, tree.Call) and node.name in ("mad", "mix", "degrees", "radians")
    return t.is_float(node.type) and (is_loose or is_costly(node))


def is_sum(node: tree.Node) -> bool:
    return isinstance(node, tree.Binary | tree.Assign) and node.op in ("+", "-", "+=", "-=")


def has_vector_form(expr: tree.Expr) -> bool:
    """For an operator or a built-in, whatever its operands need."""
    operands = [child for child in tk.visit.children(expr) if isinstance(child, tree.Expr)]
    if isinstance(expr, tree.Conditional):
        operands = operands[1:]
    if isinstance(expr, tree.Binary) and expr.op in tk.operators.LOGICAL:
        operands = []
    if not has_vector(expr.type) or not all(has_vector(operand.type) for operand in operands):
        return False
    if not isinstance(expr, tree.Call):
        return isinstance(
            expr, tree.Unary | tree.Binary | tree.Conditional | tree.Convert | tree.Cast
        )
    if (kind := tk.builtins.kind_of(expr)) is None:
        return False
    if expr.name.startswith("as_"):
        return tk.as_written(operands[0]).type.size == expr.type.size and operands[0].type != t.BOOL
    is_special = expr.name == "select" or expr.name.startswith("convert_") or is_truth(expr)
    return is_special or kind is tk.builtins.Kind.ELEMENTWISE


def has_vector(type_: t.Type) -> TypeGuard[t.Scalar]:
    return isinstance(type_, t.Scalar) and type_.bits <= 64


def is_lengthy(code: tree.Stmt, effects: tk.effects.Effects) -> bool:
    """Whether it, or a helper that it calls, has a loop or a function such as `exp`."""
    helpers = filter(None, map(effects.definition, tk.find(code, tree.Call)))
    return any(
        tk.cost.is_library_call(node) or isinstance(node, tree.Loop)
        for each in (code, *helpers)
        for node in tk.walk(each)
    )
