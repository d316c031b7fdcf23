"""Edge tests, such as `x + dx < width`, that a whole row of items passes at once.

A row that lies inside the image then runs a loop without them.
"""

from dataclasses import replace

from cltrans import toolkit as tk
from cltrans.toolkit import Polynomial, polynomials, tree, types

from ..analyse.domain import Domain
from ..analyse.ranges import Atom


def edge_tests(
    work: list[tree.Stmt], domain: Domain, lane: Atom
) -> dict[tree.Expr, list[Polynomial]]:
    """Each with the bounds that it stands for. None, unless one of them differs along `lane`."""
    branches = (x for each in work for x in tk.find(each, tree.If))
    tests = (x for each in branches for x in tk.blocks.conjuncts(each.condition))
    found = {each: bounds for each in tests if (bounds := _bounds(each, domain, lane))}
    return found if any(lane in x.leaves() for each in found.values() for x in each) else {}


def without(work: list[tree.Stmt], passed: dict[tree.Expr, list[Polynomial]]) -> list[tree.Stmt]:
    def shortened(node: tree.Node) -> tree.Node:
        if not isinstance(node, tree.If):
            return node
        left = [each for each in tk.blocks.conjuncts(node.condition) if each not in passed]
        return replace(node, condition=tk.blocks.conjunction(left)) if left else node.then

    return [tk.rewrite(each, shortened) for each in work]


def _bounds(test: tree.Expr, domain: Domain, lane: Atom) -> list[Polynomial]:
    """Only those that hold for a whole row if they hold at its two ends."""
    value = domain.values.of(test)
    if not (value and types.is_integer(test.type) and domain.memory.effects.is_safe(test)):
        return []
    trips = {x.trip for each in domain.values.evaluations[test] for x in each.place.loops}
    bounds = list(polynomials.conjuncts(tk.Algebra().truth(value)))
    for each in bounds:
        bound = polynomials.operation_of(each, "<=")
        step = bound and bound.operands[1].stride(lane)
        is_in_scope = trips >= {x for x in each.leaves() if isinstance(x, polynomials.Trip)}
        if not (step and step.constant is not None and is_in_scope and domain.can_follow(each)):
            return []
    # The plan would require that these never wrap, where `(uint)y < height` means them to.
    wraps = (getattr(x, "op", "") in ("signed", "unsigned") for x in value.nested_atoms())
    return [] if any(wraps) else bounds
