"""How much source is read. The limits lie above real code, and keep bad input from hanging."""

import errno
from collections.abc import Iterable
from pathlib import Path

from cltrans.location import decode
from cltrans.syntax.tokens import Token
from cltrans.syntax.tree import If, Loop, Node, Switch
from cltrans.syntax.visit import children

TEXT_BYTES = 32 << 20  # of the file and its headers, each as often as it is included
TOKENS = 2_000_000  # likewise
INCLUDES = 10_000
INCLUDE_DEPTH = 200
CALL_TOKENS = 1_000_000  # that expanding one macro call handles
MACRO_TOKENS = 10_000_000  # and all of them together
NESTING = 1000  # of each kind of bracket, of statements, of `#if`, and of macro calls
TREE_DEPTH = 20_000
TYPE_DEPTH = 64  # comparing types takes C stack

COMPILERS_NESTING = 256  # clang's, for each kind of bracket
_STEPS = {"(": (0, 1), ")": (0, -1), "[": (1, 1), "]": (1, -1), "{": (2, 1), "}": (2, -1)}


def file_text(path: Path) -> str:
    """A file's text. It reads no further than the limit, so an endless file is refused too."""
    with path.open("rb") as file:
        data = file.read(1 << 16)
        data += file.read(TEXT_BYTES) if len(data) == 1 << 16 else b""
    if len(data) > TEXT_BYTES:
        raise OSError(errno.EFBIG, f"it is larger than {TEXT_BYTES >> 20} MiB")
    return decode(data)


def first_beyond(tokens: Iterable[Token], most: int) -> Token | None:
    """The first bracket that has `most` of its kind open around it."""
    depths = [0, 0, 0]
    for token in tokens:
        if token.text in _STEPS:
            kind, step = _STEPS[token.text]
            depths[kind] += step
            if depths[kind] > most:
                return token
    return None


def check_brackets(tokens: Iterable[Token]) -> None:
    if bracket := first_beyond(tokens, NESTING):
        raise bracket.error(f"brackets nest more than {NESTING:,} deep")


def too_deep(at: Token | Node) -> Exception:
    return at.error("the code nests too deeply; split its longest expression or chain of branches")


def type_too_deep(at: Token) -> Exception:
    return at.error(f"pointers, arrays and structs nest more than {TYPE_DEPTH} deep")


def check_depth(item: Node) -> None:
    """Refuse a tree that nests too deeply.

    The passes recurse with several frames for each level, and indent each inner statement.
    """
    if item.origin and item.origin.last - item.origin.first < NESTING:
        return
    pending = [(item, 0, 0)]
    while pending:
        node, depth, statements = pending.pop()
        if node.origin and depth > TREE_DEPTH:
            raise too_deep(node)
        if isinstance(node, If | Loop | Switch) and (statements := statements + 1) > NESTING:
            raise node.error(f"branches and loops nest more than {NESTING:,} deep")
        arm = node.otherwise if isinstance(node, If) and isinstance(node.otherwise, If) else None
        pending += [(child, depth + 1, statements - (child is arm)) for child in children(node)]
