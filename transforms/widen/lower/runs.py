"""Loads from a vector of subscripts, which look at those or at their mask first."""

from cltrans.toolkit import tree
from cltrans.toolkit import types as t

from .codegen import Codegen, Role
from .support import AccessForm, Accessor, Holes, any_in_template, holes_of, name_of, unmasked

_NEARLY_A_RUN = """$V $name($P p, $I i{mask}) {{
    if (!{any}({apart})) return {whole};
    return {each}; }}"""
# A test for each lane would cost a CPU more than its load.
_GATHER = """$V $name($P p, $I i, $M active) {{
    if ({any}(~active)) {{
        if (!{any}(active)) return 0;
        $I wanted = select(($I)({least}), i, {active});
        {folds}
        i = select(($I)({highest}), i, {active}); }}
    return ($V)({each}); }}"""


def run_loader(access: Accessor, index: t.Vector, codegen: Codegen) -> tree.Function:
    """For a subscript such as `clamp(x + 1, 0, last)`, whose lanes mostly lie side by side."""
    count, (holes, any_) = index.length, _holes(access, index, codegen)
    apart = f"i != i.s0 + ($I)({', '.join(map(str, range(count)))})"
    apart = apart if index.element.bits == 32 else f"convert_int{count}({apart})"
    if access.masked:
        holes["gather"] = masked_gatherer(access, index, codegen).symbol
    assert access.form is AccessForm.PACKED
    text = _NEARLY_A_RUN.format(
        mask=", $M active" * access.masked,
        any=any_,
        apart=f"({apart}) | ~active" if access.masked else apart,
        whole=unmasked(access, "", "p + i.s0", codegen, holes),
        each="$gather(p, i, active)" if access.masked else f"($V)({_each(count)})",
    )
    name = f"{name_of(access)}_at{'_if' * access.masked}"
    comment = "One wide access, unless an edge parts the lanes."
    return codegen.support_function(name, comment, text, access.role, **holes)


def masked_gatherer(access: Accessor, index: t.Vector, codegen: Codegen) -> tree.Function:
    """It touches only what some active lane asks for."""
    count, (holes, any_) = index.length, _holes(access, index, codegen)
    highest, folds = "wanted", ""
    for length in (each for each in (8, 4, 2) if each < count):
        holes[f"I{length}"] = t.Vector(index.element, length)
        folds += f"$I{length} of{length} = max({highest}.lo, {highest}.hi);"
        highest = f"of{length}"
    is_signed, is_long = index.element.kind == "signed", index.element.bits == 64
    text = _GATHER.format(
        any=any_,
        least=f"{'LONG' if is_long else 'INT'}_MIN" if is_signed else "0",
        active=f"convert_long{count}(active)" if is_long else "active",
        folds=folds,
        highest=f"max({highest}.s0, {highest}.s1)",
        each=_each(count),
    )
    comment = "An inactive lane loads the element of an active one."
    name = f"{name_of(access)}_each_if"
    return codegen.support_function(name, comment, text, Role.MASKED_GATHER, **holes)


def _holes(access: Accessor, index: t.Vector, codegen: Codegen) -> tuple[Holes, str]:
    """Also how to write `any`."""
    holes = holes_of(access) | {"I": index, "M": t.Vector(t.INT, index.length)}
    return holes, any_in_template(codegen, holes)


def _each(count: int) -> str:
    return ", ".join(f"p[i.s{n:x}]" for n in range(count))
