"""The small functions that widened code calls: wide accesses and tests of a mask."""

from dataclasses import dataclass, replace
from enum import Enum, auto

from cltrans import toolkit as tk
from cltrans.toolkit import tree
from cltrans.toolkit import types as t

from .codegen import ROLLED, Codegen, Role
from .narrow_masks import without_branches


class AccessForm(Enum):
    """How a vector is read or written."""

    VLOAD = auto()  # or `vstore`
    ALIGNED = auto()  # a GPU splits those into elements, but an aligned pointer is one instruction
    PACKED = auto()  # so does PoCL for narrow, long or overlapping ones, but not a packed struct


@dataclass(frozen=True)
class Accessor:
    """What a support function that loads or stores one vector is made for."""

    vector: t.Vector
    space: str | None
    stores: bool
    form: AccessForm
    masked: bool = False
    index: t.Type | None = None  # of a masked access whose index may wrap

    @property
    def role(self) -> Role:
        return Role.MASKED if self.masked else Role.PLAIN


_PACKED = "typedef struct __attribute__((packed)) {{ $V value; }} Unaligned;"
_WHOLE = {
    (AccessForm.ALIGNED, False): """$V $name($P p) {{
        if ((size_t)p % sizeof($V) == 0) return *($A)p;
        return vload{n}(0, p); }}""",
    (AccessForm.ALIGNED, True): """void $name($V value, $P p) {{
        if ((size_t)p % sizeof($V) == 0) *($A)p = value;
        else vstore{n}(value, 0, p); }}""",
    (AccessForm.PACKED, False): f"""$V $name($P p) {{{{
        {_PACKED} return ((const {{space}} Unaligned *)p)->value; }}}}""",
    (AccessForm.PACKED, True): f"""void $name($V value, $P p) {{{{
        {_PACKED} (({{space}} Unaligned *)p)->value = value; }}}}""",
}
# An inactive lane must not touch memory, not even to write back what it found.
_MASKED_LOAD = """$V $name($P p, {index}$M active) {{
    if ({all}) return {whole};
    return ($V)({each}); }}"""
_MASKED_STORE = """void $name($V value, $P p, {index}$M active) {{
    if ({all}) {{ {whole}; return; }}
    {each} }}"""
# A CPU's compiler makes one masked instruction of such a loop, unless it unrolls it first.
_LOOPED_LOAD = """$V $name($P p, $M active) {{
    if ({all}) return {whole};
    $V value;
    for (int i = 0; i < {n}; i++)
        (($T *)&value)[i] = ((int *)&active)[i] ? p[i] : 0;
    return value; }}"""
_LOOPED_STORE = """void $name($V value, $P p, $M active) {{
    if ({all}) {{ {whole}; return; }}
    for (int i = 0; i < {n}; i++)
        if (((int *)&active)[i]) p[i] = (($T *)&value)[i]; }}"""
_FEWEST_LOOPED_LANES = 8
_ONLY_ACTIVE = "Touches the active lanes' elements and no others."
_COMMENTS = {
    AccessForm.ALIGNED: "One wide access where the address allows it.",
    AccessForm.PACKED: "One wide access, at any address.",
}
Holes = dict[str, t.Type | tk.symbols.Symbol]


def accessor(access: Accessor, codegen: Codegen) -> tree.Function:
    holes = holes_of(access)
    if access.masked:
        text = _masked(access, codegen, holes)
        comment = _ONLY_ACTIVE
    else:
        space = f"__{access.space}" if access.space else ""
        text = _WHOLE[access.form, access.stores].format(n=access.vector.length, space=space)
        comment = _COMMENTS[access.form]
    name = name_of(access) + "_if" * access.masked
    return codegen.support_function(
        name, comment, text, access.role, _hint(access, codegen), **holes
    )


def _hint(access: Accessor, codegen: Codegen) -> str:
    """For the loop of a masked access."""
    if not access.stores and tk.Fault.MASKED_LOADS in codegen.target.faults:
        return ROLLED
    return tk.vector_hint(access.vector.length, "unroll(disable)")


def strided_loader(access: Accessor, stride: int, codegen: Codegen) -> tree.Function:
    """It reads nothing before the lowest element that is wanted, nor after the highest."""
    count = access.vector.length
    if access.masked:
        whole = strided_loader(replace(access, masked=False), stride, codegen)
        each = ", ".join(f"active.s{n:x} ? p[{n * stride}] : 0" for n in range(count))
        holes: Holes = {**holes_of(access), "M": t.Vector(t.INT, count), "whole": whole.symbol}
        text = _MASKED_LOAD.format(
            index="", all=_all_active(codegen, holes), whole="$whole(p)", each=each
        )
        return codegen.support_function(
            f"{whole.name}_if", _ONLY_ACTIVE, text, access.role, **holes
        )
    wanted = [lane * stride for lane in range(count)]
    last = max(wanted) - count + 1
    starts = sorted({min(start, last) for start in range(min(wanted), max(wanted) + 1, count)})
    holders = [max(start for start in starts if start <= at) for at in wanted]
    names = dict(zip(sorted(set(holders)), "abcd", strict=False))
    holes = holes_of(access)
    loads = " ".join(
        f"$V {name} = {unmasked(access, '', _at(start), codegen, holes)};"
        for start, name in names.items()
    )
    picks = (f"{names[start]}.s{at - start:x}" for start, at in zip(holders, wanted, strict=True))
    return codegen.support_function(
        name_of(access) + ("_reversed" if stride < 0 else f"_every_{stride}"),
        f"The lanes' elements lie {stride} apart.",
        f"$V $name($P p) {{ {loads} return ($V)({', '.join(picks)}); }}",
        _shuffling(access, stride),
        **holes,
    )


