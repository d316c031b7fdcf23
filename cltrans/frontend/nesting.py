"""How deep brackets nest."""

from collections.abc import Iterable

from cltrans.syntax.tokens import Token

COMPILERS_DEPTH = 256  # clang's, for each kind of bracket
_STEPS = {"(": (0, 1), ")": (0, -1), "[": (1, 1), "]": (1, -1), "{": (2, 1), "}": (2, -1)}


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
