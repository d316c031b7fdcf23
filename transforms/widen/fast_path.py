"""Guards that are tested once for all lanes, so that the code behind them needs no mask.

`if (i >= n) return;` fails for few work-items. Until the kernel has written anything, a widened
item that meets such a failure can hand all its lanes to the scalar code instead.
"""

from dataclasses import dataclass, field, replace

from cltrans import toolkit as tk
from cltrans.toolkit import Effect, expression, tree, variables
from cltrans.toolkit import types as t

from .lower.lanes import shifted


@dataclass(frozen=True)
class Guard:
    """A condition, and how it must come out in every lane for the fast path to run."""

    condition: tree.Expr
    outcome: bool


@dataclass
class Region:
    """Statements that run behind guards."""

    guards: list[Guard] = field(default_factory=list)
    statements: list[tree.Stmt] = field(default_factory=list)


def peel(
    statements: list[tree.Stmt],
    parameters: set[object],
    shapes: tk.Uniformity,
    effects: tk.effects.Effects,
) -> list[Region]:
    """Split a kernel's body at its leading guards. The first level has no demands."""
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
    node: tree.If, rest: list[tree.Stmt], shapes: tk.Uniformity
) -> tuple[list[Guard], list[tree.Stmt]] | None:
    """The guards that can be tested for all lanes, and what runs behind them."""
    then, otherwise = tk.body_of(node.then), tk.body_of(node.otherwise)
    leaves = len(then) == 1 and isinstance(then[0], tree.Return) and not otherwise
    is_last = all(isinstance(each, tree.Return) for each in (*otherwise, *rest))
    if not (leaves or is_last):
        return None
    guards = _split(Guard(node.condition, not leaves))
    testable = next(
        (n for n, d in enumerate(guards) if for_all_lanes(d, shapes, 2) is None), len(guards)
    )
    if not testable:
        return None
    behind = rest if leaves else list(then)
    if testable < len(guards):
        others = [d.condition if d.outcome else expression("!$c", c=d.condition) for d in guards]
        met = tk.blocks.conjunction(others[testable:])
        if leaves:
            behind = [tree.If(expression("!$c", c=met), node.then), *behind]
        else:
            behind = [tree.If(met, node.then)]
    return guards[:testable], behind


def _split(guard: Guard) -> list[Guard]:
    match guard.condition:
        case tree.Unary(op="!", operand=operand):
            return _split(Guard(operand, not guard.outcome))
        case tree.Binary(op=op, left=left, right=right) if op == ("&&" if guard.outcome else "||"):
            return [
                *_split(replace(guard, condition=left)),
                *_split(replace(guard, condition=right)),
            ]
    return [guard]


def for_all_lanes(guard: Guard, shapes: tk.Uniformity, width: int) -> tree.Expr | None:
    """A scalar test that implies the demand in every lane, if there is a cheap one."""
    test = guard.condition
    if not (
        isinstance(test, tree.Binary)
        and test.op in tk.operators.NEGATED
        and t.is_integer(test.left.type)
    ):
        is_uniform = shapes.of(test).is_uniform
        return (test if guard.outcome else expression("!$c", c=test)) if is_uniform else None
    op, value, bound = (
        test.op if guard.outcome else tk.operators.NEGATED[test.op],
        test.left,
        test.right,
    )
    if shapes.of(test).is_uniform:
        return expression(f"$a {op} $b", a=value, b=bound)
    if shapes.of(value).is_uniform:
        op, value, bound = tk.operators.MIRRORED[op], bound, value
    shape, type_ = shapes.of(value), test.left.type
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
