"""Putting the changed functions into the module: in place where that is safe, else as copies."""

from collections import Counter
from dataclasses import replace
from functools import partial

from cltrans import toolkit as tk
from cltrans.toolkit import Variable, expression, find, pointers, tree
from cltrans.toolkit import types as t

from .. import launch
from ..decision import Decision
from .accesses import Accesses, Home, Surroundings
from .declarations import laid_out
from .maps import Maps

ENTRY_SUFFIX = "_padded"


class Assembler:
    def __init__(self, analyses: tk.Analyses, names: tk.Names) -> None:
        self._analyses, self._names, self._maps = analyses, names, Maps()

    def padded(
        self, module: tree.Module, kernel: tree.Function, decision: Decision
    ) -> tuple[tree.Module, tuple[tk.Variant, ...]]:
        analyses = self._analyses
        homes = {region: self._home(region, decision) for region in decision.verdicts}
        all_versions = tk.versions.versions(decision.flows, kernel, homes.get)
        stage = launch.stage(kernel, decision)
        in_place = set() if stage else self._exclusive(all_versions)
        starts = {home.start: home for home in homes.values() if home and home.start}
        map_for = partial(self._maps.function, names=self._names)
        around = Surroundings(analyses, decision.values, {}, starts, map_for, self._names)
        made: dict[str, list[tree.Function]] = {}
        for version in all_versions:
            original, new = version.function, self._rewritten(version, around)
            if new is not original:
                clone = self._finished(new, starts, original is kernel, original.name in in_place)
                around.copies[version] = clone
                made.setdefault(original.name, []).append(clone.function)
        entry = around.copies[all_versions[-1]].function
        module = self._with_maps(_with(module, made))
        return module, (tk.Variant(entry.name, (stage,)),) if stage else ()

    def _home(self, region: pointers.Region, decision: Decision) -> Home | None:
        verdict = decision.verdicts[region]
        if verdict.scheme is None or verdict.scheme.through != "base":
            return Home(verdict.scheme) if verdict.scheme else None
        (block,) = verdict.usage.blocks
        element = t.innermost(
            block.type.target if isinstance(block.type, t.Pointer) else block.type
        )
        start = Variable(self._names.fresh(f"{block.name}_start"), t.Pointer(element))
        return Home(verdict.scheme, block, start)

    def _exclusive(self, all_versions: list[tk.versions.Version[Home]]) -> set[str]:
        """The kernel, and the helpers that serve it alone and in one way."""
        counts = Counter(version.function.name for version in all_versions)
        graph = self._analyses.call_graph.graph
        found = {all_versions[-1].function.name}
        for function in (version.function for version in reversed(all_versions[:-1])):
            is_own = found.issuperset(graph.predecessors(function.name)) and not function.is_kernel
            found |= {function.name} if is_own and counts[function.name] == 1 else set()
        return found

    def _rewritten(self, version: tk.versions.Version[Home], around: Surroundings) -> tree.Function:
        original, new = version.function, Accesses(version, around).rewritten()
        result = new.symbol.type
        if home := version.pointed_into(original):
            result = laid_out(result, home.scheme, self._analyses.constants)
        is_same = new.parameters == original.parameters and result is original.symbol.type
        return new if is_same else tk.with_signature(new, result=result)

    def _finished(
        self, new: tree.Function, starts: dict[Variable, Home], is_entry: bool, is_in_place: bool
    ) -> tk.Clone:
        """With the blocks' starts that it uses, and a name of its own unless it stays in place."""
        needed = [start for start in starts if start in tk.used(new)]
        if is_entry:
            values = (expression("($T)$b", T=x.type, b=starts[x].block or x) for x in needed)
            new, needed = tk.with_prologue(new, list(map(tk.declare, needed, values))), []
        if is_in_place:
            parameters = [*(each.symbol for each in new.parameters), *needed]
            new = tk.with_signature(new, parameters=parameters) if needed else new
            return tk.Clone(tk.checked(new), tuple(needed))
        name = self._names.fresh(new.name + ENTRY_SUFFIX)
        comment = f"{new.name}, with its local memory laid out against bank conflicts."
        if not is_entry:
            return tk.clone_helper(new, name, needed, comment)
        comment += "\nIts launch plan says when it runs, and with how much local memory."
        return tk.Clone(tk.new_entry(new, name, comment))

    def _with_maps(self, module: tree.Module) -> tree.Module:
        """Each stands before the first function that calls it."""
        waiting = {each.name: each for each in self._maps.made.values()}
        maps = set[tree.Stmt](waiting.values())
        items: list[tree.Stmt] = []
        for item in (item for item in module.items if item not in maps):
            if waiting:
                items += [waiting.pop(name) for name in _called(item) if name in waiting]
            items.append(item)
        return replace(module, items=tuple(items))


@tk.visit.per_node
def _called(item: tree.Stmt) -> list[str]:
    return list(dict.fromkeys(call.name for call in find(item, tree.Call)))


def _with(module: tree.Module, made: dict[str, list[tree.Function]]) -> tree.Module:
    """By the original's name: in its place, or after it. A prototype is treated alike."""
    items: list[tree.Stmt] = []
    for item in module.items:
        items.append(item)
        if type(item) is not tree.Function or item.symbol.name not in made:
            continue
        for new in reversed(made[item.name]):
            if new.name == item.name:
                items.pop()
            if item.body:
                items.append(new)
            elif new.symbol is module.functions[item.name].symbol:
                items.append(item)
            else:
                items.append(replace(new, body=None, origin=None, comment=""))
    return replace(module, items=tuple(items))