def interleaved_storer(access: Accessor, stride: int, codegen: Codegen) -> tree.Function:
    count, holes, names = access.vector.length, holes_of(access), "abcd"[:stride]
    holes["M"] = t.Vector(t.signed(access.vector.element.bits), count)
    stores = ""
    for start in range(0, count * stride, count):
        places = range(start, start + count)
        lanes = "".join(f"{at // stride:x}" for at in places)
        value = f"a.s{lanes}"
        # Of a literal with more than two sources, LLVM inserts the elements one by one.
        for n, name in enumerate(names[1:], 1):
            mask = ", ".join("-1" if at % stride == n else "0" for at in places)
            value = f"select({value}, {name}.s{lanes}, ($M)({mask}))"
        stores += unmasked(access, value, _at(start), codegen, holes) + ";"
    return codegen.support_function(
        f"{name_of(access)}_interleave_{stride}",
        f"Each lane's {stride} values, one after another.",
        f"void $name({''.join(f'$V {name}, ' for name in names)}$P p) {{ {stores} }}",
        _shuffling(access, stride),
        **holes,
    )


def _shuffling(access: Accessor, stride: int) -> Role:
    size = access.vector.element.size
    return Role.SHUFFLING if size >= 4 and stride * size > 8 else Role.PLAIN


def any_lane(codegen: Codegen) -> tree.Function | None:
    """A replacement for `any`, which PoCL compiles to a chain of branches. None if that is fine.

    On x86 a `char8` is returned as a `double`, and fast math takes that to be finite.
    Bytes of -1 would make a NaN, which then compares equal to zero.
    """
    if tk.Fault.ANY_BESIDE_ALL in codegen.target.faults:
        return _any_by_sum(codegen)
    if not codegen.target.has_vector_registers or codegen.lanes < 8:
        return None
    folded = "(mask.lo | mask.hi)" if codegen.lanes == 16 else "mask"
    return codegen.support_function(
        f"any_of_{codegen.lanes}",
        "any(), for lanes of 0 or -1.",
        f"bool $name($M mask) {{ return as_long(convert_char8({folded} & 1)) != 0; }}",
        M=t.Vector(t.INT, codegen.lanes),
    )


def _any_by_sum(codegen: Codegen) -> tree.Function:
    total = " + ".join(f"mask.s{n:x}" for n in range(codegen.lanes))
    return codegen.support_function(
        f"any_of_{codegen.lanes}",
        "any(), for lanes of 0 or less. Some drivers mix up the built-in with all().",
        f"bool $name($M mask) {{ return {total} != 0; }}",
        M=t.Vector(t.INT, codegen.lanes),
    )


def any_in_template(codegen: Codegen, holes: Holes) -> str:
    """How a template writes `any`, after adding the hole that it needs."""
    if any_ := any_lane(codegen):
        holes["any"] = any_.symbol
    return "$any" if any_ else "any"


def _all_active(codegen: Codegen, holes: Holes) -> str:
    return "all(active)" if any_in_template(codegen, holes) == "any" else "!$any(~active)"


def _masked(access: Accessor, codegen: Codegen, holes: Holes) -> str:
    """The template, after adding the holes that it needs."""
    count = access.vector.length
    holes |= {"M": t.Vector(t.INT, count), "I": access.index or t.INT, "T": access.vector.element}
    whole = unmasked(access, "value", "p + i" if access.index else "p", codegen, holes)
    test = _all_active(codegen, holes)
    if codegen.target.has_vector_registers and not access.index and count >= _FEWEST_LOOPED_LANES:
        if access.vector.element.size < 4:
            any_ = any_in_template(codegen, holes)
            return without_branches(count, access.stores, test, whole, any_)
        template = _LOOPED_STORE if access.stores else _LOOPED_LOAD
        return template.format(all=test, whole=whole, n=count)
    if codegen.target.has_vector_registers and isinstance(access.index, t.Scalar):
        holes["whole"] = accessor(replace(access, index=None), codegen).symbol
        test = f"i <= ($I){access.index.limits[1] - count}{'u' * (access.index.kind == 'unsigned')}"
        whole = f"$whole({'value, ' * access.stores}p + i, active)"
    elements = [f"p[($I)(i + {n}u)]" if access.index else f"p[{n}]" for n in range(count)]
    if access.stores:
        each = " ".join(f"if (active.s{n:x}) {e} = value.s{n:x};" for n, e in enumerate(elements))
    else:
        each = ", ".join(f"active.s{n:x} ? {e} : 0" for n, e in enumerate(elements))
    template = _MASKED_STORE if access.stores else _MASKED_LOAD
    return template.format(index="$I i, " if access.index else "", all=test, whole=whole, each=each)


def unmasked(access: Accessor, value: str, at: str, codegen: Codegen, holes: Holes) -> str:
    """The call that accesses every lane. `value` is what a store writes."""
    count, value = access.vector.length, f"{value}, " * access.stores
    if access.form is AccessForm.VLOAD:
        return f"{'vstore' if access.stores else 'vload'}{count}({value}0, {at})"
    holes["whole"] = accessor(replace(access, masked=False, index=None), codegen).symbol
    return f"$whole({value}{at})"


def holes_of(access: Accessor) -> Holes:
    is_const = not access.stores and access.space != "constant"
    own = t.Qualifiers(access.space, const=is_const)
    pointers = (t.Pointer(each.qualified(own)) for each in (access.vector.element, access.vector))
    return {"V": access.vector, **dict(zip("PA", pointers, strict=True))}


def name_of(access: Accessor) -> str:
    space = f"{access.space or 'private'}_" * (access.space != "global")
    return f"{'store' if access.stores else 'load'}_{space}{access.vector.name}"


def _at(offset: int) -> str:
    return f"p {'-' if offset < 0 else '+'} {abs(offset)}" if offset else "p"
