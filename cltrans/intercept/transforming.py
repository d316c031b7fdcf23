"""Transforming one kernel of a running program, into the answer that `c/shadows.c` reads."""

from cltrans.analysis import Analyses
from cltrans.errors import SourceError
from cltrans.hosts.embedding import self_contained
from cltrans.hosts.steps import kinds_of, most_arguments, steps_of
from cltrans.intercept.choices import Choices
from cltrans.intercept.news import Launched
from cltrans.intercept.reading import source_of
from cltrans.intercept.service import UnusableError
from cltrans.location import encode
from cltrans.pipeline import plan_of
from cltrans.runtime.devices import device_name
from cltrans.storage.selection import select
from cltrans.syntax import tree
from cltrans.syntax.depth import deep_recursion
from cltrans.syntax.visit import find


def transformed(kernel: Launched, choices: Choices) -> tuple[list[str], list[str], list[str]]:
    """The fields in Latin-1, the paths that an `#include` tried, and any warnings."""
    passes, tuning, _ = choices.loaded
    is_untuned = tuning and all(each.kernel != kernel.name for each in tuning.entries)
    if is_untuned and passes is None and not choices.auto:
        return [], [], []
    source = source_of(kernel)
    selection = select(passes, tuning, device_name(source.device), source.choices, choices.auto)
    try:
        result = source.transformed(selection, kernel.name)
    except SourceError as error:
        place = f" at line {error.location.line}" if error.location else ""
        raise UnusableError(f"cltrans cannot read its source{place}: {error.message}") from None
    fields: list[bytes] = []
    plan = plan_of(result, kernel.name)
    if any(each.applied and each.kernel == kernel.name for each in result.remarks):
        unit, module, _ = result.trees()
        _require_no_state(module, kernel.name)
        text = self_contained(unit.reread(result.source)) if result.headers else result.source
        fields += encode(text), kinds_of(plan).encode(), str(most_arguments(plan)).encode()
        for each in plan.variants:
            fields += encode(each.entry), b"".join(step.packed() for step in steps_of(plan, each))
    headers = [str(each.absolute()) for each in result.headers]
    return [each.decode("latin-1") for each in fields], headers, list(result.tuning_warnings)


def _require_no_state(module: tree.Module, name: str) -> None:
    """The shadow's program would have a copy of its own."""
    with deep_recursion():
        functions = Analyses(module).call_graph.reachable(module.functions[name])
    declarations = [each for each in module.items if isinstance(each, tree.Declaration)]
    declarations += (
        each for f in functions for each in find(f, tree.Declaration) if "static" in each.specifiers
    )
    lasting = {
        each.symbol
        for declaration in declarations
        for each in declaration.declarators
        if each.symbol.type.qualifiers.space != "constant" and not each.symbol.type.qualifiers.const
    }
    for each in (each for f in functions for each in find(f, tree.Name) if each.symbol in lasting):
        raise UnusableError(f"it uses '{each.symbol.name}', which lasts from launch to launch")
