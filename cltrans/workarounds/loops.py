"""`Fault.UNIFORM_LOOPS`: the entry opens with a test that no work-item fails.

The driver cannot tell that, so it no longer knows that a whole group runs any loop alike.
"""

from dataclasses import replace

from cltrans.analysis import Analyses, variables
from cltrans.analysis.jumps import body_of
from cltrans.rewrite.entry import with_prologue
from cltrans.rewrite.templates import statement
from cltrans.syntax import tree
from cltrans.syntax.check import checked
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import find, walk
from cltrans.workarounds.barriers import has_barriers
from cltrans.workarounds.workaround import Cured, Setting

_TEST = "if (get_local_id(0) >= get_local_size(0)) return;"
_COMMENT = "Never true. Without it, some drivers get the loops below wrong."
_OWN_IDS = ("get_global_id", "get_local_id")


def has_uniform_loop(functions: list[tree.Function], analyses: Analyses) -> bool:
    """Or may have: a loop that no test of the work-item's own id stands before."""
    *helpers, entry = functions
    looping: set[str] = set()

    def loops(code: tree.Node) -> bool:
        return any(
            isinstance(x, tree.Loop | tree.Goto) or (isinstance(x, tree.Call) and x.name in looping)
            for x in walk(code)
        )

    for helper in helpers:  # callees come first
        looping |= {helper.name} if loops(helper) else set()
    own = _holding_an_id(entry)
    for each in body_of(entry.body):
        test = each.condition if isinstance(each, tree.If | tree.Loop) else None
        if test and _depends_on_an_id(test, own) and not loops(test):
            if isinstance(each, tree.If) and _returns(each.then):
                return False
        elif loops(each):
            return not has_barriers(functions, analyses)  # which must not follow such a test
    return False


def behind_a_test(entry: tree.Function, _: Setting) -> Cured:
    return Cured([checked(with_prologue(entry, [replace(statement(_TEST), comment=_COMMENT)]))])


def _holding_an_id(entry: tree.Function) -> set[Variable]:
    """The variables that get one when they are declared, and nothing else later."""
    changed = variables.assigned(entry) | variables.escaping(entry)
    own: set[Variable] = set()
    for each in find(entry, tree.Declarator):
        symbol, value = each.symbol, each.initializer
        if isinstance(symbol, Variable) and symbol not in changed and value:
            own |= {symbol} if _depends_on_an_id(value, own) else set()
    return own


def _depends_on_an_id(value: tree.Expr, own: set[Variable]) -> bool:
    asks = any(call.name in _OWN_IDS for call in find(value, tree.Call))
    return asks or not own.isdisjoint(variables.used(value))


def _returns(branch: tree.Stmt) -> bool:
    return any(isinstance(each, tree.Return) for each in body_of(branch))
