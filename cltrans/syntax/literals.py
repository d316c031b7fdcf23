"""Reading the value and type of a number or character."""

import re

from cltrans.syntax import types as t

_INTEGER = re.compile(r"(0x[0-9a-f]+|0b[01]+|0[0-7]*|[1-9]\d*)(u?l{0,2}|l{1,2}u)")
_FLOAT = re.compile(
    r"((?:\d+\.\d*|\.\d+)(?:e[-+]?\d+)?|\d+e[-+]?\d+|0x(?:[0-9a-f]+\.?[0-9a-f]*|\.[0-9a-f]+)p[-+]?\d+)"
    r"([fhl]?)"
)
_CHARACTER = re.compile(
    r"\\x([0-9a-fA-F]+)|\\([0-7]{1,3})|\\(u[0-9a-fA-F]{4}|U00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})"
    r"|\\(.)|(.)",
    re.DOTALL,
)
_ESCAPES = {"a": 7, "b": 8, "t": 9, "n": 10, "v": 11, "f": 12, "r": 13, "e": 27}
_LONGEST = 1000  # digits; Python refuses to convert far longer numbers


def read_number(text: str, unsuffixed: t.Scalar = t.DOUBLE) -> tuple[int | float, t.Type] | None:
    """The value and type of a number as written.

    None if the text is no valid number. `unsuffixed` is the type of `1.0`.
    """
    text = text.lower()
    if len(text) > _LONGEST or not text.isascii():
        return None
    if found := _INTEGER.fullmatch(text):
        digits, suffix = found.groups()
        value = int(digits, 8 if digits.isdigit() and digits[0] == "0" else 0)
        candidates = (t.INT, t.UINT, t.LONG, t.ULONG, t.LONG_LONG, t.ULONG_LONG)
        for type_ in candidates[2 * suffix.count("l") :]:
            is_unsigned = type_.kind == "unsigned"
            allowed = is_unsigned if "u" in suffix else not is_unsigned or digits[0] == "0"
            if allowed and value <= type_.limits[1]:
                return value, type_
    elif found := _FLOAT.fullmatch(text):
        digits, suffix = found.groups()
        real: t.Type = {"f": t.FLOAT, "h": t.HALF, "l": t.UNKNOWN, "": unsuffixed}[suffix]
        try:
            return float.fromhex(digits) if "x" in digits else float(digits), real
        except OverflowError:
            return float("inf"), real
    return None


def character_codes(quoted: str) -> list[int]:
    """The bytes of a character or string literal."""
    codes: list[int] = []
    for hexadecimal, octal, universal, escaped, plain in _CHARACTER.findall(quoted[1:-1]):
        if hexadecimal or octal:
            codes.append((int(hexadecimal, 16) if hexadecimal else int(octal, 8)) & 0xFF)
        elif universal:
            codes += chr(int(universal[1:], 16)).encode("utf-8", "surrogatepass")
        elif escaped:
            codes.append(_ESCAPES.get(escaped, ord(escaped)))
        else:
            codes += plain.encode("utf-8", "surrogateescape")
    return codes


def read_character(quoted: str) -> int:
    codes = bytes(code & 0xFF for code in character_codes(quoted))
    return int.from_bytes(codes[-4:], "big", signed=len(codes) == 1 or len(codes) >= 4)
