"""`Fault.BARRIERS`: a launch runs the user's own kernel, or one with no barrier."""

from cltrans.analysis import Analyses
from cltrans.rewrite.phases import without_barriers
from cltrans.syntax import tree
from cltrans.syntax.builtins import Kind, builtin
from cltrans.syntax.visit import walk
from cltrans.target.properties import CPU_GROUP_STACK_BYTES
from cltrans.workarounds.workaround import Cured, Setting

_MOST_CPU_STACK_BYTES = 3 << 20  # a thread has 8 MiB, and unoptimised, PoCL takes this twice
_GPU_STACK_BYTES = 96 << 10  # a GPU's compiler may reject a kernel that takes much more
_NOTE = "one work-item does each group, phase by phase, as the driver may get barriers wrong"


def has_barriers(functions: list[tree.Function], _: Analyses) -> bool:
    """Or anything else that a group does together, or code that cltrans cannot read."""
    for node in (node for function in functions for node in walk(function)):
        called = builtin(node.name) if isinstance(node, tree.Call) and not node.callee else None
        if isinstance(node, tree.Opaque) or (called and called.kind is Kind.COLLECTIVE):
            return True
    return False


def phased(entry: tree.Function, setting: Setting) -> Cured:
    room = CPU_GROUP_STACK_BYTES if setting.has_original else _MOST_CPU_STACK_BYTES
    room = _GPU_STACK_BYTES if setting.is_for_any_device else room
    functions, stage = without_barriers(
        entry, setting.analyses, setting.names, room, setting.has_original
    )
    return Cured(functions, stage, _NOTE)
