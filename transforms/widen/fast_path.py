"""Guards that are tested once for all lanes, so that the code behind them needs no mask.

`if (i >= n) return;` fails for few work-items. Until the kernel has written anything, a widened
item that meets such a failure can hand all its lanes to the scalar code instead.
"""

from dataclasses import dataclass, field
from itertools import takewhile

from cltrans import toolkit as tk
from cltrans.toolkit import Effect, expression, tree, variables
from cltrans.toolkit import types as t

from .lower.lanes import shifted


@dataclass
class Region:
    """Statements that run behind guards."""

    guards: list[tree.Expr] = field(default_factory=list)  # must hold in every lane
    statements: list[tree.Stmt] = field(default_factory=list)


def peel(
    statements: list[tree.Stmt],
    parameters: set[object],
    shapes: tk.uniformity.Uniformity,
    effects: tk.effects.Effects,
) -> list[Region]:
    """Split a kernel's body at its leading guards. The first region has none."""
    regions, pending = [Region()], list(statements)
    while pending:
        node = pending[0]
        if isinstance(node, tree.If) and (found := _peeled(node, pending[1:], shapes)):
            guards, pending = found
            regions.append(Region(guards))
        elif (
            effects.of(node) & Effect.WRITES
            or tk.exits(node)
            or variables.assigned(node) & parameters
        ):
            break
        else:
            regions[-1].statements.append(pending.pop(0))
    regions[-1].statements += pending
    return regions


def _peeled(
    node: tree.If, rest: list[tree.Stmt], shapes: tk.uniformity.Uniformity
) -> tuple[list[tree.Expr], list[tree.Stmt]] | None:
    """The guards that can be tested for all lanes, and what runs behind them."""
    then, otherwise = tk.body_of(node.then), tk.body_of(node.otherwise)
    leaves = len(then) == 1 and isinstance(then[0], tree.Return) and not otherwise
    is_last = all(isinstance(each, tree.Return) for each in (*otherwise, *rest))
    if not (leaves or is_last):
        return None
    tests = _conjuncts(tk.blocks.negated(node.condition) if leaves else node.condition)
    guards = list(takewhile(lambda test: for_all_lanes(test, shapes, 2), tests))
    if not guards:
        return None
    if len(guards) == len(tests):
        return guards, rest if leaves else list(then)
    others = tk.blocks.conjunction(tests[len(guards) :])
    if leaves:
        return guards, [tree.If(tk.blocks.negated(others), node.then), *rest]
    return guards, [tree.If(others, node.then)]


def _conjuncts(test: tree.Expr) -> list[tree.Expr]:
    if isinstance(test, tree.Unary) and test.op == "!":
        test = tk.blocks.negated(test.operand)
    if isinstance(test, tree.Binary) and test.op == "&&":
        return [*_conjuncts(test.left), *_conjuncts(test.right)]
    return [test]


def for_all_lanes(
    test: tree.Expr, shapes: tk.uniformity.Uniformity, width: int
) -> tree.Expr | None:
    """A scalar test that implies this one in every lane, if there is a cheap one."""
    if shapes.of(test).is_uniform:
        return test
    if not isinstance(test, tree.Binary) or test.op not in tk.operators.COMPARISONS:
        return None
    op, value, bound, type_ = test.op, test.left, test.right, test.left.type
    if not t.is_integer(type_):
        return None
    if shapes.of(value).is_uniform:
        op, value, bound = tk.operators.MIRRORED[op], bound, value
    shape = shapes.of(value)
    if op == "==" or not shape.stride or not shapes.of(bound).is_uniform:
        return None
    if tk.as_written(value) is not value and not shape.bounded:
        value = expression("($T)$v", T=type_, v=value)
    reach = shape.stride * (width - 1)
    lowest, highest = (shifted(value, by) for by in sorted((0, reach)))
    template = {"<": "$high", ">": "$low"}.get(op[0])
    template = f"{template} {op} $bound" if template else "$low > $bound || $high < $bound"
    tests = [expression(template, low=lowest, high=highest, bound=bound)]
    if not shape.exact:
        name = f"{'U' * (type_.kind == 'unsigned')}{'INT' if type_.bits == 32 else 'LONG'}"
        least = f"{name}_MIN + " if type_.kind == "signed" else ""
        room = f"$v <= {name}_MAX - {reach}" if reach > 0 else f"$v >= {least}{-reach}"
        tests.insert(0, expression(room, v=value))
    return tk.blocks.conjunction(tests)
