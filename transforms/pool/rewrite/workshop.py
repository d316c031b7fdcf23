"""What the functions of one pooled entry have in common."""

from dataclasses import dataclass, replace
from functools import cached_property

from cltrans.analysis import Analyses
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins.constants import SIZE_T
from cltrans.syntax.symbols import Variable

from ..decision import Decision
from ..homes import Home, Pooled
from ..stacks import Stack
from .support import Support

AXES = "xyz"


@dataclass(frozen=True)
class Copy:
    function: tree.Function
    needs: tuple[Variable, ...]  # what follows the original's parameters


class Workshop:
    def __init__(
        self, decision: Decision, space: str, support: Support, analyses: Analyses
    ) -> None:
        self.decision, self.space, self.support, self.analyses = decision, space, support, analyses
        self.names = support.names.fork()  # for variables, which other entries may name alike
        self.copies: dict[Pooled, Copy] = {}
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
        self.ids = {d: Variable(self.names.fresh(f"id_{AXES[d]}"), SIZE_T) for d in looped}
        self.sizes = {d: Variable(self.names.fresh(f"size_{AXES[d]}"), t.ULONG) for d in looped}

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
        if self.decision.stacks.is_guest(element, home):
            element = self.support.guest_type(element)
        return element.plain.qualified(qualifiers)

    def pointer(self, type_: t.Type, home: Home) -> t.Pointer:
        assert isinstance(type_, t.Pointer)
        own = replace(type_.qualifiers, space=None)
        return t.Pointer(self.element(type_.target, home), qualifiers=own)
