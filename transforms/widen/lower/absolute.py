"""`abs` and `abs_diff` of vectors, which PoCL's own versions work out lane by lane."""

from cltrans import toolkit as tk
from cltrans.toolkit import tree
from cltrans.toolkit import types as t

from .codegen import Codegen

# In unsigned arithmetic, so that the least integer does not overflow.
_TEMPLATES = {
    "abs": "$U $name($V a) {{ return select({u}(a), -{u}(a), a < ($V)0); }}",
    "abs_diff": "$U $name($V a, $V b) {{ return {u}(max(a, b)) - {u}(min(a, b)); }}",
}


def written_out(call: tree.Call, codegen: Codegen) -> tree.Expr | None:
    """None for any other call."""
    if call.name not in _TEMPLATES or not codegen.target.has_vector_registers:
        return None
    given, result = call.arguments[0].type.plain, call.type.plain
    assert isinstance(given, t.Vector) and isinstance(result, t.Vector)
    if given.element.kind != "signed":
        return None
    function = codegen.support_function(
        f"{call.name}_{given.name}",
        f"{call.name}(), on all lanes at once.",
        _TEMPLATES[call.name].format(u=f"as_{result.name}"),
        V=given,
        U=result,
    )
    return tk.call(function, *call.arguments)
