"""Loosening a function's declarations, so that its arrays can change type and place."""

from dataclasses import replace

from cltrans import toolkit as tk
from cltrans.toolkit import Variable, expression, find, tree
from cltrans.toolkit import types as t


def prepared(
    function: tree.Function, constants: tk.constants.Constants, names: tk.Names
) -> tree.Function:
    """No declaration defines a type and a variable at once, and no constant measures a variable."""
    symbols: dict[tk.symbols.Symbol, tk.symbols.Symbol] = {}
    spellings: dict[t.Type, t.Type] = {}  # of the structs that had no name

    def retyped(node: tree.Declarator, type_: t.Type) -> tree.Declarator:
        if type_ is node.symbol.type:
            return node
        new = replace(node.symbol, type=type_)
        symbols.update({old: new for old, now in symbols.items() if now is node.symbol})
        symbols[node.symbol] = new
        return replace(node, symbol=new)

    def separated(node: tree.Stmt) -> list[tree.Stmt]:
        if not isinstance(node, tree.Declaration) or not node.definition or tk.is_type_only(node):
            return [node]
        base = t.base_of(node.declarators[0].symbol.type).plain
        if node.definition.tag or not isinstance(base, t.Record):
            head, declarators = tree.Declaration((), (), node.definition, base), node.declarators
        else:
            name = tk.symbols.Typedef(names.fresh(f"{node.declarators[0].symbol.name}_type"), base)
            head = tree.Declaration((tree.Declarator(name),), ("typedef",), node.definition)
            named = spellings[base] = replace(base, alias=name)
            declarators = tuple(retyped(d, _on(named, d.symbol.type)) for d in node.declarators)
        return [head, replace(node, definition=None, declarators=declarators)]

    def measured(node: tree.Node) -> tree.Node:
        size = constants.value(node) if isinstance(node, tree.SizeOf) and node.operand else None
        return node if size is None else expression("(size_t)$n", n=size)

    def change(node: tree.Node) -> tree.Node:
        match node:
            case tree.Block():
                return tk.update(
                    node, statements=tuple(s for old in node.statements for s in separated(old))
                )
            case tree.Definition():
                return tk.rewrite(node, measured)
            case tree.Declarator():
                node = tk.rewrite(node, measured) if node.symbol in constants.values else node
                return retyped(node, _with_plain_lengths(node.symbol.type))
            case tree.Cast() if (type_ := _with_plain_lengths(node.type)) is not node.type:
                return replace(node, type=type_)
            case tree.SizeOf(operand=None) if _with_plain_lengths(node.subject) is not node.subject:
                return replace(node, subject=_with_plain_lengths(node.subject))
        return node

    def respelled(node: tree.Node) -> tree.Node:
        """Checking keeps a type that is equal, but a later pass may need to write it out."""
        if isinstance(node, tree.Expr) and (named := spellings.get(t.base_of(node.type).plain)):
            return replace(node, type=_on(named, node.type))
        return node

    new = tk.rewrite(function, change)
    if new is function:
        return function
    new = tk.visit.rebound(new, symbols)
    return tk.checked(tk.rewrite(new, respelled) if spellings else new)


def with_whole_lengths(function: tree.Function, constants: tk.constants.Constants) -> tree.Function:
    """With `float t[12]` for `float t[(int)(8 * 1.5f)]`, which many compilers refuse."""
    symbols: dict[tk.symbols.Symbol, tk.symbols.Symbol] = {}

    def whole(type_: t.Type) -> t.Type:
        if type_.alias or not isinstance(type_, t.Array | t.Pointer):
            return type_
        if isinstance(type_, t.Pointer):
            target = whole(type_.target)
            return type_ if target is type_.target else replace(type_, target=target)
        element, bound, length = whole(type_.element), type_.bound, constants.length(type_)
        if length and bound and constants.needs_floats(bound) and constants.is_fixed(bound):
            return replace(type_, element=element, length=length, bound=None)
        return type_ if element is type_.element else replace(type_, element=element)

    def change(node: tree.Node) -> tree.Node:
        if not (isinstance(node, tree.Declarator) and isinstance(node.symbol, Variable)):
            return node
        if (type_ := whole(node.symbol.type)) is not node.symbol.type:
            symbols[node.symbol] = replace(node.symbol, type=type_)
        return tk.update(node, symbol=symbols.get(node.symbol, node.symbol))

    new = tk.rewrite(function, change)
    return tk.checked(tk.visit.rebound(new, symbols)) if symbols else function


def _on(base: t.Type, type_: t.Type) -> t.Type:
    """The same arrays and pointers, of another spelling of their base."""
    if isinstance(type_, t.Array):
        return replace(type_, element=_on(base, type_.element))
    if isinstance(type_, t.Pointer):
        return t.Pointer(_on(base, type_.target), qualifiers=type_.qualifiers)
    return base.qualified(type_.qualifiers)


def _with_plain_lengths(type_: t.Type) -> t.Type:
    """With a number for each length that measures a variable. The same object if none does."""
    if type_.alias or not isinstance(type_, t.Array | t.Pointer):
        return type_
    if isinstance(type_, t.Pointer):
        target = _with_plain_lengths(type_.target)
        return type_ if target is type_.target else t.Pointer(target, qualifiers=type_.qualifiers)
    element, bound = _with_plain_lengths(type_.element), type_.bound
    if type_.length and bound and any(size.operand for size in find(bound, tree.SizeOf)):
        bound = None
    return (
        type_
        if element is type_.element and bound is type_.bound
        else t.Array(element, type_.length, bound)
    )
