"""Launch plans as JSON. docs/formats.md describes the file."""

import os
import typing
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from cltrans.documents import Table, json_text, of_kind, read_json, within
from cltrans.errors import UsageError
from cltrans.plan import parameters
from cltrans.plan.formula import Formula, Value, apply, check_operands, fold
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
from cltrans.suggest import unknown

_FORMAT, _VERSION = "cltrans-plan", 2
_GRIDS = ("global_size", "local_size", "global_offset")


def plans_text(plans: Mapping[str, LaunchPlan]) -> str:
    kernels = {name: plan_data(plan) for name, plan in plans.items()}
    return json_text({"format": _FORMAT, "version": _VERSION, "kernels": kernels})


def read_plans(path: str | os.PathLike[str]) -> dict[str, LaunchPlan]:
    """The plans that `cltrans apply --plan` wrote, by kernel."""
    content, plans = read_json(Path(path)), {}
    with within(path):
        is_version_1 = isinstance(content, dict) and content.get("version", 1) == 1
        table = Table.of_format(content, _FORMAT, 1 if is_version_1 else _VERSION, ["kernels"])
        for name, data in table.get("kernels", dict).items():
            with within(f"kernels.{name}"):
                plan = plan_from(name, data)
                plans[name] = _upgraded(plan) if is_version_1 else plan
    return plans


def plan_data(plan: LaunchPlan) -> dict[str, Any]:
    return {
        "parameters": [asdict(each) for each in plan.parameters],
        "baseline": plan.baseline,
        "variants": [
            {"entry": variant.entry, "stages": [_stage_data(stage) for stage in variant.stages]}
            for variant in plan.variants
        ],
    }


def plan_from(kernel: str, data: object) -> LaunchPlan:
    table = Table(data, ("parameters", "baseline", "variants"))
    listed = [Table(each, ("entry", "stages")) for each in table.each("variants", dict)]
    if not listed:
        raise UsageError("a plan needs a variant")
    variants = tuple(
        Variant(each.get("entry", str), tuple(map(_stage_from, each.each("stages", dict))))
        for each in listed
    )
    signature = tuple(map(_parameter_from, table.each("parameters", dict)))
    for variant in variants:
        count = len(signature)
        for stage in variant.stages:
            if any(at not in range(count) for at, _ in stage.resized):
                raise UsageError(f"{variant.entry} resizes an argument that it does not have")
            count += len(stage.arguments)
    return LaunchPlan(kernel, variants, table.optional("baseline", str), signature)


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


def _stage_from(data: object) -> Stage:
    table = Table(data, ("formulas", *(field.name for field in fields(Stage))))
    formulas: dict[str, Formula] = {}

    def value(ref: object) -> Value:
        if isinstance(ref, str) and ref not in formulas:
            raise UsageError(f"no earlier formula is called {ref!r:.40}")
        return formulas[ref] if isinstance(ref, str) else of_kind(ref, int, "a value")

    def grid(key: str) -> Grid | None:
        sizes = [value(each) for each in table.each(key, object)]
        if key in table and len(sizes) != 3:
            raise UsageError(f"{key} needs three values")
        return (sizes[0], sizes[1], sizes[2]) if sizes else None

    def rows(key: str, *keys: str) -> list[Table]:
        return [Table(each, keys) for each in table.each(key, dict)]

    for name, content in table.get("formulas", dict, {}).items():
        row = Table(content, ("op", "of", "label"))
        operands = tuple(map(value, row.each("of", object)))
        formulas[name] = Formula(row.get("op", str), operands, row.get("label", str, ""))
        check_operands(formulas[name])
    return Stage(
        tuple(map(value, table.each("requires", object))),
        tuple(
            HiddenArgument(r.get("name", str), value(r["value"]), _kind(r, HiddenKind))
            for r in rows("arguments", "name", "value", "kind")
        ),
        grid("global_size"),
        grid("local_size"),
        grid("global_offset"),
        limits=tuple(
            Limit(
                value(r["needed"]),
                value(r["available"]),
                r.get("purpose", str),
                r.get("source", str),
            )
            for r in rows("limits", "needed", "available", "purpose", "source")
        ),
        resized=tuple(
            (r.get("position", int), value(r["bytes"]))
            for r in rows("resized", "position", "bytes")
        ),
        rank=value(table["rank"]) if "rank" in table else None,
    )


def _parameter_from(data: object) -> Parameter:
    row = Table(data, [field.name for field in fields(Parameter)])
    return Parameter(
        row.get("name", str),
        row.get("type", str),
        _kind(row, parameters.Kind),
        row.optional("element", str),
        row.get("length", int, 1),
        row.optional("size", int),
        row.get("writable", bool, False),
    )


def _kind(row: Table, literal: object) -> Any:
    if (kind := row.get("kind", str)) not in typing.get_args(literal):
        raise unknown("kind", kind, typing.get_args(literal))
    return kind
