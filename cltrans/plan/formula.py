"""Formulas: the integer expressions in which a plan speaks about a launch."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from cltrans.errors import UsageError
from cltrans.plan.launch import Launch as Launch
from cltrans.plan.operations import ARITHMETIC, INFIX, OPERATIONS, READINGS, VARIADIC

_LONGEST = 2000  # characters of an operand; shared operands may double the text at each level
_AS_IN_PYTHON = ("+", "-", "*")
_NEUTRAL = {"+": 0, "*": 1}
_NEUTRAL_ON_THE_RIGHT = {"-": 0, "<<": 0, ">>": 0, "/": 1, "ceil_div": 1, "quotient": 1}


@dataclass(frozen=True)
class Formula:
    """An operation on integers and other formulas. A comparison gives 0 or 1.

    `Formula("<=", (64, Formula("global_size", (0,))))` holds for 64 work-items or more.
    """

    op: str
    operands: tuple[Value, ...] = ()
    label: str = ""  # printed in its place

    def __post_init__(self) -> None:
        if self.op not in OPERATIONS:
            raise UsageError(f"plans have no operation '{self.op}'")
        count = len(self.operands)
        if count != OPERATIONS[self.op].operand_count and not (self.op in VARIADIC and count):
            raise UsageError(f"'{self.op}' does not take {count} operands")
        hash(self)  # now, while the operands' are known, so that depth costs no recursion

    @cached_property
    def _hash(self) -> int:
        return hash((self.op, self.operands, self.label))

    @cached_property
    def _compiled(self) -> Callable[[Launch], tuple[int, ...]]:
        return compiled([self])

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        """Without recursion, and comparing each shared operand once."""
        pending: list[tuple[object, object]] = [(self, other)]
        seen = set()
        while pending:
            a, b = pending.pop()
            if a is b or (id(a), id(b)) in seen:
                continue
            if not (isinstance(a, Formula) and isinstance(b, Formula)):
                if isinstance(a, Formula) or isinstance(b, Formula) or a != b:
                    return False
            elif (a.op, a.label, len(a.operands)) != (b.op, b.label, len(b.operands)):
                return False
            else:
                seen.add((id(a), id(b)))
                pending += zip(a.operands, b.operands, strict=True)
        return True

    def __reduce__(self) -> tuple[object, ...]:
        return Formula, (self.op, self.operands, self.label)  # a hash holds in one process only

    def __add__(self, other: Value) -> Formula:
        return Formula("+", (self, other))

    def __mul__(self, other: Value) -> Formula:
        return Formula("*", (self, other))

    def __floordiv__(self, other: Value) -> Formula:
        return Formula("/", (self, other))

    def __str__(self) -> str:
        return self.label or self.definition

    @property
    def definition(self) -> str:
        """The text that the label stands for. Labelled operands keep their labels."""
        texts: dict[int, str] = {}  # without recursion, which would take C stack
        for part in parts(self):
            text = part._spelled([texts.get(id(each)) or str(each) for each in part.operands])
            texts[id(part)] = part.label or (text if len(text) <= _LONGEST else "...")
        return text

    def _spelled(self, operands: list[str]) -> str:
        if self.op not in INFIX:
            return f"{self.op}({', '.join(operands)})" if operands else self.op
        texts = []
        for position, (operand, text) in enumerate(zip(self.operands, operands, strict=True)):
            inner = operand.op if isinstance(operand, Formula) and not operand.label else ""
            chains = inner == self.op and position == 0
            is_plain = chains or (self.op == "<=" != inner) or (self.op, inner) == ("+", "*")
            texts.append(f"({text})" if inner in INFIX and not is_plain else text)
        return f" {self.op} ".join(texts)


Value = Formula | int


def apply(op: str, *operands: Value) -> Formula:
    """Build a formula, such as `formula("apart", 0, 1)`."""
    return Formula(op, operands)


def fold(op: str, *operands: Value) -> Value:
    """Like `apply`, but works out at once what does not depend on the launch."""
    if op in READINGS:
        return Formula(op, operands)
    if all(isinstance(operand, int) for operand in operands):
        return int(ARITHMETIC[op].in_python(*operands))
    if op == "select" and (isinstance(operands[0], int) or operands[1] == operands[2]):
        return operands[1] if operands[0] else operands[2]
    if op == "*" and 0 in operands:
        return 0
    if op in _NEUTRAL:
        operands = tuple(operand for operand in operands if operand != _NEUTRAL[op])
    elif op in ("min", "max"):
        numbers = [operand for operand in operands if isinstance(operand, int)]
        formulas = dict.fromkeys(operand for operand in operands if operand not in numbers)
        operands = (*formulas, *([ARITHMETIC[op].in_python(*numbers)] if numbers else []))
    elif operands[-1] == _NEUTRAL_ON_THE_RIGHT.get(op):
        return operands[0]
    return operands[0] if len(operands) == 1 and op != "floor_pow2" else Formula(op, operands)


def labelled(label: str, value: Value) -> Value:
    """The same value, printed as `label` in messages and by `explain`."""
    return value if isinstance(value, int) or value.label else replace(value, label=label)


def rounded_up(value: Value, multiple: Value) -> Value:
    return fold("*", fold("ceil_div", value, multiple), multiple)


def parts(*values: Value) -> Iterator[Formula]:
    """Every formula in the values once, operands first."""
    seen: set[int] = set()
    pending = [(value, False) for value in reversed(values)]
    while pending:
        value, is_ready = pending.pop()
        if isinstance(value, int):
            continue
        if is_ready:
            yield value
        elif id(value) not in seen:
            seen.add(id(value))
            pending += [(value, True), *((each, False) for each in reversed(value.operands))]


def evaluate(value: Value, launch: Launch) -> int:
    """The value for one launch. It raises `UnknownFactError` if it needs what is not known."""
    return value if isinstance(value, int) else int(value._compiled(launch)[0])


def compiled(values: Sequence[Value]) -> Callable[[Launch], tuple[int, ...]]:
    """`evaluate` for all at once, as straight-line Python, since each new grid runs it."""
    names: dict[Value, str] = {}
    lines = ["def values(launch):"]

    def spelled(value: Value) -> str:
        return f"({value:#x})" if isinstance(value, int) else names[value]

    for each in (each for each in parts(*values) if each not in names):
        operands = ["launch"] * (each.op in READINGS) + [*map(spelled, each.operands)]
        call = f"{OPERATIONS[each.op].c_name}({', '.join(operands)})"
        names[each] = f"v{len(names)}"
        is_plain = each.op in _AS_IN_PYTHON and len(operands) > 1
        lines.append(f" {names[each]} = {f' {each.op} '.join(operands) if is_plain else call}")
    lines.append(f" return ({''.join(f'{spelled(each)}, ' for each in values)})")
    scope: dict[str, Any] = {each.c_name: each.in_python for each in OPERATIONS.values()}
    exec("\n".join(lines), scope)  # numbers, and names of our own
    made: Callable[[Launch], tuple[int, ...]] = scope["values"]
    return made
