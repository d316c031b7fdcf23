"""The part of a grid whose work-items do anything, as formulas that the host works out.

A kernel that is one `if (x < width && y > 0) { ... }` needs neither test if only that box runs.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

from cltrans.analysis.effects import Effect, Effects
from cltrans.analysis.jumps import body_of
from cltrans.analysis.symbolic import polynomials
from cltrans.analysis.symbolic.polynomials import Atom, Polynomial
from cltrans.analysis.values import Values
from cltrans.plan import requirements
from cltrans.plan.formula import Value, fold
from cltrans.plan.polynomials import as_formula, is_known_to_host
from cltrans.rewrite.statements import conjuncts
from cltrans.syntax import tree


@dataclass(frozen=True)
class Box:
    """The ids from `begins` up to but without `ends`, in each dimension."""

    begins: tuple[Value, ...] = requirements.OFFSETS
    ends: tuple[Value, ...] = tuple(map(partial(fold, "+"), begins, requirements.SIZES))

    def size(self, dimension: int) -> Value:
        whole = Box.begins[dimension], Box.ends[dimension]
        if (self.begins[dimension], self.ends[dimension]) == whole:
            return requirements.SIZES[dimension]
        return fold("-", self.ends[dimension], self.begins[dimension])

    def where(self, test: Polynomial, ids: Mapping[int, Atom]) -> "Box | None":
        """The part in which a test holds, if it only bounds one of these ids."""
        found = polynomials.operation_of(test, "<=", "!=")
        for along, id_ in ids.items() if found else ():
            assert found
            room = found.operands[1]
            if found.op == "!=":
                if room not in (id_.value, -id_.value):
                    continue
                room = id_.value - 1
            factor, rest = room.split(id_)
            if not factor.constant or not is_known_to_host(rest):
                continue
            begins, ends = list(self.begins), list(self.ends)
            if factor.constant > 0:
                first = fold("ceil_div", as_formula(-rest), factor.constant)
                begins[along] = fold("max", begins[along], first)
            else:
                end = fold("/", as_formula(rest - factor), -factor.constant)
                ends[along] = fold("min", ends[along], end)
            return replace(self, begins=tuple(begins), ends=tuple(ends))
        return None


def working_box(
    kernel: tree.Function, values: Values, effects: Effects, keeps_begins: bool = False
) -> tuple[Box, set[tree.Expr]]:
    """Also the tests that hold throughout it. It sees no `return`: see `without_returns`."""
    ids = {along: values.grid.neighbours(along)[0] for along in range(3)}
    box, implied, statements = Box(), set[tree.Expr](), body_of(kernel.body)
    while statements and not values.has_labels:
        *before, last = statements
        if any(effects.of(each) & Effect.WRITES for each in before):
            break
        if isinstance(last, tree.If) and not last.otherwise:
            if effects.of(last.condition) & Effect.WRITES:
                break
            for test in conjuncts(last.condition):
                value = None if effects.of(test) & Effect.ASSIGNS else values.of(test)
                inner = value and box.where(value, ids)
                if inner and not (keeps_begins and inner.begins != box.begins):
                    box = inner
                    implied.add(test)
            statements = body_of(last.then)
        else:
            statements = last.statements if isinstance(last, tree.Block) else ()
    return box, implied
