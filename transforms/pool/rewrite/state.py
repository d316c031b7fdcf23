"""What the functions of one pooled entry have in common."""

from dataclasses import replace
from functools import cached_property

from cltrans import toolkit as tk
from cltrans.toolkit import Variable, expression, tree
from cltrans.toolkit import types as t

from ..analyse.grid import ANSWERS
from ..decision import Decision
from ..homes import Home, Pooled
from ..stacks import Stack
from .support import Support

AXES = "xyz"


class EntryState:
    def __init__(
        self, decision: Decision, space: str, support: Support, analyses: tk.Analyses
    ) -> None:
        self.decision, self.space, self.support, self.analyses = decision, space, support, analyses
        self.names = support.names.fork()  # for variables, which other entries may name alike
        self.copies: dict[Pooled, tk.Clone] = {}
        self.failing: set[str] = set()  # the functions that may overflow
        self.group_exits: set[tree.Stmt] = set()  # where a whole group gives up after a vote
        self.stacks = {
            stack: Variable(
                self.names.fresh(self.label(support.options.stack_argument, stack)),
                support.stack_type(space),
            )
            for stack in decision.stacks.all
        }
        # In local memory each group has stacks of its own, so a grid that must stay can.
        stays = space == "local" and decision.grid.sees_groups
        looped = () if stays else decision.grid.dimensions
        self.ids = {
            d: Variable(self.names.fresh(f"id_{AXES[d]}"), tk.builtins.SIZE_T) for d in looped
        }
        self.sizes = {d: Variable(self.names.fresh(f"size_{AXES[d]}"), t.ULONG) for d in looped}

    @cached_property
    def answers(self) -> dict[str, tree.Expr]:
        """What the work-item functions gave the original, in a group that loops over the grid."""
        return {
            f"{name}({d})": expression(template, id=id_, size=self.sizes[d], d=d)
            for d, id_ in self.ids.items()
            for name, template in ANSWERS.items()
        }

    @cached_property
    def status(self) -> Variable:
        return Variable(self.names.fresh("status"), t.Pointer(self.support.status_type))

    @property
    def passed_down(self) -> list[Variable]:
        status = [self.status] if self.decision.checked else []
        return [*self.stacks.values(), *status, *self.ids.values(), *self.sizes.values()]

    def label(self, stem: str, stack: Stack) -> str:
        """A name that tells the stack from the kernel's others."""
        if len(self.decision.stacks.all) == 1:
            return stem
        native = stack.native
        kind = getattr(native, "name", None) or (native.alias.name if native.alias else "record")
        return f"{stem}_{kind.split()[-1]}"

    def element(self, type_: t.Type, home: Home) -> t.Type:
        """What a pooled pointer points to. Arrays of any rank become flat."""
        element = t.innermost(type_)
        qualifiers = replace(element.qualifiers, space=self.space)
        # A typedef's attributes may lower its alignment, so it must stay.
        if self.decision.stacks.shares_its_bytes(element, home) and not element.has_attributes:
            element = self.support.aliased_type(element)
        return element.plain.qualified(qualifiers)

    def pointer(self, type_: t.Type, home: Home) -> t.Pointer:
        assert isinstance(type_, t.Pointer)
        own = replace(type_.qualifiers, space=None)
        return t.Pointer(self.element(type_.target, home), qualifiers=own)
