"""Guards that are tested once for all lanes, so that the code behind them needs no mask.

`if (i >= n) return;` fails for few work-items. Until the kernel has written anything, a widened
item that meets such a failure can hand all its lanes to the scalar code instead.
"""

from dataclasses import dataclass, field, replace

from cltrans.analysis import variables
from cltrans.analysis.effects import Effect, Effects
from cltrans.analysis.jumps import body_of, exits
from cltrans.analysis.uniformity import Uniformity
from cltrans.rewrite.templates import expression
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check.operators import MIRRORED, NEGATED
from cltrans.syntax.visit import as_written

from .lower.lanes import conjunction, shifted


@dataclass(frozen=True)
class Demand:
    """A condition, and how it must come out in every lane."""

    condition: tree.Expr
    outcome: bool


@dataclass
class Level:
    """Statements that run once the demands are met."""

    demands: list[Demand] = field(default_factory=list)
    statements: list[tree.Stmt] = field(default_factory=list)


def peel(
    statements: list[tree.Stmt], parameters: set[object], shapes: Uniformity, effects: Effects
) -> list[Level]:
    """Split a kernel's body at its leading guards. The first level has no demands."""
    levels, pending = [Level()], list(statements)
    while pending:
        node = pending[0]
        if isinstance(node, tree.If) and (found := _guard(node, pending[1:], shapes)):
            demands, pending = found
            levels.append(Level(demands))
        elif (
            effects.of(node) & Effect.WRITES or exits(node) or variables.assigned(node) & parameters
        ):
            break
        else:
            levels[-1].statements.append(pending.pop(0))
    levels[-1].statements += pending
    return levels


def _guard(
    node: tree.If, rest: list[tree.Stmt], shapes: Uniformity
) -> tuple[list[Demand], list[tree.Stmt]] | None:
    """The demands that can be tested for all lanes, and what runs when they are met."""
    then, otherwise = body_of(node.then), body_of(node.otherwise)
    leaves = len(then) == 1 and isinstance(then[0], tree.Return) and not otherwise
    is_last = all(isinstance(each, tree.Return) for each in (*otherwise, *rest))
    if not (leaves or is_last):
        return None
    demands = _split(Demand(node.condition, not leaves))
    testable = next(
        (n for n, d in enumerate(demands) if for_all_lanes(d, shapes, 2) is None), len(demands)
    )
    if not testable:
        return None
    behind = rest if leaves else list(then)
    if testable < len(demands):
        others = [d.condition if d.outcome else expression("!$c", c=d.condition) for d in demands]
        met = conjunction(others[testable:])
        if leaves:
            behind = [tree.If(expression("!$c", c=met), node.then), *behind]
        else:
            behind = [tree.If(met, node.then)]
    return demands[:testable], behind


def _split(demand: Demand) -> list[Demand]:
    match demand.condition:
        case tree.Unary(op="!", operand=operand):
            return _split(Demand(operand, not demand.outcome))
        case tree.Binary(op=op, left=left, right=right) if op == ("&&" if demand.outcome else "||"):
            return [
                *_split(replace(demand, condition=left)),
                *_split(replace(demand, condition=right)),
            ]
    return [demand]


def for_all_lanes(demand: Demand, shapes: Uniformity, width: int) -> tree.Expr | None:
    """A scalar test that implies the demand in every lane, if there is a cheap one."""
    test = demand.condition
    is_comparison = isinstance(test, tree.Binary) and test.op in NEGATED
    if not (is_comparison and isinstance(test, tree.Binary) and t.is_integer(test.left.type)):
        is_uniform = shapes.of(test).is_uniform
        return (test if demand.outcome else expression("!$c", c=test)) if is_uniform else None
    op, value, bound = test.op if demand.outcome else NEGATED[test.op], test.left, test.right
    if shapes.of(test).is_uniform:
        return expression(f"$a {op} $b", a=value, b=bound)
    if shapes.of(value).is_uniform:
        op, value, bound = MIRRORED[op], bound, value
    shape, type_ = shapes.of(value), test.left.type
    if op == "==" or not shape.stride or not shapes.of(bound).is_uniform:
        return None
    if as_written(value) is not value and not shape.bounded:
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
    return conjunction(tests)
