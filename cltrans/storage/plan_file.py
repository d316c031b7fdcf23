"""Launch plans as JSON. docs/formats.md describes the file."""

import os
from collections.abc import Mapping
from dataclasses import asdict, replace
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, structs

from cltrans.documents import (
    Document,
    Table,
    Text,
    convert,
    convert_document,
    json_text,
    read_json,
    within,
)
from cltrans.errors import UsageError
from cltrans.plan import parameters
from cltrans.plan.formula import Formula, Value, apply, fold
from cltrans.plan.parameters import Parameter
from cltrans.plan.variants import (
    Grid,
    HiddenArgument,
    HiddenKind,
    LaunchPlan,
    Limit,
    Stage,
    Variant,
)

_FORMAT, _VERSION = "cltrans-plan", 2
_GRIDS = ("global_size", "local_size", "global_offset")

_Value = int | str  # a number, or the name of a formula
_Grid = Annotated[list[_Value], Meta(min_length=3, max_length=3, description="three values")]


class _Formula(Table):
    op: Text
    of: list[_Value] = []
    label: Text = ""


class _Argument(Table):
    name: Text
    value: _Value
    kind: HiddenKind


class _Limit(Table):
    needed: _Value
    available: _Value
    purpose: Text
    source: Text


class _Resized(Table):
    position: int
    bytes: _Value


class _Stage(Table):
    formulas: dict[str, Any] = {}
    requires: list[_Value] = []
    arguments: list[_Argument] = []
    limits: list[_Limit] = []
    resized: list[_Resized] = []
    global_size: _Grid | None = None
    local_size: _Grid | None = None
    global_offset: _Grid | None = None
    rank: _Value | None = None


class _Variant(Table):
    entry: Text
    stages: list[_Stage] = []


class _Parameter(Table):
    name: Text
    type: Text
    kind: parameters.Kind
    element: Text | None = None
    length: int = 1
    size: int | None = None
    writable: bool = False


class _Plan(Table):
    variants: Annotated[list[_Variant], Meta(min_length=1, description="a list of at least one")]
    parameters: list[_Parameter] = []
    baseline: Text | None = None


class _File(Document):
    kernels: dict[str, Any]


def plans_text(plans: Mapping[str, LaunchPlan]) -> str:
    kernels = {name: plan_data(plan) for name, plan in plans.items()}
    return json_text({"format": _FORMAT, "version": _VERSION, "kernels": kernels})


def read_plans(path: str | os.PathLike[str]) -> dict[str, LaunchPlan]:
    """The plans that `cltrans apply --plan` wrote, by kernel."""
    content, plans = read_json(Path(path)), {}
    with within(path):
        file = convert_document(content, _File, _FORMAT, _VERSION)
        for name, data in file.kernels.items():
            with within(f"kernels.{name}"):
                plan = plan_from(name, data)
                plans[name] = _upgraded(plan) if file.version == 1 else plan
    return plans


def plan_data(plan: LaunchPlan) -> dict[str, Any]:
    """One plan as lists, dictionaries and numbers."""
    return {
        "parameters": [asdict(each) for each in plan.parameters],
        "baseline": plan.baseline,
        "variants": [
            {"entry": variant.entry, "stages": [_stage_data(stage) for stage in variant.stages]}
            for variant in plan.variants
        ],
    }


def plan_from(kernel: str, data: object) -> LaunchPlan:
    """The reverse of `plan_data`."""
    table = convert(data, _Plan)
    variants = tuple(Variant(v.entry, tuple(map(_stage_from, v.stages))) for v in table.variants)
    signature = tuple(Parameter(**structs.asdict(each)) for each in table.parameters)
    for variant in variants:
        count = len(signature)
        for stage in variant.stages:
            if any(at not in range(count) for at, _ in stage.resized):
                raise UsageError(f"{variant.entry} resizes an argument that it does not have")
            count += len(stage.arguments)
    return LaunchPlan(kernel, variants, table.baseline, signature)


