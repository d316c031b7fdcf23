"""Damaging any file, byte by byte and token by token."""

import re
from random import Random

_TOKEN = re.compile(
    r"\s+|\w+(?:\.\w*)?|<<=?|>>=?|&&|\|\||\+\+|--|->|##|[-+*/%&|^<>=!]=|.", re.DOTALL
)
_BYTES = b"\0\r\n\t\f\x1a\x7f\x80\xa0\xc3\xff\\\"'#/*()[]{},;:.=-0e"
_SEQUENCES = (b"\xef\xbb\xbf", b"\xff\xfe", b"\\\n", b"\r\n", "é٣²\u2028".encode(), b"\xed\xa0\x80")
NUMBERS = f"""
    0 1 -1 2 3 64 255 4096 65536 2147483647 2147483648 4294967296 9223372036854775808
    18446744073709551616 1e999 0.5 -0.0 09 0x {"9" * 5000}
""".split()


def decoded(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def tokens_of(data: bytes) -> list[str]:
    """White space included, so that `joined` gives the bytes back."""
    return _TOKEN.findall(decoded(data)) or [""]


def joined(tokens: list[str]) -> bytes:
    return encoded("".join(tokens))


def some_token(tokens: list[str], rng: Random, pattern: str = r"\S") -> int:
    """The position of one that starts so, if there is any."""
    matches = re.compile(pattern).match
    return rng.choice([at for at, token in enumerate(tokens) if matches(token)] or [0])


def change_bytes(data: bytes, rng: Random) -> bytes:
    at, other = rng.randint(0, len(data)), rng.randint(0, len(data))
    new, dropped = rng.choice([
        (bytes([rng.choice(_BYTES)]), rng.randint(0, 1)),
        (rng.randbytes(rng.randint(1, 3)), 1),
        (rng.choice(_SEQUENCES), 0),
        (data[other : other + rng.randint(1, 40)], 0),
        (b"", rng.randint(1, 20)),
        (b"", len(data)),
    ])  # fmt: skip
    return data[:at] + new + data[at + dropped :]


def change_tokens(data: bytes, rng: Random) -> bytes:
    tokens = tokens_of(data)
    at, other = some_token(tokens, rng), some_token(tokens, rng)
    own = tokens[at]
    tokens[at] = rng.choice(["", tokens[other], f"{own} {tokens[other]}", f"{own} " * 2, own * 70])
    if rng.random() < 0.2:
        tokens[other] = own
    return joined(tokens)


def change_number(data: bytes, rng: Random) -> bytes:
    tokens = tokens_of(data)
    tokens[some_token(tokens, rng, r"\d")] = rng.choice(NUMBERS)
    return joined(tokens)


def change_lines(data: bytes, rng: Random) -> bytes:
    lines = data.splitlines(keepends=True) or [b""]
    at = rng.randrange(len(lines))
    line = lines.pop(at) if rng.random() < 0.6 else lines[at]
    if rng.random() < 0.7:
        lines.insert(rng.randint(0, len(lines)), line)
    return b"".join(lines)


ANY_TEXT = (change_bytes, change_tokens, change_number, change_lines)
