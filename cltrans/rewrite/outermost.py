"""The declarations that must stay in a kernel's outermost block when its body moves."""

from cltrans.analysis.constants import Constants
from cltrans.syntax import tree
from cltrans.syntax.symbols import Symbol, Variable
from cltrans.syntax.visit import update, walk_with_bounds


def split_outermost(
    body: tree.Block, constants: Constants
) -> tuple[list[tree.Stmt], list[tree.Stmt]]:
    """OpenCL allows `__local` and `__constant` variables in a kernel's outermost block only.

    The types and constants that they may need go with them.
    """
    outermost: list[tree.Stmt] = []
    rest: list[tree.Stmt] = []
    needed: set[Symbol] = set()
    for each in reversed(body.statements):
        if not isinstance(each, tree.Declaration):
            (outermost if isinstance(each, tree.Pragma) else rest).append(each)
            continue
        if is_type_only(each) and any(isinstance(s, tree.Declaration) for s in outermost):
            outermost.append(each)
        elif moving := tuple(
            d for d in each.declarators if d.symbol in needed or _is_shared(d.symbol)
        ):
            if staying := tuple(d for d in each.declarators if d not in moving):
                rest.append(tree.Declaration(staying, each.specifiers))
            outermost.append(update(each, declarators=moving))
        else:
            rest.append(each)
            continue
        names = (node for node in walk_with_bounds(outermost[-1]) if isinstance(node, tree.Name))
        needed |= {name.symbol for name in names if name.symbol in constants.values}
    return outermost[::-1], rest[::-1]


def _is_shared(symbol: Symbol) -> bool:
    return isinstance(symbol, Variable) and symbol.type.qualifiers.space in ("local", "constant")


def is_type_only(node: tree.Stmt) -> bool:
    """Whether it declares a type and no variable."""
    return isinstance(node, tree.Declaration) and (
        not node.declarators or "typedef" in node.specifiers
    )
