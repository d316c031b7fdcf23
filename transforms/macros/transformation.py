"""The pass. Only the user knows that the values keep the meaning, so it is never standard."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle, fold, requirements, tree


@dataclass(frozen=True)
class Macros(tk.KernelPass):
    """Run a copy of the kernel with other values of your macros, as in `macros:TILE=32`."""

    name = "macros"
    search_rank = 1
    open_options = "values"
    values: Mapping[str, int] | tuple[tuple[str, int], ...] = ()

    def __post_init__(self) -> None:
        pairs = tuple(sorted(dict(self.values).items()))
        for name, value in pairs:
            if not str(name).isidentifier() or not isinstance(value, int):
                raise tk.UsageError(f"macros takes NAME=INTEGER, not {name}={value!r}")
        object.__setattr__(self, "values", pairs)

    def rewrite_kernel(
        self, context: tk.PassContext, names: tk.Names, module: tree.Module, kernel: tree.Function
    ) -> tk.Rewrite:
        if not context.is_original(kernel) or not (values := dict(self.values)):
            raise Obstacle("it must be the first pass, and name values as in macros:TILE=32")
        tk.require_readable(kernel, context.analyses)
        items, before = tk.redefined(context.unit, kernel, values, names)
        entry, stage = items[-1], tk.Stage()
        assert isinstance(entry, tree.Function)
        message = ", ".join(f"{name} = {value}" for name, value in values.items())
        if tk.sees_groups(context.analyses.call_graph.reachable(kernel)):
            changes = {(old, values[name]) for name, old in before.items() if old > 1}
            if len(dict(changes)) < len(changes):
                raise Obstacle("two macros had one value, so the work-group cannot follow them")
            stage = _following(dict(changes))
            message += "; a side of the work-group that had the old value gets the new one"
        module = replace(module, items=(*module.items, *items))
        return tk.Rewrite(module, message, (tk.Variant(entry.name, (stage,)),), keep_general=False)


def _following(changes: dict[int, int]) -> tk.Stage:
    sides: list[tk.Value] = []
    for given in requirements.LOCAL_SIZES:
        sides.append(given)
        for old, new in changes.items():
            sides[-1] = fold("select", fold("==", given, old), new, sides[-1])
    return tk.Stage(local_size=(sides[0], sides[1], sides[2]))
