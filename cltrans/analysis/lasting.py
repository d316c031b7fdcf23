"""Variables that last from launch to launch. A second program would have copies of its own."""

from cltrans.analysis import Analyses
from cltrans.syntax import tree
from cltrans.syntax.depth import deep_recursion
from cltrans.syntax.visit import find


def lasting_use(module: tree.Module, kernel: str) -> tree.Name | None:
    with deep_recursion():
        functions = Analyses(module).call_graph.reachable(module.functions[kernel])
    declarations = [each for each in module.items if isinstance(each, tree.Declaration)]
    declarations += (
        each for f in functions for each in find(f, tree.Declaration) if "static" in each.specifiers
    )
    lasting = {
        each.symbol
        for declaration in declarations
        for each in declaration.declarators
        if each.symbol.type.qualifiers.space != "constant" and not each.symbol.type.qualifiers.const
    }
    return next((x for f in functions for x in find(f, tree.Name) if x.symbol in lasting), None)
