"""`mul24` and `mad24` as plain arithmetic, through which strides show.

A CPU has no 24-bit product, so its drivers define them so.
"""

from collections.abc import Container, Iterator

from cltrans import toolkit as tk
from cltrans.toolkit import expression, find, tree, variables
from cltrans.toolkit import types as t

_PRODUCTS = {"mul24": "$a * $b", "mad24": "$a * $b + $c"}
_WRAPPING = {
    "mul24": "(int)((uint)$a * (uint)$b)",
    "mad24": "(int)((uint)$a * (uint)$b + (uint)$c)",
}


def with_plain_products(function: tree.Function) -> tree.Function:
    """A signed one may wrap, as in a hash, unless it only makes an address."""
    if not any(map(_is_product, tk.walk(function))):
        return function
    offsets = set(variables.declared(function)) - variables.escaping(function)
    while True:
        others = list(_beyond_addresses(function, offsets))
        if not (shown := offsets & {x.symbol for x in others if isinstance(x, tree.Name)}):
            break
        offsets -= shown
    may_wrap = {each.origin for each in others if _is_product(each) and each.type == t.INT}

    def plain(node: tree.Node) -> tree.Node:
        if not (isinstance(node, tree.Call) and _is_product(node)):
            return node
        given = (
            x if tk.as_written(x) is x else expression("($T)$v", T=x.type, v=x)
            for x in node.arguments
        )
        forms = _WRAPPING if node.origin in may_wrap and node.type == t.INT else _PRODUCTS
        return expression(forms[node.name], **dict(zip("abc", given, strict=False)))

    return tk.checked(tk.rewrite(function, plain))


def _is_product(node: tree.Node) -> bool:
    is_builtin = isinstance(node, tree.Call) and not node.callee and node.name in _PRODUCTS
    return is_builtin and t.is_integer(node.type)  # type: ignore[attr-defined]


def _beyond_addresses(
    function: tree.Function, offsets: Container[tk.symbols.Symbol]
) -> Iterator[tree.Expr]:
    """The expressions that are no term of an address, or of one of these variables."""
    terms: list[tree.Node] = []
    for node in tk.walk(function):
        match node:
            case tree.Index():
                terms.append(node.index)
            case tree.Binary(type=t.Pointer()) | tree.Assign(type=t.Pointer()):
                terms += tk.visit.children(node)
            case tree.Call(callee=None) if node.name.startswith(("vload", "vstore")):
                terms.append(node.arguments[-2])
            case tree.Declarator(initializer=tree.Expr() as value) if node.symbol in offsets:
                terms.append(value)
            case tree.ExprStmt(expr=expr) | tree.For(step=expr) if expr:
                for each in tk.jumps.comma_parts(expr):
                    is_sum = isinstance(each, tree.Assign) and each.op in ("=", "+=", "-=")
                    if is_sum and getattr(each.target, "symbol", None) in offsets:  # type: ignore[attr-defined]
                        terms += tk.visit.children(each)
    for node in terms:
        is_sum = isinstance(node, tree.Binary) and node.op in ("+", "-", "*")
        if is_sum or _is_product(node) or isinstance(node, tree.Convert | tree.Cast):
            terms += tk.visit.children(node)
    within = set(terms)
    return (each for each in find(function, tree.Expr) if each not in within)
