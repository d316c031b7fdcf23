"""Pragmas for the driver's compiler: loops to put on vectors, and warnings to leave out."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from cltrans.syntax import tree
from cltrans.syntax.symbols import Symbol
from cltrans.syntax.visit import N, find, rewrite, update


def vector_hint(lanes: int, more: str = "") -> str:
    """For a loop's `hints`. Some drivers put no loop on vectors unless told to."""
    return f"#pragma clang loop vectorize_width({lanes}) {more}".rstrip()


def without_stale_hints(code: N, changed: Iterable[Symbol]) -> N:
    """A hint such as `#pragma unroll U` is text, and cannot follow a variable that is changed."""
    names = {each.name for each in changed}

    def cleared(node: tree.Node) -> tree.Node:
        if not isinstance(node, tree.Loop) or not node.hints:
            return node
        kept = (each for each in node.hints if names.isdisjoint(re.findall(r"\w+", each)))
        return update(node, hints=tuple(kept))

    return rewrite(code, cleared)


def with_quiet_hints(module: tree.Module, before: tree.Module) -> tree.Module:
    """Turn off the warning of a driver that does not follow a new hint. `-Werror` would fail."""
    for function in module.functions.values():
        old = before.functions.get(function.name)
        if function is not old and _demands(function) - (_demands(old) if old else Counter()):
            return without_warning(module, function, "-Wpass-failed")
    return module


def _demands(function: tree.Function) -> Counter[str]:
    hints = (each for loop in find(function, tree.Loop) for each in loop.hints)
    return Counter(each for each in hints if each != "#pragma unroll 1")


def without_warning(module: tree.Module, first: tree.Function, warning: str) -> tree.Module:
    """Turn off a warning of Clang's, such as `-Wpsabi`, from this function on."""
    at, text = module.items.index(first), f'#pragma clang diagnostic ignored "{warning}"'
    if any(isinstance(each, tree.Pragma) and each.text == text for each in module.items[:at]):
        return module
    return replace(module, items=(*module.items[:at], tree.Pragma(text), *module.items[at:]))
