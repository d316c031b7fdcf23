"""Loads that look at their subscripts first, and are one wide access if those form a run."""

from cltrans.toolkit import tree
from cltrans.toolkit import types as t

from .codegen import Codegen
from .support import AccessForm, Accessor, any_lane, holes_of, name_of, unmasked

_NEARLY_A_RUN = """$V $name($P p, $I i{mask}) {{
    if (!{any}({apart})) return {whole};
    return ($V)({each}); }}"""


def run_loader(access: Accessor, index: t.Vector, codegen: Codegen) -> tree.Function:
    """For a subscript such as `clamp(x + 1, 0, last)`, whose lanes mostly lie side by side."""
    count, holes = access.vector.length, holes_of(access)
    holes |= {"I": index, "M": t.Vector(t.INT, count)}
    apart = f"i != i.s0 + ($I)({', '.join(map(str, range(count)))})"
    apart = apart if index.element.bits == 32 else f"convert_int{count}({apart})"
    if any_ := any_lane(codegen):
        holes["any"] = any_.symbol
    elements = (
        f"active.s{n:x} ? p[i.s{n:x}] : 0" if access.masked else f"p[i.s{n:x}]"
        for n in range(count)
    )
    assert access.form is AccessForm.PACKED
    text = _NEARLY_A_RUN.format(
        mask=", $M active" * access.masked,
        any="$any" if any_ else "any",
        apart=f"({apart}) | ~active" if access.masked else apart,
        whole=unmasked(access, "", "p + i.s0", codegen, holes),
        each=", ".join(elements),
    )
    name = f"{name_of(access)}_at{'_if' * access.masked}"
    comment = "One wide access, unless an edge parts the lanes."
    return codegen.support_function(name, comment, text, **holes)
