"""One kernel of a large source, so that transforming and building it cost no more than it needs."""

import re
from collections import defaultdict

from cltrans.errors import SourceError
from cltrans.frontend.unit import Unit
from cltrans.location import LINE_BREAK
from cltrans.syntax import tree
from cltrans.syntax.names import declared_names
from cltrans.syntax.visit import find

_DIRECTIVE = re.compile(r"(?m)^\s*(#|%:|\?\?=)|_Pragma|__COUNTER__")


def narrowed(unit: Unit, kernel: str) -> Unit:
    """Without the functions that it never names, where they are written out in the file itself.

    The lines keep their numbers, and all directives stay.
    """
    text, pieces, at = unit.file.text, list[str](), 0
    needed = {*items_behind(unit.module, kernel, with_all_declarations=True)}
    for function in (each for each in unit.module.items if each not in needed):
        origin = function.origin
        if origin and origin.exact and origin.span.file is unit.file and origin.span.start >= at:
            span = origin.span
            if not _DIRECTIVE.search(span.text):
                pieces += text[at : span.start], *LINE_BREAK.findall(span.text), " "
                at = span.end
    try:
        return unit.reread("".join([*pieces, text[at:]])) if pieces else unit
    except SourceError:  # a type that one of them defines may be needed
        return unit


def items_behind(
    module: tree.Module, kernel: str, with_all_declarations: bool = False
) -> list[tree.Stmt]:
    """The kernel, the pragmas, and all that they name, in the source's order.

    It goes by their words, so that code which cltrans cannot read keeps what it uses.
    """
    by_name: dict[str, list[tree.Stmt]] = defaultdict(list)
    for item in module.items:
        names = {item.name} if isinstance(item, tree.Function) else {""}
        if isinstance(item, tree.Declaration) and not with_all_declarations:
            names = declared_names(item) | {x.tag for x in find(item, tree.Definition) if x.tag}
        for name in names:
            by_name[name].append(item)
    found, pending = set(), [*by_name.pop("", ()), *by_name.pop(kernel, ())]
    while pending:
        found.add(item := pending.pop())
        for token in item.origin.tokens if item.origin else ():
            pending += by_name.pop(token.text, ())
    return [each for each in module.items if each in found]
