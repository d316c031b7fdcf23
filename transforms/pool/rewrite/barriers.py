"""Keeping clear of PoCL's faults in kernels with barriers.

Where only a branch follows a barrier, PoCL may send all work-items the same way. It also adds
barriers of its own, wherever the way to one branches off. An anchor keeps barrier and branch apart.

Votes bring this out so often that they are guarded for every target. The rest is done for a CPU.
"""

from itertools import zip_longest

from cltrans.analysis.effects import Effect, Effects
from cltrans.analysis.jumps import Jump, exits
from cltrans.analysis.variables import declared
from cltrans.rewrite.closing import closed, closing_barrier, is_barrier, opened_with
from cltrans.rewrite.templates import call
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.names import Names
from cltrans.syntax.visit import find, map_children, update

from ..analyse.scopes import is_entered_sideways
from .workshop import Workshop


class Barriers:
    """Guards the copy of one function."""

    def __init__(
        self, original: tree.Function, shop: Workshop, effects: Effects, is_cpu: bool
    ) -> None:
        self.has_open_vote = False  # one that no closing barrier follows
        self._shop, self._effects, self._is_cpu = shop, effects, is_cpu
        self._is_entry = original is shop.decision.versions[-1].function
        self._may_close = not (
            any(find(original, tree.Goto))  # then a barrier does not prove that all are there
            or any(variable.name == "barrier" for variable in declared(original))
            or t.has_const_member(original.symbol.type)  # no variable could be given the result
        )

    def with_one_way_out(self, body: tree.Block, result: t.Type, names: Names) -> tree.Block:
        """With a barrier at its end, if a group may skip the last one that it has."""
        shop, statements = self._shop, body.statements
        meetings = [at for at, each in enumerate(statements) if self._meets(each)]
        meetings += [0] if self._is_entry else []
        # Each round of the loop over the grid ends with a barrier, and a vote leaves the loop.
        votes = self._gives_up(body) and not (self._is_entry and shop.ids)
        if not (meetings and self._may_close):
            self.has_open_vote = votes
            return body
        head, tail = statements[: max(meetings)], statements[max(meetings) :]
        returns = {jump for each in head for jump in exits(each)} - shop.group_exits
        if votes or (self._is_cpu and returns and len(tail) > 1):
            return update(body, statements=(*closed(head, tail, names, result, shop.group_exits),))
        return body

    def anchored(self, body: tree.Block) -> tree.Block:
        """With an anchor after each barrier, and wherever the way to one branches off."""
        for piece in self._shop.support.functions:  # or a call of one would seem to wait
            self._effects.add(piece)
        return self._block(body)

    def _block(self, block: tree.Block) -> tree.Block:
        statements = block.statements
        last = max((at for at, each in enumerate(statements) if self._matters(each)), default=-1)
        found: list[tree.Stmt] = []
        for at, (each, following) in enumerate(zip_longest(statements, statements[1:])):
            found.append(self._statement(each))
            may_leave = self._is_cpu and at < last and bool(exits(each))
            if (may_leave or self._matters(each)) and following and not is_barrier(following):
                found.append(self._anchor())
        return update(block, statements=tuple(found))

    def _statement(self, node: tree.Stmt) -> tree.Stmt:
        if not self._matters(node) or self._is_vote(node):
            return node
        if isinstance(node, tree.If):
            return map_children(node, lambda c: self._branch(c) if isinstance(c, tree.Stmt) else c)
        if isinstance(node, tree.Loop):
            return update(node, body=self._entered(node.body))
        if isinstance(node, tree.Switch):
            return update(node, body=self._statement(node.body))
        return self._block(node) if isinstance(node, tree.Block) else node

    def _entered(self, body: tree.Stmt) -> tree.Block:
        block = self._block(body if isinstance(body, tree.Block) else tree.Block((body,)))
        return update(block, statements=(*opened_with(self._anchor(), block.statements),))

    def _branch(self, branch: tree.Stmt) -> tree.Stmt:
        """The anchor at its end keeps LLVM from merging the ends of two branches."""
        if isinstance(branch, tree.If) and self._matters(branch):
            return self._statement(branch)  # a chain of `else if` stays flat
        block = self._entered(branch)
        stays = set(exits(block)) <= self._shop.group_exits and _is_sealed(block)
        stays &= self._may_close
        closes = stays and self._meets(block) and not is_barrier(block.statements[-1])
        end = [closing_barrier()] if closes else []
        end += [] if isinstance(block.statements[-1], Jump | tree.Goto) else [self._anchor()]
        return update(block, statements=(*block.statements, *end))

    def _anchor(self) -> tree.Stmt:
        self._effects.add(anchor := self._shop.support.anchor)
        return tree.ExprStmt(call(anchor))

    def _matters(self, node: tree.Stmt) -> bool:
        if not self._is_cpu:
            return self._gives_up(node)
        return Effect.COLLECTIVE in self._effects.of(node)

    def _gives_up(self, node: tree.Stmt) -> bool:
        return any(jump in self._shop.group_exits for jump in exits(node))

    def _is_vote(self, node: tree.Stmt) -> bool:
        return isinstance(node, tree.If) and node.then in self._shop.group_exits

    def _meets(self, node: tree.Stmt) -> bool:
        """Whether it cannot run without a barrier or a vote, so that only whole groups reach it."""
        if isinstance(node, tree.Block):
            first = next((s for s in node.statements if exits(s) or is_barrier(s)), None)
            return first is not None and self._meets(first)
        return self._is_vote(node) or is_barrier(node)


def _is_sealed(block: tree.Block) -> bool:
    """Whether no `case` leads into it, and no `goto` that the pass made leads out."""
    labels = {label.name for label in find(block, tree.Label)}
    leaves = any(goto.label not in labels for goto in find(block, tree.Goto))
    return not leaves and not is_entered_sideways(block)
