"""A new kernel beside the old one, which keeps its name and its launch contract.

    count = Variable(names.fresh("count"), ULONG)
    entry = new_entry(changed, names.fresh("scale_twice"), "scale, twice.", hidden=[count])

gives `__kernel void scale_twice(<scale's parameters>, ulong count)` with the body of `changed`.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from cltrans.analysis.readable import require_copyable
from cltrans.rewrite.clone import with_signature
from cltrans.rewrite.statements import split_pragmas
from cltrans.syntax import tree
from cltrans.syntax.check import checked
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import update

_GROUP_SIZES = ("reqd_work_group_size", "work_group_size_hint")
_CALL = re.compile(r"\s*_*(\w+?)_*\s*\((.*)\)\s*", re.DOTALL)


def new_entry(
    kernel: tree.Function,
    name: str,
    comment: str = "",
    *,
    hidden: Sequence[Variable] = (),
    prologue: Sequence[tree.Stmt] = (),
    dimensions: Sequence[int] | None = (0, 1, 2),
    group_size: Sequence[int] | None = None,
    vec_type_hint: bool = True,
) -> tree.Function:
    """`kernel`, which the pass may have changed, under a new name.

    The `hidden` parameters follow its own, in the order of the stage's arguments. The `prologue`
    runs first. `dimensions` says what becomes of a required or hinted work-group size: dimension
    `d` gets the old size of `dimensions[d]`, and None drops them. `group_size` requires another.
    """
    require_copyable(kernel)
    kept = [
        new
        for attribute in kernel.symbol.attributes  # a prototype's are among these
        for new in _adjusted(attribute, None if group_size else dimensions, vec_type_hint)
    ]
    if group_size:
        sides = ", ".join(map(str, [*group_size, 1, 1][:3]))
        kept.append(f"__attribute__((reqd_work_group_size({sides})))")
    words = [each for each in kernel.specifiers if not each.startswith("__attribute")]
    parameters = [*(each.symbol for each in kernel.parameters), *hidden]
    entry = with_signature(with_prologue(kernel, prologue), name, parameters)
    symbol = replace(entry.symbol, attributes=tuple(kept))
    return checked(replace(entry, symbol=symbol, specifiers=(*words, *kept), comment=comment))


def with_prologue(function: tree.Function, prologue: Sequence[tree.Stmt]) -> tree.Function:
    """The statements go first in its body, but after the pragmas that must open it."""
    assert function.body
    pragmas, rest = split_pragmas(function)
    return update(function, body=update(function.body, statements=(*pragmas, *prologue, *rest)))


def _adjusted(attribute: str, dimensions: Sequence[int] | None, keeps_hint: bool) -> Iterator[str]:
    """One `__attribute__((a, b))` may list several."""
    inside = attribute[attribute.index("(") :].strip()[1:-1].strip()[1:-1]
    for part in _listed(inside):
        call = _CALL.fullmatch(part)
        if call and call[1] in _GROUP_SIZES:
            if dimensions is not None:
                sides = _listed(call[2])
                yield f"__attribute__(({call[1]}({', '.join(sides[d] for d in dimensions)})))"
        elif part and (keeps_hint or not (call and call[1] == "vec_type_hint")):
            yield f"__attribute__(({part}))"


def _listed(text: str) -> list[str]:
    """Split at the commas outside brackets."""
    parts, depth = [""], 0
    for character in text:
        depth += (character == "(") - (character == ")")
        if character == "," and not depth:
            parts.append("")
        else:
            parts[-1] += character
    return [part.strip() for part in parts]
