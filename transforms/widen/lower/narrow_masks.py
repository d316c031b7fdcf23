"""Masked accesses to elements of one or two bytes, which few processors can make.

A branch for each lane would often be guessed wrong. So an inactive lane repeats the access of the
last active one.
"""

_INDICES = """if (!{any}(active)) return {nothing};
    $M wanted = ($M)({lanes}) & active;
    int8 of8 = {folded};
    int4 of4 = max(of8.lo, of8.hi);
    int2 of2 = max(of4.lo, of4.hi);
    $M i = wanted | (max(of2.s0, of2.s1) & ~active);"""
_LOAD = """$V $name($P p, $M active) {{
    if ({all}) return {whole};
    {indices}
    return ($V)({each}); }}"""
_STORE = """void $name($V value, $P p, $M active) {{
    if ({all}) {{ {whole}; return; }}
    {indices}
    {each} }}"""


def without_branches(count: int, stores: bool, all_active: str, whole: str, any_: str) -> str:
    """The template of such a function, for 8 or 16 lanes. `whole` accesses them all."""
    lanes = range(count)
    indices = _INDICES.format(
        any=any_,
        nothing="" if stores else "0",
        lanes=", ".join(map(str, lanes)),
        folded="max(wanted.lo, wanted.hi)" if count == 16 else "wanted",
    )
    if stores:
        each = " ".join(f"p[i.s{n:x}] = (($T *)&value)[i.s{n:x}];" for n in lanes)
    else:
        each = ", ".join(f"p[i.s{n:x}]" for n in lanes)
    template = _STORE if stores else _LOAD
    return template.format(all=all_active, whole=whole, indices=indices, each=each)
