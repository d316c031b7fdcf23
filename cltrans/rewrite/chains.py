"""Long chains of choices, which must not nest a level deeper for each arm."""

from dataclasses import replace

from cltrans.analysis.jumps import body_of
from cltrans.rewrite.templates import declare, expression, statement
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Variable

MOST_ARMS = 32


def in_runs(chain: tree.If, names: Names) -> list[tree.Stmt] | None:
    """`else if` arms as shorter chains that follow one another. None where they are few."""
    arms = [chain]
    while len(rest := body_of(arms[-1].otherwise)) == 1 and isinstance(rest[0], tree.If):
        arms.append(rest[0])
    if len(arms) <= MOST_ARMS:
        return None
    undecided = Variable(names.fresh("undecided"), t.INT)
    found: list[tree.Stmt] = [declare(undecided, expression("0"))]
    for start in range(0, len(arms), MOST_ARMS):
        is_last = start + MOST_ARMS >= len(arms)
        run = arms[-1].otherwise if is_last else statement("$u = 1;", u=undecided)
        for arm in reversed(arms[start : start + MOST_ARMS]):
            run = replace(arm, otherwise=run)
        assert run
        text = "if ($u) { $run; }" if is_last else "if ($u) { $u = 0; $run; }"
        found.append(statement(text, u=undecided, run=run) if start else run)
    return found


def choices(expr: tree.Expr, most: int | None = None) -> list[tree.Conditional]:
    """Each `?:` of `a ? x : b ? y : z`, as far as the conditions are scalars."""
    found: list[tree.Conditional] = []
    while isinstance(expr, tree.Conditional) and len(found) != most:
        if isinstance(expr.condition.type, t.Vector):
            break
        found.append(expr)
        expr = expr.otherwise
    return found


def is_long(expr: tree.Expr) -> bool:
    """Whether it is a chain of `?:` or of `&&` with more than the most arms."""
    count = len(choices(expr, MOST_ARMS + 1))
    while isinstance(expr, tree.Binary) and expr.op == "&&" and count <= MOST_ARMS:
        expr, count = expr.left, count + 1
    return count > MOST_ARMS
