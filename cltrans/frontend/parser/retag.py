"""Presenting OpenCL C tokens to pycparser as tokens of C."""

from collections.abc import Sequence

from pycparser import c_lexer

from cltrans.frontend.preprocess.lexer import spelled
from cltrans.syntax.tokens import Token

SPACES = ("global", "local", "constant", "private")
ACCESSES = ("read_only", "write_only", "read_write")

# Each OpenCL keyword poses as a C keyword that may stand in the same places, and keeps its text.
_KEYWORDS: dict[str, tuple[str, str]] = {
    **{word: (tag, word) for word, tag in c_lexer._keyword_map.items() if word != "offsetof"},
    **{fixed.literal: (fixed.tok_type, fixed.literal) for fixed in c_lexer._fixed_tokens},
    **{lead + word: ("CONST", word) for word in (*SPACES, *ACCESSES) for lead in ("", "__")},
    **{
        f"__{word}{tail}": (word.upper(), word)
        for word in ("const", "volatile", "restrict", "inline", "signed")
        for tail in ("", "__")
    },
    "__generic": ("CONST", "generic"),
    "kernel": ("INLINE", "__kernel"),
    "__kernel": ("INLINE", "__kernel"),
    "vec_step": ("SIZEOF", "vec_step"),
    **dict.fromkeys(("_Alignof", "__alignof", "__alignof__"), ("SIZEOF", "__alignof__")),
}
_KEYWORDS_2_0 = {**_KEYWORDS, "generic": ("CONST", "generic"), "pipe": ("CONST", "pipe")}
_KINDS = {
    "name": "ID",
    "number": "INT_CONST_DEC",
    "char": "INT_CONST_DEC",
    "string": "STRING_LITERAL",
    "pragma": "PPPRAGMA",
}


def retag(tokens: Sequence[Token], standard: int) -> list[c_lexer.Token]:
    """pycparser's tokens. The line and column of each are the first and last index in `tokens`."""
    keywords = _KEYWORDS_2_0 if standard >= 200 else _KEYWORDS
    output = []
    last = -1
    for first, token in enumerate(tokens):
        if first <= last:
            continue
        last = first
        if token.text in ("__attribute__", "__attribute"):
            last = closing_bracket(tokens, first + 1)
            following = tokens[last + 1].text if last + 1 < len(tokens) else ""
            text = "__attribute__" + spelled(list(tokens[first + 1 : last + 1]))
            is_hint = following in ("for", "while", "do") or "fallthrough" in text
            tag = "PPPRAGMA" if is_hint else "CONST"
        elif token.text in keywords:
            tag, text = keywords[token.text]
        elif token.kind in _KINDS:
            tag, text = _KINDS[token.kind], token.text
        elif token.text[0] in "\"'" and token.text != "''":
            raise token.error("this quotation mark is never closed")
        else:
            raise token.error(f"stray {token.text!a} in the code")
        output.append(c_lexer.Token(tag, text, first, last, ""))
    return output


def closing_bracket(tokens: Sequence[Token], at: int) -> int:
    """The index of the token that closes the parenthesis or brace at `at`."""
    opening = tokens[at].text if at < len(tokens) else ""
    closing = {"(": ")", "{": "}"}.get(opening)
    if closing is None:
        raise tokens[at - 1].error(f"expected '(' after '{tokens[at - 1].text}'")
    depth = 0
    for index in range(at, len(tokens)):
        text = tokens[index].text
        depth += (text == opening) - (text == closing)
        if not depth:
            return index
    raise tokens[at].error(f"this '{opening}' is never closed")
