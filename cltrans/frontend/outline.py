"""Finding the functions among the tokens, which takes a fiftieth of the time of parsing them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

from cltrans.syntax.tokens import Origin, Token

_DEPTHS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


class Outline:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self.functions: dict[str, list[Origin]] = defaultdict(list)
        for name, origin in _definitions(tokens):
            self.functions[name].append(origin)

    @property
    def kernels(self) -> list[str]:
        every = ((name, each) for name, own in self.functions.items() for each in own)
        heads = ((name, takewhile(lambda x: x.text != "{", each.tokens)) for name, each in every)
        return [name for name, head in heads if any(x.text.strip("_") == "kernel" for x in head)]

    def unnamed_by(self, names: Iterable[str]) -> dict[str, list[Origin]]:
        """The functions that these name neither themselves nor through others."""
        left, pending = dict(self.functions), list(names)
        while pending:
            pending += {x.text for each in left.pop(pending.pop(), ()) for x in each.tokens}
        return left


def _definitions(tokens: Sequence[Token]) -> Iterator[tuple[str, Origin]]:
    """Those that look like `... name(...) {...}`, with no other braces and no `=` before."""
    first, depth, name, is_function = 0, 0, "", True
    for at, token in enumerate(tokens):
        text = token.text if token.kind == "punct" else ""
        if not depth and text == "(" and not tokens[at - 1].text.startswith("__attribute"):
            name = name or tokens[at - 1].text
        elif not depth and text in ("=", "{"):
            is_function &= text == "{" and bool(name) and tokens[at - 1].text == ")"
        depth += _DEPTHS.get(text, 0)
        if not depth and text == "}" and is_function:
            yield name, Origin(tokens, first, at)
        if not depth and (text == ";" or token.kind == "pragma" or (text == "}" and is_function)):
            first, name, is_function = at + 1, "", True
