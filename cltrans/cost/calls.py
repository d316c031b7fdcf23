"""Which built-ins are more than an instruction or two."""

from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import Kind, kind_of

_CHEAP = frozenset(
    """fabs fmin fmax min max clamp mad fma bitselect copysign floor ceil trunc rint step mix sign
    degrees radians fdim maxmag minmag nan""".split()
)
_ROOTS = frozenset("sqrt rsqrt recip divide smoothstep round".split())
_PLAIN = frozenset(
    "abs mad24 mul24 add_sat sub_sat hadd rhadd rotate select sqrt rsqrt recip divide".split()
)
_GEOMETRIC = frozenset("dot cross length distance normalize".split())


def _plain_name(node: tree.Node, kind: Kind) -> str:
    if not isinstance(node, tree.Call) or kind_of(node) is not kind:
        return ""
    return node.name.removeprefix("native_").removeprefix("half_")


def is_root(node: tree.Node) -> bool:
    """Whether it costs about as much as a division."""
    return _plain_name(node, Kind.ELEMENTWISE) in _ROOTS


def is_library_call(node: tree.Node) -> bool:
    """Whether it is a function such as `exp`, of dozens of instructions."""
    name = _plain_name(node, Kind.ELEMENTWISE)
    takes_floats = name and t.is_float(t.element_of(node.arguments[0].type))  # type: ignore[attr-defined]
    return bool(takes_floats) and name not in _CHEAP and name not in _ROOTS


def is_geometric(node: tree.Node) -> bool:
    return _plain_name(node, Kind.PURE).removeprefix("fast_") in _GEOMETRIC


def is_plain_instruction(call: tree.Call) -> bool:
    """Whether a CPU's driver writes the built-in out with no branch and no call."""
    if call.name.startswith("convert_"):
        return "_rt" not in call.name
    name = call.name.removeprefix("native_").removeprefix("half_")
    return name in _CHEAP | _PLAIN or name.startswith("as_") or kind_of(call) is Kind.WORK_ITEM