def _upgraded(plan: LaunchPlan) -> LaunchPlan:
    """In version 1, a stage never added a dimension: sides that the launch lacked were dropped."""

    def within_rank(stage: Stage, key: str, absent: int) -> Grid | None:
        def side(dimension: int) -> Value:
            if grid[dimension] == apply(key, dimension):
                return grid[dimension]
            return fold("select", apply("<", dimension, apply("rank")), grid[dimension], absent)

        grid: Grid = getattr(stage, key)
        return grid and (grid[0], side(1), side(2))

    def upgraded(stage: Stage) -> Stage:
        return replace(
            stage,
            global_size=within_rank(stage, "global_size", 1),
            global_offset=within_rank(stage, "global_offset", 0),
        )

    variants = (replace(each, stages=tuple(map(upgraded, each.stages))) for each in plan.variants)
    return replace(plan, variants=tuple(variants))


def _stage_data(stage: Stage) -> dict[str, Any]:
    """Formulas share parts and may nest deeply, so they stand in a flat table."""
    names: dict[int, str] = {}
    by_content: dict[tuple[object, ...], str] = {}
    formulas = {}

    def ref(value: Value) -> str | int:
        return int(value) if isinstance(value, int) else names[id(value)]

    for each in stage.formulas:
        operands = [ref(operand) for operand in each.operands]
        name = by_content.setdefault((each.op, each.label, *operands), f"f{len(by_content)}")
        names[id(each)] = name
        formulas[name] = {"op": each.op, "of": operands} | (
            {"label": each.label} if each.label else {}
        )
    return {
        "formulas": formulas,
        "requires": [ref(each) for each in stage.requires],
        "limits": [
            vars(each) | {"needed": ref(each.needed), "available": ref(each.available)}
            for each in stage.limits
        ],
        "resized": [{"position": at, "bytes": ref(size)} for at, size in stage.resized],
        "arguments": [vars(each) | {"value": ref(each.value)} for each in stage.arguments],
        **{key: (grid := getattr(stage, key)) and [ref(size) for size in grid] for key in _GRIDS},
        "rank": None if stage.rank is None else ref(stage.rank),
    }


def _operands_first(formulas: dict[str, Any]) -> list[tuple[str, _Formula]]:
    """The order of a JSON object's keys means nothing, and formatters may sort them."""
    rows = {name: convert(each, _Formula, f"formulas.{name}") for name, each in formulas.items()}
    operands = {name: [str(of) for of in row.of if of in rows] for name, row in rows.items()}
    try:
        return [(name, rows[name]) for name in TopologicalSorter(operands).static_order()]
    except CycleError as error:
        raise UsageError(f"the formula {error.args[1][0]!r:.40} depends on itself") from None


def _stage_from(table: _Stage) -> Stage:
    formulas: dict[str, Formula] = {}

    def value(ref: _Value) -> Value:
        if isinstance(ref, str) and ref not in formulas:
            raise UsageError(f"no formula is called {ref!r:.40}")
        return formulas[ref] if isinstance(ref, str) else ref

    def grid(sizes: list[_Value] | None) -> Grid | None:
        return (value(sizes[0]), value(sizes[1]), value(sizes[2])) if sizes else None

    for name, row in _operands_first(table.formulas):
        formulas[name] = Formula(row.op, tuple(map(value, row.of)), row.label)
        op, operands = formulas[name].op, formulas[name].operands
        if op in ("signed", "unsigned") and operands[1] not in range(1, 129):
            raise UsageError(f"'{op}' takes a number of bits from 1 to 128")
    return Stage(
        tuple(map(value, table.requires)),
        tuple(HiddenArgument(each.name, value(each.value), each.kind) for each in table.arguments),
        grid(table.global_size),
        grid(table.local_size),
        grid(table.global_offset),
        limits=tuple(
            Limit(value(each.needed), value(each.available), each.purpose, each.source)
            for each in table.limits
        ),
        resized=tuple((each.position, value(each.bytes)) for each in table.resized),
        rank=None if table.rank is None else value(table.rank),
    )
