"""Which passes each kernel gets: a tuned winner, what was asked for, or the standard ones."""

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from cltrans.analysis.lasting import lasting_use
from cltrans.frontend.unit import Unit
from cltrans.passes.remark import Remark
from cltrans.pipeline import Alternative, Pipelines, Result, pipelines, run
from cltrans.plan.formula import fold
from cltrans.plan.parameters import Parameter
from cltrans.presets import ONLY_WHAT_IS_NEEDED, standard_passes
from cltrans.storage.tuning_file import Entry, Key, Tuning
from cltrans.syntax import tree
from cltrans.target.properties import Target

_LASTS = "lasts from launch to launch, and a second program would have its own"


@dataclass(frozen=True)
class Selection:
    """The passes by kernel pattern, and a tuning file whose winners take precedence."""

    passes: Pipelines
    tuning: Tuning | None = None
    device: str = ""  # the one whose tuning results apply
    is_asked: bool = True  # or else a kernel whose results are stale gets the standard passes

    def apply(
        self, unit: Unit, target: Target, kernel: str | None = None, is_apart: bool = False
    ) -> Result:
        """To one `kernel`, or to all. `is_apart` says that the original program stays in use."""
        tuned: Pipelines = {}
        alternatives, stale = dict[str, list[Alternative]](), list[str]()
        names = {each.kernel for each in self.tuning.entries} if self.tuning else set()
        for each in (
            x for x in unit.module.kernels if x.name in names and kernel in (None, x.name)
        ):
            assert self.tuning
            key = Key.of(unit, each.name, self.device)
            if winners := self.tuning.winners(each.name, key):
                tuned[each.name] = pipelines(winners[-1].passes)["*"]
                alternatives[each.name] = _alternatives(winners, each)
            elif complaint := self.tuning.staleness(each.name, key):
                stale.append(complaint)
                if not self.is_asked:
                    tuned[each.name] = standard_passes(target, self.tuning.is_exact)["*"]
        passes = tuned | {k: own for k, own in self.passes.items() if k not in tuned}
        wanted = [each.name for each in unit.module.kernels if kernel in (None, each.name)]
        uses = {name: lasting_use(unit.module, name) for name in wanted if is_apart}
        bound = {name: use for name, use in uses.items() if use}
        if kernel or bound:
            passes = {
                name: next((x for key, x in passes.items() if fnmatchcase(name, key)), [])
                for name in wanted
                if name not in bound
            }
        result = run(
            unit, passes, target, {k: x for k, x in alternatives.items() if k not in bound}
        )
        result.remarks.extend(
            Remark("cltrans", name, False, use.location, f"'{use.symbol.name}' {_LASTS}")
            for name, use in bound.items()
        )
        message = f"the tuning file is stale, so tune again: {'; '.join(stale)}"
        return replace(result, tuning_warnings=(message,) if stale else ())


def _alternatives(winners: list[Entry], kernel: tree.Function) -> list[Alternative]:
    """Each winner but the last, for launches that are nearer to its own than to a later one's."""
    parameters, found = [Parameter.of(each.symbol) for each in kernel.parameters], []
    for at, each in enumerate(winners):
        if any(other.passes != each.passes for other in winners[at + 1 :]):
            tests = [each.shape.is_nearer(other.shape, parameters) for other in winners[at + 1 :]]
            found.append(Alternative(fold("min", *tests), pipelines(each.passes)["*"]))
    return found


def select(
    asked: Pipelines | None,
    tuning: Tuning | None,
    device: str,
    target: Target | None,
    adds_standard_passes: bool = False,
) -> Selection:
    """Choose between the passes that were `asked` for, a tuning file and the standard passes.

    Winners need a `device`, and the standard passes a `target`.
    A kernel that a tuning file leaves out stays as it is,
    since only what was measured is sure not to be slower, unless it `adds_standard_passes`.
    """
    is_exact = bool(tuning and tuning.is_exact)
    tuning = tuning if device else None
    if asked is not None:
        return Selection(asked, tuning, device)
    if tuning and not adds_standard_passes:
        return Selection(pipelines(ONLY_WHAT_IS_NEEDED), tuning, device, is_asked=False)
    return Selection(standard_passes(target, is_exact) if target else {}, tuning, device)
