"""The normal form of code that is to run under masks, which is stricter than the general one.

It has no `goto`, and a `switch` only where that falls through. An operand of `&&`, `||` or `?:`
that is left is safe to evaluate for lanes that would have skipped it.

    x = i < n ? a[i] : 0;      becomes      float chosen;
                                            if (i < n) chosen = a[i]; else chosen = 0;
                                            x = chosen;
"""

from dataclasses import replace

from cltrans.analysis import variables
from cltrans.analysis.effects import Effect, Effects
from cltrans.analysis.jumps import exits
from cltrans.analysis.obstacle import Obstacle
from cltrans.analysis.repeated_reads import only_repeats_reads
from cltrans.analysis.uniformity import new_value
from cltrans.cost.calls import is_library_call
from cltrans.rewrite import chains
from cltrans.rewrite.normalise import CHANGES, Normaliser
from cltrans.rewrite.statements import split_pragmas
from cltrans.rewrite.switches import as_branches
from cltrans.rewrite.templates import declare
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check import checked
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import children, per_node, rebound, rewrite, walk

_USED_FOR_MASKS = ("select", "any", "all")


def predicable(
    function: tree.Function, effects: Effects, names: Names, reads_again: bool = False
) -> tree.Function:
    """Helpers with a barrier or with aggregates are inlined. Raises an `Obstacle` at a `goto`.

    With `reads_again`, `a[i] > 0 ? a[i] : 0` stays as it is, and so needs no masked load.
    """

    def is_inlined(call: tree.Call, helper: tree.Function) -> bool:
        return _needs_inlining(call, helper, effects)

    _check_structure(function)
    own = set(variables.declared(function))
    function = rewrite(function, lambda node: _without_sized_variable(node, own))
    normaliser = _LaneNormaliser(function, effects, names, is_inlined)
    normaliser.reads_again = reads_again
    flat = normaliser.normalised(_USED_FOR_MASKS)
    _check_structure(flat)  # now with its helpers' code
    return _with_moved_pointers_renamed(flat, names)


class _LaneNormaliser(Normaliser):
    reads_again = False

    def must_branch(self, expr: tree.Expr, skipped: list[tree.Expr]) -> bool:
        is_risky = any(self._effects.of(part) & (Effect.UNSAFE | CHANGES) for part in skipped)
        if is_risky and self.reads_again:
            is_risky = not only_repeats_reads(expr, self._effects)
        if is_risky or not isinstance(expr, tree.Conditional):
            return is_risky
        # As a branch, a costly side is skipped where no lane takes it.
        return chains.is_long(expr) or any(map(_is_costly, skipped))

    def statement(self, node: tree.Stmt) -> None:
        if isinstance(node, tree.If) and (runs := chains.in_runs(node, self._names)):
            self._emit(*self.sequence(runs))
        elif not isinstance(node, tree.Switch):
            super().statement(node)
        elif branches := as_branches(node, self._names):
            self._emit(*self.sequence(branches))
        elif exits(node):
            raise Obstacle("this switch both falls through and jumps out; end each case "
                           "with break", node)  # fmt: skip
        else:
            self._emit(node)


@per_node
def _is_costly(expr: tree.Node) -> bool:
    return is_library_call(expr) or any([_is_costly(each) for each in children(expr)])  # noqa: C419


def _needs_inlining(call: tree.Call, helper: tree.Function, effects: Effects) -> bool:
    """A copy on vectors could not take or give vectors, structs or private pointers.

    And all the lanes must pass a barrier together.
    """
    types = [call.type, *(argument.type for argument in call.arguments)]
    is_needed = (
        any(isinstance(each, t.Vector | t.Record) for each in types)
        or any(isinstance(each, t.Pointer) and each.space == "private" for each in types)
        or bool(effects.of(helper) & Effect.COLLECTIVE)
    )
    nests = (node for node in walk(helper) if isinstance(node, tree.Loop | tree.Switch))
    return is_needed and not any(exits(each) for each in nests)


def _check_structure(function: tree.Function) -> None:
    leading, _ = split_pragmas(function)
    for node in walk(function):
        if isinstance(node, tree.Goto | tree.Label):
            raise Obstacle("goto has no masked form; use break, continue or return", node)
        if isinstance(node, tree.Pragma) and node not in leading:
            raise Obstacle("this pragma's reach would change; put it first in the function", node)
        with_type = node.declarators if type(node) is tree.Declaration and node.definition else ()
        if any(each.initializer for each in with_type):
            raise Obstacle("define this type apart from the variable's initialiser", node)
    for target in map(variables.outermost, variables.addressed(function)):
        if isinstance(target, tree.CompoundLiteral | tree.Call):
            raise Obstacle("lanes cannot share this temporary; store it in a variable", target)


def _without_sized_variable(node: tree.Node, own: set[Variable]) -> tree.Node:
    """`sizeof x` must not see what `x` becomes."""
    if isinstance(node, tree.SizeOf) and variables.used(node) & own:
        return tree.SizeOf(node.op, node.subject.plain, type=node.type)
    return node


def _with_moved_pointers_renamed(function: tree.Function, names: Names) -> tree.Function:
    """After `p += id`, a parameter is a new variable, so that it can be affine from there on."""
    assert function.body
    statements = list(function.body.statements)
    movable = {p.symbol for p in function.parameters if isinstance(p.symbol.type, t.Pointer)}
    movable -= variables.escaping(function)
    for at, node in enumerate(statements):
        write = node.expr if isinstance(node, tree.ExprStmt) else None
        if (
            isinstance(write, tree.Assign)
            and isinstance(write.target, tree.Name)
            and (old := write.target.symbol) in movable
        ):
            # Not `restrict`, which would forbid reading the same memory through the old pointer.
            new = Variable(names.fresh(f"my_{old.name}"), old.type.plain)
            later = [rebound(each, {old: new}) for each in statements[at + 1 :]]
            statements[at:] = [replace(declare(new, new_value(write)), origin=node.origin), *later]
    return checked(replace(function, body=tree.Block(tuple(statements))))
