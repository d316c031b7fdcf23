"""Which statements run once for the group, and which form phases that run for each work-item.

A branch or a loop around a barrier runs once if its test is uniform: the same for the whole group
as far as the code shows. Otherwise it goes into a phase whole, with its barriers.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from cltrans.analysis import variables
from cltrans.analysis.effects import Effect, Effects
from cltrans.analysis.jumps import body_of, exits
from cltrans.rewrite.phases.prepare import is_barrier
from cltrans.syntax import tree
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import find, walk

_FOR_EACH_ITEM = Effect.WRITES | Effect.ATOMIC | Effect.COLLECTIVE


class Phase(tree.Block):
    """Statements that each work-item runs in turn. Unlike a block, it is no scope."""


class Structure:
    """`body` is the kernel's, with phases in the place of barriers and of each work-item's code.

    The variables in `varying` may differ between work-items. One copy serves for all the others.
    """

    def __init__(self, kernel: tree.Function, ids: Iterable[Variable], effects: Effects) -> None:
        assert kernel.body
        self._effects, self._labels = effects, _label_mentions(kernel)
        self._private = {each for each in variables.declared(kernel) if _is_private(each)}
        escaping = variables.escaping(kernel) & self._private
        self.varying = {*ids, *(each for each in escaping if not each.type.qualifiers.const)}
        while True:
            self.body = self._split(kernel.body)
            phases = list(find(self.body, Phase))
            written = {v for p in phases for v in (*variables.assigned(p), *variables.declared(p))}
            if written & self._private <= self.varying:
                break
            self.varying |= written & self._private

    def _split(self, body: tree.Stmt) -> tree.Block:
        statements = body_of(body)
        linked = [at for at, each in enumerate(statements) if not self._is_sealed(each)]
        found: list[tree.Stmt] = []
        phase: list[tree.Stmt] = []

        def end_phase() -> None:
            found.extend([Phase(tuple(phase))] if phase else [])
            phase.clear()

        for at, each in enumerate(statements):
            is_linked = bool(linked) and linked[0] <= at <= linked[-1]  # by a `goto`
            if _is_of_the_group(each):
                found.append(each)
            elif is_linked:
                phase.append(each)
            elif is_barrier(each):
                end_phase()
            elif self._is_uniform(each) and not self._effects.of(each) and _only_declares(each):
                found.append(each)  # ahead of the phase, which need not end for it
            elif once := each if self._is_uniform(each) else self._opened(each):
                end_phase()
                found.append(once)
            else:
                phase.append(each)
        end_phase()
        return tree.Block(tuple(found))

    def _opened(self, node: tree.Stmt) -> tree.Stmt | None:
        """The statement as the group runs it, with phases inside. None if each work-item must."""
        if Effect.COLLECTIVE not in self._effects.of(node) and not _leaves_a_loop(node):
            return None
        if isinstance(node, tree.Block):
            return self._split(node)
        if isinstance(node, tree.If) and self._is_uniform(node.condition):
            if self._is_sealed(node.then):
                otherwise = node.otherwise and self._split(node.otherwise)
                return replace(node, then=self._split(node.then), otherwise=otherwise)
        elif isinstance(node, tree.Loop):
            header = [node.condition, *((node.start, node.step) if type(node) is tree.For else ())]
            if all(self._is_uniform(part) for part in header if part):
                body = self._split(node.body)
                if not any(map(_leaves_a_loop, find(body, Phase))):
                    return replace(node, body=body)
        return None

    def _is_uniform(self, node: tree.Node) -> bool:
        """Whether running it once does the same as running it for each work-item in a row."""
        if self._effects.of(node) & _FOR_EACH_ITEM:
            return False
        return self.varying.isdisjoint({*variables.used(node), *variables.declared(node)})

    def _is_sealed(self, node: tree.Stmt) -> bool:
        """Whether no `goto` leads into it or out of it."""
        mentions = _label_mentions(node) if self._labels else Counter()
        return all(self._labels[name] == count for name, count in mentions.items())


def _label_mentions(root: tree.Node) -> Counter[str]:
    nodes: Sequence[tree.Node] = list(walk(root, lambda node: isinstance(node, tree.Stmt)))
    return Counter(
        [node.name for node in nodes if isinstance(node, tree.Label)]
        + [node.label for node in nodes if isinstance(node, tree.Goto)]
    )


def _is_private(variable: Variable) -> bool:
    return variable.type.qualifiers.space not in ("local", "constant")


def _is_of_the_group(node: tree.Stmt) -> bool:
    """Whether it declares local or constant variables, which may not stand in an inner block."""
    own = variables.declared(node) if isinstance(node, tree.Declaration) else []
    return bool(own) and not any(map(_is_private, own))


def _only_declares(node: tree.Stmt) -> bool:
    return isinstance(node, tree.Declaration | tree.Function | tree.Pragma)


def _leaves_a_loop(node: tree.Stmt) -> bool:
    return any(not isinstance(jump, tree.Return) for jump in exits(node))
