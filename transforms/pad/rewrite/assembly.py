"""Putting the changed functions into the module: in place where that is safe, else as copies."""

from collections import Counter
from dataclasses import replace

from cltrans.analysis import Analyses
from cltrans.analysis.pointers import Region
from cltrans.analysis.readable import require_copyable
from cltrans.analysis.versions import Version, versions
from cltrans.plan.variants import Variant
from cltrans.rewrite.templates import declare, expression
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check import checked
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import find, per_node

from .. import launch
from ..decision import Decision
from .accesses import Accesses, Copy, Home, Surroundings
from .declarations import laid_out
from .maps import Maps

ENTRY_SUFFIX = "_padded"


class Assembler:
    def __init__(self, analyses: Analyses, names: Names) -> None:
        self._analyses, self._names, self._maps = analyses, names, Maps()

    def padded(
        self, module: tree.Module, kernel: tree.Function, decision: Decision
    ) -> tuple[tree.Module, tuple[Variant, ...]]:
        analyses = self._analyses
        homes = {region: self._home(region, decision) for region in decision.verdicts}
        all_versions = versions(decision.flows, kernel, homes.get)
        stage = launch.stage(kernel, decision)
        in_place = set() if stage else self._exclusive(all_versions)
        around = Surroundings(
            analyses,
            decision.values,
            {},
            lambda layout, size: self._maps.function(layout, size, self._names),
        )
        made: dict[str, list[tree.Function]] = {}
        for version in all_versions:
            original, rewriter = version.function, Accesses(version, around)
            new = self._finished(
                rewriter.rewritten(), version, tuple(rewriter.needs), original is kernel
            )
            if new is original:
                continue
            if original.name not in in_place:
                require_copyable(original)
                new = self._renamed(new, kernel)
            new = checked(new)
            around.copies[version] = Copy(new, tuple(rewriter.needs))
            made.setdefault(original.name, []).append(new)
        entry = around.copies[all_versions[-1]].function
        module = self._with_maps(_with(module, made))
        return module, (Variant(entry.name, (stage,)),) if stage else ()

    def _home(self, region: Region, decision: Decision) -> Home | None:
        verdict = decision.verdicts[region]
        if verdict.scheme is None or verdict.scheme.through != "base":
            return Home(verdict.scheme) if verdict.scheme else None
        (block,) = verdict.usage.blocks
        element = t.innermost(
            block.type.target if isinstance(block.type, t.Pointer) else block.type
        )
        start = Variable(self._names.fresh(f"{block.name}_start"), t.Pointer(element))
        return Home(verdict.scheme, block, start)

    def _exclusive(self, all_versions: list[Version[Home]]) -> set[str]:
        """The kernel, and the helpers that serve it alone and in one way."""
        counts = Counter(version.function.name for version in all_versions)
        graph = self._analyses.call_graph.graph
        found = {all_versions[-1].function.name}
        for function in (version.function for version in reversed(all_versions[:-1])):
            is_own = found.issuperset(graph.predecessors(function.name)) and not function.is_kernel
            found |= {function.name} if is_own and counts[function.name] == 1 else set()
        return found

    def _finished(
        self, new: tree.Function, version: Version[Home], needs: tuple[Home, ...], is_entry: bool
    ) -> tree.Function:
        """With the starts that it needs, and a signature to match."""
        assert new.body
        starts = [(home.start, home.block) for home in needs if home.start and home.block]
        if is_entry and starts:
            statements = new.body.statements
            at = next(n for n, each in enumerate(statements) if not isinstance(each, tree.Pragma))
            kept = [declare(start, expression("($T)$b", T=start.type, b=b)) for start, b in starts]
            new = replace(
                new, body=replace(new.body, statements=(*statements[:at], *kept, *statements[at:]))
            )
        elif starts:
            new = replace(
                new, parameters=(*new.parameters, *(tree.Parameter(s) for s, _ in starts))
            )
        result = new.symbol.type
        if home := version.pointed_into(version.function):
            result = laid_out(result, home.scheme, self._analyses.constants)
        if new.parameters == version.function.parameters and result is new.symbol.type:
            return new
        types = tuple(parameter.symbol.type for parameter in new.parameters)
        return replace(new, symbol=replace(new.symbol, type=result, parameters=types))

    def _renamed(self, function: tree.Function, kernel: tree.Function) -> tree.Function:
        symbol = replace(function.symbol, name=self._names.fresh(function.name + ENTRY_SUFFIX))
        comment = f"{function.name}, with its local memory laid out against bank conflicts."
        if function.name == kernel.name:
            comment += "\nIts launch plan says when it runs, and with how much local memory."
        elif function.is_kernel:
            return replace(
                function, symbol=replace(symbol, attributes=()), specifiers=(), comment=comment
            )
        return replace(function, symbol=symbol, comment=comment)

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


@per_node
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
