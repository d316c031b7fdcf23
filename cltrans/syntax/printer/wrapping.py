"""Breaking long generated lines."""

import re

WIDTH = 100
_MARKS = re.compile(r"[(\[{]|[)\]}]|(?<=[,;]) | (?=(?:&&|\|\||[-+*/|&?:]) )")
_UNSAFE = re.compile(r"[\"'\n\r\\#]|//|/\*")
_LOOSENESS = {"||": 1, "&&": 2, "? ": 1, ": ": 1, "| ": 3, "& ": 3, "+ ": 4, "- ": 4}


def wrapped(text: str, indent: str, newline: str) -> str:
    """Break a one-line statement at its outermost commas and operators, aligned to brackets."""
    if len(indent) + len(text) <= WIDTH or _UNSAFE.search(text):
        return text
    lines: list[str] = []
    start, column = 0, 0  # where the current line starts, in the text and past the indent
    opened: list[int] = []  # the column after each open bracket
    while len(indent) + column + len(text) - start > WIDTH:
        found = _best_break(text, start, column, WIDTH - len(indent), opened)
        if found is None:
            break
        at, opened = found
        lines.append(" " * column + text[start:at])
        start, column = at + 1, opened[-1] if opened and opened[-1] < WIDTH // 2 else 8
    return (newline + indent).join([*lines, " " * column + text[start:]])


def _best_break(
    text: str, start: int, column: int, room: int, opened: list[int]
) -> tuple[int, list[int]] | None:
    best, best_rank = None, None
    for mark in _MARKS.finditer(text, start):
        at = mark.start()
        here = column + at - start
        if here > room and best:
            break
        if mark[0] != " ":
            opened = [*opened, here + 1] if mark[0] in "([{" else opened[:-1]
            continue
        looseness = 0 if text[at - 1] in ",;" else _LOOSENESS.get(text[at + 1 : at + 3], 5)
        rank = (here < room // 3, len(opened), looseness)
        if best_rank is None or rank <= best_rank:
            best, best_rank = (at, opened), rank
    return best
