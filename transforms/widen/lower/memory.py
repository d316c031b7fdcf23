"""Loads and stores of neighbouring elements, as one wide access."""

from dataclasses import dataclass, replace

from cltrans.analysis import shapes
from cltrans.analysis.variables import container
from cltrans.frontend.templates import expression, function, statement
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.visit import as_written, find

from .lanes import Lanes, Mask, call, has_vector, shifted
from .workshop import Work

# A GPU splits `vload` into elements, but an aligned pointer gives one instruction.
_LOAD_ALIGNED = """$V $name($P p) {{
    if ((size_t)p % sizeof($V) == 0)
        return *($A)p;
    return vload{n}(0, p);
}}"""
_STORE_ALIGNED = """void $name($V value, $P p) {{
    if ((size_t)p % sizeof($V) == 0)
        *($A)p = value;
    else
        vstore{n}(value, 0, p);
}}"""
# An inactive lane must not touch memory, not even to write back what it found.
_LOAD_MASKED = """$V $name($P p, {index}$M active) {{
    if (all(active))
        return {whole};
    return ($V)({each});
}}"""
_STORE_MASKED = """void $name($V value, $P p, {index}$M active) {{
    if (all(active)) {{
        {whole};
        return;
    }}
    {each}
}}"""


@dataclass(frozen=True)
class Run:
    """The lanes' elements lie side by side, the first at `base + index`."""

    base: tree.Expr
    index: tree.Expr | None
    wraps: bool  # unless the 32-bit index wraps, which an inactive first lane may have done
    element: t.Scalar


class Memory:
    def __init__(self, lanes: Lanes) -> None:
        self._lanes = lanes
        self.counters: set[object] = set()  # of the loops being lowered, where they step by one

    def run_of(self, access: tree.Expr) -> Run | None:
        element, of = access.type, self._lanes.shapes.of
        if not has_vector(element) or element == t.BOOL or _may_be_packed(access):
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

    def load(self, run: Run, part: int, mask: Mask | None) -> tree.Expr:
        return self._access(run, part, mask, None)

    def store(self, run: Run, part: int, mask: Mask | None, value: tree.Expr) -> tree.Stmt:
        return statement("$call;", call=self._access(run, part, mask, value))

    def _access(self, run: Run, part: int, mask: Mask | None, value: tree.Expr | None) -> tree.Expr:
        lanes = self._lanes
        lanes.note(Work.WIDE_ACCESS)
        lanes.tally.access_bytes.add(run.element.size)
        lanes.tally.wrapping_bytes |= {run.element.size} if run.wraps else set()
        aligned = lanes.shop.target.is_gpu and self._may_be_aligned(run)
        first = expression("$p + $i", p=run.base, i=run.index) if run.index else run.base
        arguments = [value] if value else []
        if not mask and not aligned:
            name = f"vstore{lanes.count}" if value else f"vload{lanes.count}"
            return call(name, *arguments, expression(str(part)), first)
        index = None
        if mask and run.wraps and run.index:
            index = run.index.type.plain
            arguments += [run.base, lanes.view(run.index, part, 0)]
        else:
            arguments.append(shifted(first, part * lanes.count))
        arguments += [expression("$m", m=mask[part])] if mask else []
        assert isinstance(run.base.type, t.Pointer)
        space = run.base.type.target.qualifiers.space
        accessor = self._accessor(run.element, space, bool(value), aligned, bool(mask), index)
        return call(accessor, *arguments)

    def _may_be_aligned(self, run: Run) -> bool:
        """False for `a[i + 1]` and `a[i + k]` in a loop over k, where a test would mostly fail."""
        pending, constant = [run.index] if run.index else [], 0
        while pending:
            term = as_written(pending.pop())
            if isinstance(term, tree.Name) and term.symbol in self.counters:
                return False
            if isinstance(term, tree.Binary) and term.op in ("+", "-"):
                pending += [term.left, term.right]
            else:
                constant += integer_value(term) or 0
        return constant % self._lanes.count == 0

    def _accessor(
        self,
        element: t.Scalar,
        space: str | None,
        stores: bool,
        aligned: bool,
        masked: bool = False,
        index: t.Type | None = None,
    ) -> tree.Function:
        shop, vector = self._lanes.shop, self._lanes.vector_type(element)
        key = (vector, space, stores, aligned, masked, index)
        if key in shop.accessors:
            return shop.accessors[key]
        qualifiers = t.Qualifiers(space, const=not stores and space != "constant")
        words = ["store" if stores else "load", *[space or "private"] * (space != "global")]
        holes: dict[str, object] = {
            "V": vector,
            "M": self._lanes.vector_type(t.INT),
            "P": t.Pointer(vector.element.qualified(qualifiers)),
            "A": t.Pointer(vector.qualified(qualifiers)),
            "I": index or t.INT,
        }
        if masked:
            if aligned:
                holes["whole"] = self._accessor(element, space, stores, aligned).symbol
            text = _masked_template(vector.length, stores, aligned, index)
            comment = "Touches the active lanes' elements and no others."
        else:
            text = (_STORE_ALIGNED if stores else _LOAD_ALIGNED).format(n=vector.length)
            comment = "One wide access where the address allows it."
        holes["name"] = shop.names.fresh("_".join([*words, vector.name, *["if"] * masked]))
        shop.accessors[key] = replace(function(text, **holes), comment=comment)  # type: ignore[arg-type]
        return shop.accessors[key]


def _masked_template(count: int, stores: bool, aligned: bool, index: t.Type | None) -> str:
    at = "p + i" if index else "p"
    if aligned:
        whole = f"$whole(value, {at})" if stores else f"$whole({at})"
    else:
        whole = f"vstore{count}(value, 0, {at})" if stores else f"vload{count}(0, {at})"
    elements = [f"p[($I)(i + {n}u)]" if index else f"p[{n}]" for n in range(count)]
    if stores:
        each = " ".join(f"if (active.s{n:x}) {e} = value.s{n:x};" for n, e in enumerate(elements))
    else:
        each = ", ".join(f"active.s{n:x} ? {e} : 0" for n, e in enumerate(elements))
    template = _STORE_MASKED if stores else _LOAD_MASKED
    return template.format(index="$I i, " if index else "", whole=whole, each=each)


def _may_be_packed(access: tree.Expr) -> bool:
    """Whether an attribute may have taken the element off the alignment that `vload` needs."""
    members = [*find(access, tree.Member)] if container(access) else []
    records = [m.base.type.target if isinstance(m.base.type, t.Pointer) else m.base.type
               for m in members]  # fmt: skip
    return access.type.alignment is None or any(record.alignment is None for record in records)
