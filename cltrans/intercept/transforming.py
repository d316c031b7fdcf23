"""Transforming one kernel of a running program, into the answer that `c/shadows.c` reads."""

from cltrans.errors import SourceError
from cltrans.hosts.embedding import self_contained
from cltrans.hosts.steps import kinds_of, most_arguments, steps_of
from cltrans.intercept.choices import Choices
from cltrans.intercept.news import Launched
from cltrans.intercept.reading import source_of
from cltrans.intercept.service import Answer, UnusableError
from cltrans.location import encode
from cltrans.pipeline import plan_of
from cltrans.runtime.devices import device_name
from cltrans.storage.selection import select


def transformed(kernel: Launched, choices: Choices, built_at: int) -> Answer:
    passes, tuning, _ = choices.loaded
    is_untuned = tuning and all(each.kernel != kernel.name for each in tuning.entries)
    if is_untuned and passes is None and not choices.auto:
        return Answer([], [], [])
    source = source_of(kernel, built_at)
    selection = select(passes, tuning, device_name(source.device), source.choices, choices.auto)
    try:
        result = source.transformed(selection, kernel.name, is_apart=True)
    except SourceError as error:
        place = f" at line {error.location.line}" if error.location else ""
        raise UnusableError(f"cltrans cannot read its source{place}: {error.message}") from None
    fields: list[bytes] = []
    plan = plan_of(result, kernel.name)
    if any(each.applied and each.kernel == kernel.name for each in result.remarks):
        text = result.source
        if any(result.headers.values()):
            text = self_contained(result.trees().unit.reread(text))
        fields += encode(text), kinds_of(plan).encode(), str(most_arguments(plan)).encode()
        for each in plan.variants:
            fields += encode(each.entry), b"".join(step.packed() for step in steps_of(plan, each))
    elif reasons := [x.message for x in result.remarks if x.transformation == "cltrans"]:
        raise UnusableError(reasons[0])
    headers = [str(each.absolute()) for each in source.places_searched(result.headers)]
    texts = [each.decode("latin-1") for each in fields]
    return Answer(texts, headers, list(result.tuning_warnings))
