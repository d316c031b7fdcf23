"""Loads from a vector of subscripts, which look at those or at their mask first."""

from cltrans.toolkit import tree
from cltrans.toolkit import types as t

from .codegen import Codegen
from .support import AccessForm, Accessor, all_active, any_lane, holes_of, name_of, unmasked

_NEARLY_A_RUN = """$V $name($P p, $I i{mask}) {{
    if (!{any}({apart})) return {whole};
    return ($V)({each}); }}"""
_GATHER = """$V $name($P p, $I i, $M active) {{
    if ({all}) return ($V)({whole});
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


def masked_gatherer(access: Accessor, index: t.Vector, codegen: Codegen) -> tree.Function:
    """Most masks are full, and a test for each lane costs a CPU more than its load."""
    holes = holes_of(access) | {"I": index, "M": t.Vector(t.INT, index.length)}
    lanes = [f"s{n:x}" for n in range(index.length)]
    text = _GATHER.format(
        all=all_active(codegen, holes),
        whole=", ".join(f"p[i.{each}]" for each in lanes),
        each=", ".join(f"active.{each} ? p[i.{each}] : 0" for each in lanes),
    )
    comment = "Each active lane loads its own element."
    return codegen.support_function(f"{name_of(access)}_each_if", comment, text, **holes)
