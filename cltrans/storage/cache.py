"""Transform results on disk. Whatever goes wrong here costs time and nothing else."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields
from functools import cache, partial
from pathlib import Path
from typing import Any

from cltrans.errors import UsageError
from cltrans.frontend.preprocess import header_text
from cltrans.frontend.unit import collector_paused
from cltrans.location import Location, SourceFile
from cltrans.passes.registry import is_installed
from cltrans.passes.remark import Deferred, Remark
from cltrans.passes.transformation import Transformation
from cltrans.pipeline import Pipelines, Result
from cltrans.plan.variants import LaunchPlan
from cltrans.storage.plan_file import plan_data, plan_from
from cltrans.storage.shelf import cache_folder, digest, package_digest, seal, unsealed

_PLAIN = (type(None), bool, int, float, str)


def cached(
    file: SourceFile, pipelines: Pipelines, settings: object, compute: Callable[[], Result]
) -> Result:
    """The result of `compute()`, from the cache if it is there.

    `settings` is all else that the result depends on. Its `repr` becomes part of the key.
    """
    folder = cache_folder()
    passes = [each for pipeline in pipelines.values() for each in pipeline]
    if not folder or not all(map(_is_cacheable, passes)):
        return compute()
    packages = sorted({"cltrans", *(type(each).__module__ for each in passes)})
    key = ascii((list(map(package_digest, packages)), file.name, file.text, pipelines, settings))
    path = Path(folder, f"{digest(key)}.result")
    with collector_paused():
        if found := _load(path, file, compute):
            return found
    result = compute()
    with suppress(UsageError):
        _store(path, result)
    return result


def _is_cacheable(each: Transformation) -> bool:
    """Only installed passes are cached: one from a notebook can change with no file to show it."""
    is_plain = all(f.repr and _is_plain(getattr(each, f.name)) for f in fields(each))
    return is_installed(type(each)) and is_plain


def _is_plain(value: object) -> bool:
    return all(map(_is_plain, value)) if isinstance(value, tuple) else isinstance(value, _PLAIN)


def _store(path: Path, result: Result) -> None:
    """A line of JSON, one for each plan, and the source, so that little need be decoded."""
    head = {
        "headers": {str(at): text and digest(text) for at, text in result.headers.items()},
        "kernels": list(result.plans),
        "remarks": [
            [
                r.transformation,
                r.kernel,
                r.applied,
                r.location and vars(r.location),
                r.message,
                r.is_routine,
            ]
            for r in result.remarks
        ],
        "stale": result.tuning_warnings,
    }
    lines = map(json.dumps, (head, *map(plan_data, result.plans.values())))
    body = "\n".join([*lines, result.source]).encode("utf-8", "surrogatepass")
    seal(path, body)


def _load(path: Path, file: SourceFile, compute: Callable[[], Result]) -> Result | None:
    try:
        if not (body := unsealed(path)):
            return None
        head, _, rest = body.decode("utf-8", "surrogatepass").partition("\n")
        entry = json.loads(head)
        headers = {Path(at): header_text(Path(at)) for at in entry["headers"]}
    except (OSError, ValueError, UsageError):
        return None
    if [text and digest(text) for text in headers.values()] != list(entry["headers"].values()):
        return None
    whole = cache(compute)  # for the few who ask for what only the tree can give

    def details(position: int) -> object:
        return whole().remarks[position].details

    remarks = [
        Remark(
            name,
            kernel,
            applied,
            at and Location(**at),
            message,
            Deferred(partial(details, n)),
            is_routine,
        )
        for n, (name, kernel, applied, at, message, is_routine) in enumerate(entry["remarks"])
    ]
    *texts, source = rest.split("\n", len(entry["kernels"]))
    plans, stale = (
        _StoredPlans(dict(zip(entry["kernels"], texts, strict=True))),
        tuple(entry["stale"]),
    )
    return Result(source, plans, remarks, file, headers, lambda: whole().trees(), stale)


class _StoredPlans(Mapping[str, LaunchPlan]):
    """Each is decoded when it is first wanted: a large program uses few of its kernels."""

    def __init__(self, texts: dict[str, str]) -> None:
        self._texts = texts
        self._plans: dict[str, LaunchPlan] = {}

    def __getitem__(self, name: str) -> LaunchPlan:
        if name not in self._plans:
            data: Any = json.loads(self._texts[name])
            self._plans[name] = plan_from(name, data)
        return self._plans[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._texts)

    def __len__(self) -> int:
        return len(self._texts)
