"""Printing a changed module, and making sure that the text says what the tree says."""

from cltrans.errors import SourceError
from cltrans.frontend.guards import guarded
from cltrans.frontend.unit import Unit
from cltrans.syntax import tree
from cltrans.syntax.printer.conservative import ConservativePrinter
from cltrans.syntax.printer.declarators import type_name
from cltrans.syntax.printer.statements import TreePrinter
from cltrans.syntax.symbols import Symbol
from cltrans.syntax.visit import walk


def expanded(module: tree.Module) -> str:
    """Text that needs neither the includes nor the `-D` options."""
    return TreePrinter().module(module)


def source_text(unit: Unit, module: tree.Module) -> str:
    """The text closest to the user's that reads back as `module`.

    Raises `SourceError` if none does, which means that the tree is not valid OpenCL C.
    """
    if module.items == unit.module.items:
        return unit.file.text
    meaning = _meaning(module)
    for reuse in (True, False):
        printer = ConservativePrinter(unit.module, unit.file, unit.preprocessed.repeats, reuse)
        text = printer.module(module)
        try:
            if _meaning(unit.reread(text).module) == meaning:
                return guarded(text, unit, module)
        except SourceError:
            continue
    text = expanded(module)
    if _meaning(unit.reread(text).module) != meaning:
        raise SourceError("a name in the new code refers to another declaration than was meant")
    return guarded(text, unit, module, everything=True)


def _meaning(module: tree.Module) -> tuple[str, list[tuple[int, str]]]:
    """The expanded text, and for each name in it the declaration and type that it stands for."""
    numbers: dict[Symbol, int] = {}
    bindings: list[tuple[int, str]] = []
    for item in module.items:
        # Functions may share symbols in the tree, though never once they are parsed.
        own = dict(numbers) if isinstance(item, tree.Function) else numbers
        for node in walk(item):
            if isinstance(node, tree.Declarator | tree.Parameter):
                own[node.symbol] = len(bindings)
                bindings.append((-1, type_name(node.symbol.type)))
            elif isinstance(node, tree.Name):
                bindings.append((own.get(node.symbol, -1), ""))
    return TreePrinter().module(module), bindings
