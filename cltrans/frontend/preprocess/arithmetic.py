"""Evaluating the expression of an `#if`, once its macros are expanded."""

from cltrans.syntax import limits
from cltrans.syntax import types as t
from cltrans.syntax.arithmetic import INTEGERS
from cltrans.syntax.builtins import CONSTANTS
from cltrans.syntax.literals import read_character, read_number
from cltrans.syntax.printer.expressions import BINARY
from cltrans.syntax.tokens import Token

# In `#if` every integer has the widest type, which for clang's OpenCL C has 128 bits.
_SIGNED, _UNSIGNED = t.LONG_LONG, t.ULONG_LONG
_Value = tuple[int, t.Scalar]
_ORDER_OPERATORS = ("<", "<=", ">", ">=", "==", "!=")


def holds(directive: Token, tokens: list[Token]) -> bool:
    """Whether the expression is not zero. Errors with no token of their own go to `directive`."""
    reader = _Reader(directive, tokens)
    limits.check_brackets(tokens)
    try:
        value, _ = reader.conditional(live=True)
    except RecursionError:
        raise limits.too_deep(directive) from None
    if reader.rest:
        raise reader.rest[-1].error(f"unexpected '{reader.rest[-1].text}' in #{directive.text}")
    return value != 0


class _Reader:
    """Evaluates an expression as it reads its tokens.

    `live` is false in operands that are skipped, where dividing by zero is no error.
    """

    def __init__(self, directive: Token, tokens: list[Token]) -> None:
        self._directive, self.rest = directive, tokens[::-1]

    def _next(self, expected: str | None = None) -> Token:
        if not self.rest:
            raise self._directive.error(
                f"the expression of this #{self._directive.text} is cut off"
            )
        token = self.rest.pop()
        if expected and token.text != expected:
            raise token.error(f"expected '{expected}' before '{token.text}'")
        return token

    def conditional(self, live: bool) -> _Value:
        test = self._binary(BINARY["||"], live)
        if not self.rest or self.rest[-1].text != "?":
            return test
        self._next()
        then = self.conditional(live and test[0] != 0)
        self._next(":")
        otherwise = self.conditional(live and test[0] == 0)
        type_ = t.common_type(then[1], otherwise[1])
        return INTEGERS.converted((then if test[0] else otherwise)[0], type_), type_

    def _binary(self, least: int, live: bool) -> _Value:
        left = self._unary(live)
        while self.rest and BINARY.get(op := self.rest[-1].text, 0) >= least:
            token = self._next()
            decided = op == ("||" if left[0] else "&&")
            right = self._binary(BINARY[op] + 1, live and not decided)
            if op in ("&&", "||"):
                left = int((left if decided else right)[0] != 0), _SIGNED
            elif op in ("<<", ">>"):
                if live and not 0 <= right[0] < 128:
                    raise token.error(f"compilers differ on a shift by {right[0]}")
                left = INTEGERS.binary(op, left[0], right[0] % 128, left[1]), left[1]
            elif op in ("/", "%") and right[0] == 0:
                if live:
                    raise token.error("division by zero")
                left = 0, t.common_type(left[1], right[1])
            else:
                common = t.common_type(left[1], right[1])
                a, b = (INTEGERS.converted(side[0], common) for side in (left, right))
                left = (
                    INTEGERS.binary(op, a, b, common),
                    _SIGNED if op in _ORDER_OPERATORS else common,
                )
        return left

    def _unary(self, live: bool) -> _Value:
        token = self._next()
        if token.text in ("+", "-", "~", "!"):
            value, type_ = self._unary(live)
            type_ = _SIGNED if token.text == "!" else type_
            return INTEGERS.unary(token.text, value, type_), type_
        if token.text == "(":
            inner = self.conditional(live)
            self._next(")")
            return inner
        if token.kind == "char":
            return read_character(token.text), _SIGNED
        if token.kind == "name":
            constant = CONSTANTS.get(token.text)
            if live and constant and constant.value is None and token.text[:3] in ("CLK", "FP_"):
                raise token.error(f"{token.text} differs between drivers; test it with a plain if")
            value = (constant and constant.value) or 0
            return value, _UNSIGNED if token.text == "ULONG_MAX" else _SIGNED
        number = read_number(token.text) if token.kind == "number" else None
        if number is None or not isinstance(number[0], int):
            raise token.error(f"expected an integer, not '{token.text}'")
        is_unsigned = "u" in token.text.lower() or number[0] > _SIGNED.limits[1]
        return number[0], _UNSIGNED if is_unsigned else _SIGNED
