"""Lowering a plan's variant to the list of steps that `c/interpreter.h` runs."""

import struct
from functools import reduce
from typing import NamedTuple

from cltrans.plan.formula import Formula, Value
from cltrans.plan.operations import OPERATIONS, VARIADIC
from cltrans.plan.variants import LaunchPlan, Stage, Variant

_LARGEST = 2**63 - 1
# As `cltrans_op` numbers them.
_OPS = [
    "NUMBER", "BYTES", *(each.c_name for each in OPERATIONS.values()), "REQUIRE", "SET_ULONG",
    "SET_LOCAL", "SET_SCRATCH", "SET_STATUS", "SET_GLOBAL_SIZE", "SET_LOCAL_SIZE",
    "SET_GLOBAL_OFFSET", "END_STAGE",
]  # fmt: skip


class Step(NamedTuple):
    """A `cltrans_step`. Its `op` says what the three numbers mean."""

    op: str
    a: int | str = 0
    b: int = 0
    c: int = 0

    def __str__(self) -> str:
        return f"{{CLTRANS_{self.op}, {self.a}, {self.b}, {self.c}}}"

    def packed(self) -> bytes:
        """As four `int64_t`."""
        a = -_LARGEST - 1 if isinstance(self.a, str) else self.a
        return struct.pack("4q", _OPS.index(self.op), a, self.b, self.c)


def kinds_of(plan: LaunchPlan) -> str:
    """The `kinds` of a `cltrans_plan`."""
    is_any_read = any(not isinstance(each, int) for each in plan.arguments_read)

    def kind(at: int, own: str) -> str:
        if own == "value":
            return "v" if is_any_read or at in plan.arguments_read else "o"
        return "l" if own == "local" else "m" if at in plan.buffers_read else "o"

    return "".join(kind(at, each.kind) for at, each in enumerate(plan.parameters))


def most_arguments(plan: LaunchPlan) -> int:
    return len(plan.parameters) + max(len(variant.hidden) for variant in plan.variants)


def steps_of(plan: LaunchPlan, variant: Variant) -> list[Step]:
    lowering, position = _Lowering(plan), len(plan.parameters)
    for stage in variant.stages:
        lowering.add(stage, position)
        position += len(stage.arguments)
    return lowering.steps


class _Lowering:
    def __init__(self, plan: LaunchPlan) -> None:
        self.steps: list[Step] = []
        self._values = [at for at, each in enumerate(plan.parameters) if each.kind == "value"]
        self._places: dict[Step, int] = {}
        self._formulas: dict[int, int] = {}

    def add(self, stage: Stage, position: int) -> None:
        self._places.clear()  # the same reading now sees another launch
        for formula in stage.formulas:
            self._formulas[id(formula)] = self._lowered(formula)
        of = self._place_of
        tests = [
            *map(of, stage.requires),
            *(self._step("AT_MOST", of(each.needed), of(each.available)) for each in stage.limits),
        ]
        effects = [Step("REQUIRE", test) for test in tests]
        effects += [Step("SET_LOCAL", of(size), at) for at, size in stage.resized]
        for at, each in enumerate(stage.arguments, position):
            effects.append(Step(f"SET_{each.kind.upper()}", of(each.value), at))
        for name in ("global_size", "local_size", "global_offset"):
            for dimension, size in enumerate(getattr(stage, name) or ()):
                effects.append(Step(f"SET_{name.upper()}", of(size), dimension))
        rank = 0 if stage.rank is None else of(stage.rank)
        end = Step("END_STAGE", rank, int(stage.rank is not None), int(bool(stage.local_size)))
        self.steps += [*effects, end]

    def _step(self, op: str, a: int | str = 0, b: int = 0, c: int = 0) -> int:
        step = Step(op, a, b, c)
        if step not in self._places:
            self._places[step] = len(self.steps)
            self.steps.append(step)
        return self._places[step]

    def _place_of(self, value: Value) -> int:
        if isinstance(value, Formula):
            return self._formulas[id(value)]
        return self._step("NUMBER", int(value) if abs(value) <= _LARGEST else "CLTRANS_UNKNOWN")

    def _lowered(self, formula: Formula) -> int:
        if field := self._field(formula):
            return self._step(*field)
        op = OPERATIONS[formula.op].c_name
        places = [self._place_of(each) for each in formula.operands]
        if formula.op in VARIADIC:
            return reduce(lambda left, right: self._step(op, left, right), places)
        return self._step(op, *places * (2 if len(places) == 1 else 1))

    def _field(self, formula: Formula) -> Step | None:
        """One step for a member of a struct or vector argument, which as a whole may not fit."""
        if formula.op not in ("signed", "unsigned"):
            return None
        (inner, bits), shift = formula.operands, 0
        while isinstance(inner, Formula) and inner.op == ">>":
            inner, count = inner.operands
            if not isinstance(count, int) or count < 0 or count % 8:
                return None
            shift += count
        at = inner.operands[0] if isinstance(inner, Formula) and inner.op == "argument" else None
        if not (
            isinstance(at, int) and at in self._values and isinstance(bits, int) and bits <= 64
        ):
            return None
        return Step("BYTES", at, shift // 8, -bits if formula.op == "signed" else bits)
