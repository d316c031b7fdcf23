"""The small functions that widened code calls: wide accesses and tests of a mask."""

import re
from dataclasses import dataclass, replace
from enum import Enum, auto

from cltrans.rewrite.templates import Hole, function
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.names import Names
from cltrans.syntax.visit import rewrite

from .workshop import Workshop


class Manner(Enum):
    BUILTIN = auto()  # vload and vstore
    TESTED = auto()  # a GPU splits those into elements, but an aligned pointer is one instruction
    PACKED = auto()  # so does PoCL for narrow stores and overlapping loads, but not a packed struct


@dataclass(frozen=True)
class Access:
    vector: t.Vector
    space: str | None
    stores: bool
    manner: Manner
    masked: bool = False
    index: t.Type | None = None  # of a masked access whose index may wrap


_PACKED = "typedef struct __attribute__((packed)) {{ $V value; }} Unaligned;"
_WHOLE = {
    (Manner.TESTED, False): """$V $name($P p) {{
        if ((size_t)p % sizeof($V) == 0) return *($A)p;
        return vload{n}(0, p); }}""",
    (Manner.TESTED, True): """void $name($V value, $P p) {{
        if ((size_t)p % sizeof($V) == 0) *($A)p = value;
        else vstore{n}(value, 0, p); }}""",
    (Manner.PACKED, False): f"""$V $name($P p) {{{{
        {_PACKED} return ((const {{space}} Unaligned *)p)->value; }}}}""",
    (Manner.PACKED, True): f"""void $name($V value, $P p) {{{{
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
    $V value = 0;
    for (int i = 0; i < {n}; i++)
        if (((int *)&active)[i]) (($T *)&value)[i] = p[i];
    return value; }}"""
_LOOPED_STORE = """void $name($V value, $P p, $M active) {{
    if ({all}) {{ {whole}; return; }}
    for (int i = 0; i < {n}; i++)
        if (((int *)&active)[i]) p[i] = (($T *)&value)[i]; }}"""
_FEWEST_LOOPED_LANES = 8
_OWN_WORDS = ("p", "i", "value", "active", "mask", "Unaligned", "divisor", "held", "result")
_COMMENTS = {
    Manner.TESTED: "One wide access where the address allows it.",
    Manner.PACKED: "One wide access, at any address.",
}


def accessor(access: Access, shop: Workshop) -> tree.Function:
    if access not in shop.support:
        vector, space = access.vector, access.space
        qualifiers = t.Qualifiers(space, const=not access.stores and space != "constant")
        holes: dict[str, Hole] = {
            "V": vector,
            "P": t.Pointer(vector.element.qualified(qualifiers)),
            "A": t.Pointer(vector.qualified(qualifiers)),
        }
        if access.masked:
            text = _masked(access, shop, holes)
            comment = "Touches the active lanes' elements and no others."
        else:
            template = _WHOLE[access.manner, access.stores]
            text = template.format(n=vector.length, space=f"__{space}" if space else "")
            comment = _COMMENTS[access.manner]
        words = ["store" if access.stores else "load", *[space or "private"] * (space != "global")]
        name = shop.names.fresh("_".join([*words, vector.name, *["if"] * access.masked]))
        shop.add_support(access, support_function(text, name, comment, shop, holes))
    return shop.support[access]


def _masked(access: Access, shop: Workshop, holes: dict[str, Hole]) -> str:
    """The template, after adding the holes that it needs."""
    count, at = access.vector.length, "p + i" if access.index else "p"
    holes |= {"M": t.Vector(t.INT, count), "I": access.index or t.INT}
    if access.manner is Manner.BUILTIN:
        whole = f"vstore{count}(value, 0, {at})" if access.stores else f"vload{count}(0, {at})"
    else:
        holes["whole"] = accessor(replace(access, masked=False, index=None), shop).symbol
        whole = f"$whole(value, {at})" if access.stores else f"$whole({at})"
    test = "all(active)"
    if any_ := any_lane(shop):
        holes["any"], test = any_.symbol, "!$any(~active)"
    elements = [f"p[($I)(i + {n}u)]" if access.index else f"p[{n}]" for n in range(count)]
    if not shop.target.is_gpu and not access.index and count >= _FEWEST_LOOPED_LANES:
        holes["T"] = access.vector.element
        return (_LOOPED_STORE if access.stores else _LOOPED_LOAD).format(
            all=test, whole=whole, n=count
        )
    if access.stores:
        each = " ".join(f"if (active.s{n:x}) {e} = value.s{n:x};" for n, e in enumerate(elements))
    else:
        each = ", ".join(f"active.s{n:x} ? {e} : 0" for n, e in enumerate(elements))
    template = _MASKED_STORE if access.stores else _MASKED_LOAD
    return template.format(index="$I i, " if access.index else "", all=test, whole=whole, each=each)


def spaced_loader(vector: t.Vector, space: str, stride: int, shop: Workshop) -> tree.Function:
    """It reads nothing before the lowest element that is wanted, nor after the highest."""
    if (key := (vector, space, stride)) not in shop.support:
        count = vector.length
        wanted = [lane * stride for lane in range(count)]
        last = max(wanted) - count + 1
        starts = sorted({min(start, last) for start in range(min(wanted), max(wanted) + 1, count)})
        loads = [
            f"$V value{n} = vload{count}(0, p {'-' if s < 0 else '+'} {abs(s)});"
            for n, s in enumerate(starts)
        ]
        holders = [max(n for n, start in enumerate(starts) if start <= at) for at in wanted]
        picks = ", ".join(
            f"value{n}.s{at - starts[n]:x}" for n, at in zip(holders, wanted, strict=True)
        )
        text = f"$V $name($P p) {{ {' '.join(loads).replace(' + 0)', ')')} return ($V)({picks}); }}"
        qualifiers = t.Qualifiers(space, const=space != "constant")
        holes: dict[str, Hole] = {"V": vector, "P": t.Pointer(vector.element.qualified(qualifiers))}
        manner = "reversed" if stride < 0 else f"every_{stride}"
        name = shop.names.fresh(
            "_".join(["load", *[space] * (space != "global"), vector.name, manner])
        )
        comment = f"The lanes' elements lie {stride} apart."
        shop.add_support(key, support_function(text, name, comment, shop, holes))
    return shop.support[key]


def any_lane(shop: Workshop) -> tree.Function | None:
    """A stand-in for `any`, which PoCL compiles to a chain of branches. None where that is fine."""
    if shop.target.is_gpu or shop.lanes < 8:
        return None
    key = ("any", shop.lanes)
    if key not in shop.support:
        folded = "mask.lo | mask.hi" if shop.lanes == 16 else "mask"
        text = f"bool $name($M mask) {{ return as_long(convert_char8({folded})) != 0; }}"
        name, comment = shop.names.fresh(f"any_of_{shop.lanes}"), "any(), for lanes of 0 or -1."
        holes: dict[str, Hole] = {"M": t.Vector(t.INT, shop.lanes)}
        shop.add_support(key, support_function(text, name, comment, shop, holes))
    return shop.support[key]


def support_function(
    text: str, name: str, comment: str, shop: Workshop, holes: dict[str, Hole]
) -> tree.Function:
    """The function sees nothing of the user's, so its own words need only avoid macros."""
    names = Names(shop.macros)
    words = {word: names.fresh(word) for word in _OWN_WORDS}
    text = re.sub(r"(?<![$\w])\w+", lambda found: words.get(found[0], found[0]), text)
    made = rewrite(function(text, name=name, **holes), _kept_rolled)
    return replace(made, comment=comment)


def _kept_rolled(node: tree.Node) -> tree.Node:
    return replace(node, hints=("#pragma unroll 1",)) if isinstance(node, tree.For) else node
