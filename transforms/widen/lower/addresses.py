"""Recognising accesses to neighbouring elements, and reasoning about their alignment."""

from dataclasses import dataclass, field

from cltrans.analysis import shapes, variables
from cltrans.analysis.effects import Effect, Effects
from cltrans.analysis.uniformity import Uniformity
from cltrans.rewrite.templates import expression
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.symbols import Symbol
from cltrans.syntax.visit import as_written, find

from ..forms import has_vector

_DEFINITIONS_FOLLOWED = 8  # through one another; each may double the terms
Term = tuple[str, tree.Expr]  # with its sign


@dataclass(frozen=True)
class Run:
    """The lanes' elements lie side by side, the first at `base + index`."""

    base: tree.Expr
    index: tree.Expr | None
    wraps: bool  # unless the 32-bit index wraps, which an inactive first lane may have done
    element: t.Scalar

    @property
    def space(self) -> str | None:
        assert isinstance(self.base.type, t.Pointer)
        return self.base.type.target.qualifiers.space

    @property
    def first(self) -> tree.Expr:
        """As `p + i + k`, in which compilers see more than in `p + (i + k)`."""
        if self.index is None:
            return self.base
        return moved(
            self.base, terms(self.index) if self.space == "global" else [("+", self.index)]
        )


def run_of(access: tree.Expr, uniformity: Uniformity) -> Run | None:
    element, of = access.type, uniformity.of
    if not is_plain_element(access) or not isinstance(element, t.Scalar):
        return None
    if isinstance(access, tree.Dereference) and of(access.pointer).stride == 1:
        return Run(access.pointer, None, False, element)
    if not isinstance(access, tree.Index) or not isinstance(access.base.type, t.Pointer):
        return None
    base, index = access.base, access.index
    if shapes.offset(of(base), of(index), index.type).stride == 1:
        return Run(base, index, False, element)
    wraps = of(base).is_uniform and of(index).stride == 1
    return Run(base, index, True, element) if wraps else None


def is_plain_element(access: tree.Expr) -> bool:
    is_plain = has_vector(access.type) and access.type != t.BOOL
    return is_plain and not access.type.qualifiers.volatile and not _may_be_packed(access)


def _may_be_packed(access: tree.Expr) -> bool:
    """Whether an attribute may have taken the element off the alignment that `vload` needs."""
    members = find(access, tree.Member) if variables.container(access) else ()
    owners = (member.base.type for member in members)
    records = (owner.target if isinstance(owner, t.Pointer) else owner for owner in owners)
    return access.type.alignment is None or any(record.alignment is None for record in records)


def terms(index: tree.Expr, sign: str = "+") -> list[Term]:
    """Split a sum that cannot wrap into what may be added to a pointer one by one."""
    if isinstance(index, tree.Binary) and index.op in ("+", "-") and index.type == t.INT:
        right = "+" if index.op == sign else "-"
        return [*terms(index.left, sign), *terms(index.right, right)]
    return [(sign, index)]


def moved(pointer: tree.Expr, by: list[Term]) -> tree.Expr:
    for sign, term in by:
        pointer = expression(f"$p {sign} $term", p=pointer, term=term)
    return pointer


@dataclass
class LoopAlignment:
    """Finds tests, made once before a loop, under which its accesses are aligned in every round."""

    loop: tree.Loop
    effects: Effects
    tests: list[tree.Expr] = field(default_factory=list)

    def __post_init__(self) -> None:
        written = variables.assigned(self.loop) | variables.escaping(self.loop)
        self._changing = written | set(variables.declared(self.loop))
        self._definitions: dict[Symbol, tree.Expr] = {
            each.symbol: each.initializer
            for each in find(self.loop, tree.Declarator)
            if each.initializer and each.symbol not in written and each.symbol.type == t.INT
        }

    def prove(self, run: Run, vector: t.Vector) -> bool:
        """Add the tests for a run, if there are any: `b[k * n + x]` needs `b + x` and `n`."""
        if run.index is None or run.wraps or not self._is_fixed(run.base):
            return False
        fixed, tests = [], []
        for sign, term in self._expanded(terms(run.index)):
            if self._is_fixed(term):
                fixed.append((sign, term))
                continue
            is_product = isinstance(term, tree.Binary) and term.op == "*"
            sides = [term.left, term.right] if is_product and isinstance(term, tree.Binary) else []
            factor = next((side for side in sides if self._is_fixed(side)), None)
            known = integer_value(factor) if factor else None
            if factor is None or (known or 0) % vector.length:
                return False
            if known is None:
                tests.append(expression("$f % $n == 0", f=factor, n=vector.length))
        start = moved(run.base, fixed)
        self.tests += [expression("(size_t)$p % sizeof($V) == 0", p=start, V=vector), *tests]
        return True

    def _expanded(self, listed: list[Term], depth: int = _DEFINITIONS_FOLLOWED) -> list[Term]:
        found = []
        for sign, term in listed:
            value = self._definitions.get(term.symbol) if isinstance(term, tree.Name) else None
            is_usable = depth and value is not None and as_written(value) is value
            inner = value and is_usable and self._expanded(terms(value, sign), depth - 1)
            found += inner or [(sign, term)]
        return found

    def _is_fixed(self, expr: tree.Expr) -> bool:
        return self.effects.of(expr) == Effect.NONE and not variables.used(expr) & self._changing


def may_be_aligned(run: Run, count: int, counters: set[Symbol]) -> bool:
    """False for `a[i + 1]`, and `a[i + k]` in a loop over k, where a test would mostly fail."""
    listed = [as_written(term) for _, term in terms(run.index)] if run.index else []
    steps = any(isinstance(term, tree.Name) and term.symbol in counters for term in listed)
    return not steps and all((integer_value(term) or 0) % count == 0 for term in listed)
