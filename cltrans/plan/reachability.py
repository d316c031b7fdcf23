"""Finding the variants that no launch can reach.

A variant is unreachable if its requirements contradict each other, as `n == 64` and `n == 128` do,
or if an earlier variant takes all its launches. Where neither can be shown, it counts as reachable.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from math import inf

from cltrans.plan.formula import Formula, Value, fold, parts
from cltrans.plan.operations import READINGS
from cltrans.plan.variants import Stage, Variant

_Bounds = tuple[float, float]  # the least and the greatest value
_TRUTH_VALUES = ("<", "<=", "==", "!=", "apart")
_OF_THE_GRID = ("rank", "global_size", "global_offset", "local_size")
_OF_THE_ENTRY = ("group_limit", "local_memory_left")


def reachable(variants: Sequence[Variant], parameter_count: int) -> tuple[Variant, ...]:
    """The variants that a launch may take. The last always stays, for malformed launches."""
    numbering: dict[Hashable, int] = {}
    kept: list[tuple[Variant, _Conditions]] = []
    for variant in variants[:-1]:
        own = _Conditions(variant, parameter_count, numbering)
        if own.can_hold() and not any(own.imply(earlier) for _, earlier in kept):
            kept.append((variant, own))
    return (*(variant for variant, _ in kept), variants[-1])


class _Conditions:
    """What a launch must meet to take one variant, as bounds on formulas.

    After a stage has changed the launch, `global_size(0)` is another value than before. So each
    reading is labelled with a number, the same in all variants, for the changes that it depends on.
    """

    def __init__(
        self, variant: Variant, parameter_count: int, numbering: dict[Hashable, int]
    ) -> None:
        self._entry, self._numbering = variant.entry, numbering
        self._user_arguments = range(parameter_count)
        self._bounds: dict[Value, _Bounds] = {}
        self._risks: set[Hashable] = set()  # changes for which the device may refuse the launch
        changes: tuple[Stage, ...] = ()
        for stage in variant.stages:
            for requirement in stage.requires:
                for value, (low, high) in _as_bounds(self._relabelled(requirement, changes)):
                    known_low, known_high = self._bounds.get(value, (-inf, inf))
                    self._bounds[value] = max(low, known_low), min(high, known_high)
            change = replace(stage, requires=())
            if change != Stage():
                changes += (change,)
            if _may_be_refused(change):
                self._risks.add(changes)

    def can_hold(self) -> bool:
        for value, (low, high) in self._bounds.items():
            number = self._worked_out(value)
            if low > high or (isinstance(number, int) and not low <= number <= high):
                return False
        return True

    def imply(self, other: "_Conditions") -> bool:
        for value, (low, high) in other._bounds.items():
            number = self._worked_out(value)
            own = (number, number) if isinstance(number, int) else self._bounds.get(value)
            if own is None or own[0] < low or high < own[1]:
                return False
        return other._risks <= self._risks

    def _worked_out(self, value: Value) -> Value:
        """With each operand that is required to have one value replaced by that value."""
        result, done = value, dict[int, Value]()
        for part in parts(value):
            operands = (done.get(id(each), each) for each in part.operands)
            result = part if part.op in READINGS else fold(part.op, *operands)
            low, high = self._bounds.get(part, (-inf, inf))
            done[id(part)] = int(low) if low == high else result
        return result

    def _relabelled(self, value: Value, changes: tuple[Stage, ...]) -> Value:
        done: dict[int, Value] = {}
        for part in parts(value):
            operands = [done.get(id(each), each) for each in part.operands]
            if part.op == "apart":
                operands.sort(key=hash)
            label = ""
            if part.op in READINGS:
                history = self._history(part, changes)
                label = str(self._numbering.setdefault(history, len(self._numbering)))
            done[id(part)] = Formula(part.op, tuple(operands), label)
        return done.get(id(value), value)

    def _history(self, reading: Formula, changes: tuple[Stage, ...]) -> Hashable:
        """What a reading's value depends on, besides the user's launch."""
        if reading.op in _OF_THE_ENTRY:
            return self._entry, changes
        is_computed = any(isinstance(each, Formula) for each in reading.operands)
        if reading.op in _OF_THE_GRID or is_computed or self._reads_new_argument(reading, changes):
            return changes
        return ()

    def _reads_new_argument(self, reading: Formula, changes: tuple[Stage, ...]) -> bool:
        resized = {at for change in changes for at, _ in change.resized}
        return any(at not in self._user_arguments or at in resized for at in reading.operands)


def _may_be_refused(change: Stage) -> bool:
    """Extra integer arguments are the only change that is sure to work."""
    numbers = tuple(each for each in change.arguments if each.kind == "ulong")
    return change != Stage(arguments=numbers)


def _as_bounds(condition: Value) -> Iterator[tuple[Value, _Bounds]]:
    """`n < 8` gives `n` from minus infinity to 7."""
    match condition:
        case Formula("&" | "*" | "min", operands) if all(map(_is_truth_value, operands)):
            for each in operands:
                yield from _as_bounds(each)
        case Formula("==", (value, int(number)) | (int(number), value)):
            yield value, (number, number)
        case Formula("<" | "<=" as op, (value, int(number))):
            yield value, (-inf, number - (op == "<"))
        case Formula("<" | "<=" as op, (int(number), value)):
            yield value, (number + (op == "<"), inf)
        case _:
            yield condition if _is_truth_value(condition) else fold("!=", condition, 0), (1, 1)


def _is_truth_value(value: Value) -> bool:
    return isinstance(value, Formula) and value.op in _TRUTH_VALUES
