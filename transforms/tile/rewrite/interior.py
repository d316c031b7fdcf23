"""Edge tests, such as `x + dx < width`, that many items pass at once.

A CPU's row, or a GPU's block, that lies inside the image then runs without them.
"""

from collections.abc import Sequence
from dataclasses import replace

from cltrans import toolkit as tk
from cltrans.toolkit import Polynomial, polynomials, tree, types

from ..analyse.domain import Domain
from ..analyse.operands import Form
from ..analyse.ranges import Atom
from .frame import Frame
from .outline import Together, loops_in, phases_in
from .spelling import Spellings
from .storage import Storage

Edges = dict[tree.Expr, list[Polynomial]]  # each test, with the bounds that it stands for


def of_a_row(work: list[tree.Stmt], domain: Domain, lane: Atom) -> Edges:
    """Those of one trip. Empty, unless one of them differs along the `lane`."""
    found = _edges(work, domain, [lane])
    return found if any(lane in x.leaves() for each in found.values() for x in each) else {}


def of_a_block(together: Together, frame: Frame, storage: Storage) -> Edges:
    """Those of a window's loops on a GPU, for all their trips."""
    tiling, loops = frame.tiling, [each.loop for each in loops_in([together])]
    is_outermost = not any(together.loop in each.loops[1:] for each in tiling.operands)
    needs_a_refill = any(each.stage in loops[1:] for each in tiling.tiled)
    if frame.is_alone or tiling.form is not Form.WINDOW or not is_outermost or needs_a_refill:
        return {}
    work = [x for each in phases_in([together]) for x in storage.work(each)]
    ids, trips = [frame.domain.ids[d] for d in frame.sides], [each.trip for each in loops]

    def is_an_edge(bound: Polynomial) -> bool:
        """A test of the trips alone would fail in every block."""
        own = {each for each in bound.leaves() if isinstance(each, polynomials.Trip)}
        return own <= {*trips} and not bound.leaves().isdisjoint(ids)

    found = _edges(work, frame.domain, [*ids, *trips])
    return {test: bounds for test, bounds in found.items() if all(map(is_an_edge, bounds))}


def either(
    edges: Edges,
    frame: Frame,
    inside: list[tree.Stmt],
    border: list[tree.Stmt],
    fixed: Spellings | None = None,
    trips: Sequence[Atom] = (),
) -> list[tree.Stmt]:
    """Runs `inside` if the tests hold for all the `trips`, and all ids that are not `fixed`."""
    tests = []
    for bound in dict.fromkeys(bound for each in edges.values() for bound in each):
        frame.outline.ranges.of(bound)
        tests.append(frame.at_corner(bound, False, trips, fixed))
    both = (tree.Block(tuple(each)) for each in (inside, border))
    return [tree.If(tk.blocks.conjunction(tests), *both)]


def without(work: list[tree.Stmt], passed: Edges) -> list[tree.Stmt]:
    def shortened(node: tree.Node) -> tree.Node:
        if not isinstance(node, tree.If):
            return node
        tests = list(tk.blocks.conjuncts(node.condition))
        if (left := [each for each in tests if each not in passed]) == tests:
            return node
        return replace(node, condition=tk.blocks.conjunction(left)) if left else node.then

    if not passed:
        return work
    return [x for each in work for x in _unwrapped(tk.rewrite(each, shortened), each)]


def _unwrapped(new: tree.Stmt, old: tree.Stmt) -> Sequence[tree.Stmt]:
    """Without the braces of an `if` that is gone, unless they hold declarations."""
    inner = tk.body_of(new)
    return [new] if new is old or any(isinstance(x, tree.Declaration) for x in inner) else inner


def _edges(work: list[tree.Stmt], domain: Domain, lanes: list[Atom]) -> Edges:
    branches = (x for each in work for x in tk.find(each, tree.If))
    tests = (x for each in branches for x in tk.blocks.conjuncts(each.condition))
    return {each: bounds for each in tests if (bounds := _bounds(each, domain, lanes))}


def _bounds(test: tree.Expr, domain: Domain, lanes: list[Atom]) -> list[Polynomial]:
    """Only those that hold for all the lanes if they hold at the corners."""
    value = domain.values.of(test)
    if not (value and types.is_integer(test.type) and domain.memory.effects.is_safe(test)):
        return []
    trips = {x.trip for each in domain.values.evaluations[test] for x in each.place.loops}
    bounds = list(polynomials.conjuncts(tk.Algebra().truth(value)))
    for each in bounds:
        bound = polynomials.operation_of(each, "<=")
        steps = [bound and bound.operands[1].stride(lane) for lane in lanes]
        is_linear = all(step and step.constant is not None for step in steps)
        is_in_scope = trips >= {x for x in each.leaves() if isinstance(x, polynomials.Trip)}
        if not (is_linear and is_in_scope and domain.can_follow(each)):
            return []
    # The plan would require that these never wrap, where `(uint)y < height` means them to.
    wraps = (getattr(x, "op", "") in ("signed", "unsigned") for x in value.nested_atoms())
    return [] if any(wraps) else bounds
