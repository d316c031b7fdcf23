"""Telling launches apart by their size, so that each takes the passes that won for the likest."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isqrt

from cltrans.plan.formula import Value, apply, fold
from cltrans.plan.parameters import Parameter
from cltrans.plan.requirements import WORK_ITEMS


@dataclass(frozen=True, order=True)
class LaunchShape:
    work_items: int = 0  # 0 stands for any launch
    steering: tuple[tuple[str, int], ...] = ()  # the arguments that steer the kernel's loops

    def is_like(self, other: "LaunchShape") -> bool:
        fewer, more = sorted((self.work_items, other.work_items))
        return not fewer or (more < 2 * fewer and dict(self.steering) == dict(other.steering))

    def is_nearer(self, other: "LaunchShape", parameters: Sequence[Parameter]) -> Value:
        """Holds for the launches that are nearer to this one, in what differs most between them."""
        own, theirs = dict(self.steering), dict(other.steering)
        sizes: list[tuple[Value, int, int]] = [(WORK_ITEMS, self.work_items, other.work_items)]
        for at, each in enumerate(parameters):
            if each.name in own and each.name in theirs and each.size:
                kind = "signed" if (each.dtype or "").startswith("i") else "unsigned"
                value = fold(kind, apply("argument", at), 8 * each.size)
                sizes.append((value, own[each.name], theirs[each.name]))
        value, here, there = max(sizes, key=lambda each: _ratio(*each[1:]))
        low, high = sorted((here, there))
        between = isqrt(low * high) if low > 0 else (low + high) // 2
        return fold("<=", value, between) if here <= there else fold("<", between, value)


def _ratio(a: int, b: int) -> float:
    return 1 + abs(a - b) / (min(abs(a), abs(b)) + 1)
