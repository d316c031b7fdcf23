"""The versions of a kernel that are compared, and the baseline that they are compared with."""

from dataclasses import dataclass, replace

from cltrans.analysis import Analyses
from cltrans.frontend.options import Options, option_words
from cltrans.pipeline import Result, pipelines, plan_of
from cltrans.presets import ONLY_WHAT_IS_NEEDED
from cltrans.runtime.transforming import SourceOnDevices
from cltrans.storage.selection import Selection
from cltrans.syntax.depth import deep_recursion
from cltrans.syntax.printer.statements import TreePrinter
from cltrans.syntax.tree import Function, Pragma
from cltrans.tuning.bench.bench import Version


@dataclass(frozen=True, eq=False)
class Contender:
    """One version of the kernel, with the name that reports give it."""

    label: str
    result: Result
    version: Version

    @classmethod
    def of(cls, label: str, result: Result, kernel: str, options: Options) -> "Contender":
        file = replace(result.original, text=result.source)
        return cls(label, result, Version(file, option_words(options), plan_of(result, kernel)))


def code_of(contender: Contender, entry: str) -> set[str]:
    """The text of the entry, of the functions that it calls, and of all that is no function.

    Each starts with the pragmas before it, since one such as `FP_CONTRACT` changes what it means.
    """
    module, printer = contender.result.trees().module, TreePrinter()
    texts, pragmas = set(), ""
    with deep_recursion():
        called = {f.name for f in Analyses(module).call_graph.reachable(module.functions[entry])}
        for item in module.items:
            if isinstance(item, Pragma) and "EXTENSION" not in item.text:
                pragmas += printer.statement(item, "")
            elif not isinstance(item, Function) or item.name in called:
                texts.add(pragmas + printer.statement(item, ""))
    return texts


def baseline_for(original: SourceOnDevices, contenders: list[Contender], kernel: str) -> Contender:
    """The original, or with just the pass that it needs to build, as for `float t[n]`."""
    plans = (plan for each in contenders for plan in each.result.plans.values())
    needed = {plan.kernel: plan.baseline for plan in plans if plan.baseline}
    if any(each.result.original.text != original.file.text for each in contenders):
        first = original.transformed(Selection(pipelines(ONLY_WHAT_IS_NEEDED)))
        needed = {plan.kernel: plan.baseline for plan in first.plans.values() if plan.baseline}
    result = original.transformed(Selection(pipelines(needed)))
    return Contender.of(needed.get(kernel, "original"), result, kernel, original.options)
