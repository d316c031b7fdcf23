"""`Fault.SPREAD_TESTS`: the outcome of a test goes through memory on its way into a vector.

    (v ^ is_odd) & 1    ->    (v ^ (volatile int){is_odd}) & 1

The optimiser may do several scalar tests as one on vectors, which leaves each outcome as a bit of
a mask register. Where no other bit matters, it then tries to spread that one straight from there.
"""

from collections import defaultdict
from collections.abc import Iterator

from cltrans.analysis import Analyses
from cltrans.analysis.variables import root_variable, written_object
from cltrans.rewrite.templates import expression
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import PREDICATES
from cltrans.syntax.check.operators import COMPARISONS, LOGICAL
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.visit import as_written, children, map_children, replaced, walk
from cltrans.workarounds.flows import traced
from cltrans.workarounds.workaround import Cured, Setting, throughout

_KEEP_LOW_BITS = ("+", "-", "*", "&", "|", "^", "~", "<<")


def spreads_a_test(functions: list[tree.Function], _: Analyses) -> bool:
    return bool(_spread_tests(functions))


def through_memory(entry: tree.Function, setting: Setting) -> Cured:
    functions = setting.analyses.call_graph.reachable(entry)
    spreads = _spread_tests(functions)
    new: dict[tree.Node, tree.Node] = {}

    def held(scalar: tree.Expr) -> tree.Expr:
        value = as_written(replaced(scalar, new))
        return expression("(volatile $T){$v}", T=scalar.type.plain, v=value)

    # Inner ones first, since a test may hold another spread.
    for spread in reversed([x for each in functions for x in walk(each) if x in spreads]):
        new[spread] = map_children(spread, held)
    return throughout(entry, setting, lambda each: replaced(each, new), "held")


def _spread_tests(functions: list[tree.Function]) -> set[tree.Node]:
    """The conversions and literals that spread such a scalar."""
    nodes = [node for function in functions for node in walk(function)]
    masked = [each for node in nodes for each in _may_lose_upper_bits(node)]
    spreads = {x: v for x in traced(masked, nodes, _low_parts) if (v := _spread_by(x))}
    flags = _flags(nodes) if spreads else set()
    return {
        spread
        for spread, scalar in spreads.items()
        if any(_is_outcome(each, flags) for each in traced([scalar], nodes, _low_parts))
    }


def _may_lose_upper_bits(node: tree.Node) -> tuple[tree.Expr, ...]:
    """The operands of an operation on vectors that may use only one bit of them."""
    if not isinstance(node, tree.Binary | tree.Assign) or not isinstance(node.type, t.Vector):
        return ()
    sides = tuple(each for each in children(node) if isinstance(each, tree.Expr))
    op, bits = node.op.removesuffix("="), node.type.element.bits
    numbers = [integer_value(_spread_by(each) or each) for each in sides]
    known = [each % (1 << bits) for each in numbers if each is not None]
    if not known:
        return sides if op == "&" else ()
    match op:
        case "&":
            leaves_one = known[0].bit_count() == 1
        case "|":
            leaves_one = known[0].bit_count() == bits - 1
        case "<<":  # a narrower type may follow
            leaves_one = known[0] in (7, 15, 31, 63)
        case _:
            leaves_one = (op, known[0]) in (("%", 2), ("*", 1 << bits - 1))
    return sides if leaves_one else ()


def _spread_by(node: tree.Node) -> tree.Expr | None:
    """The integer that it puts in every lane. Masks, as in `(int8)(-(a < b))`, do no harm."""
    match node:
        case tree.VectorLiteral(parts=(tree.Unary(op="-"),)):
            return None
        case tree.VectorLiteral(parts=(scalar,)):
            return scalar if t.is_integer(scalar.type) else None
        case tree.Convert(operand=scalar) | tree.Cast(operand=scalar):
            return scalar if isinstance(node.type, t.Vector) and t.is_integer(scalar.type) else None
    return None


def _low_parts(value: tree.Expr) -> Iterator[tree.Node]:
    """The parts whose lowest bit may be all that counts, if one bit of the value is."""
    pending = [value]
    while pending:
        yield (part := pending.pop())
        if not t.is_integer(t.element_of(part.type)):
            continue
        match part:
            case tree.Conditional():
                pending += part.then, part.otherwise
            case tree.Call(name="select"):
                pending += part.arguments[:2]
            case tree.Call() if part.name.startswith(("convert_", "as_")):
                pending += part.arguments
            case tree.Binary() | tree.Unary() if part.op not in _KEEP_LOW_BITS:
                pass
            case tree.Index():
                pending.append(as_written(part.base))
            case _ if not isinstance(part, tree.Call):
                pending += [each for each in children(part) if isinstance(each, tree.Expr)]


def _is_outcome(node: tree.Node, flags: set[object]) -> bool:
    match node:
        case tree.Expr() if integer_value(node) is not None:
            return False
        case tree.Binary() | tree.Unary():
            return node.op in COMPARISONS | LOGICAL | {"!"}
        case tree.Call():
            return node.name in PREDICATES
        case tree.Conditional():
            return None not in (integer_value(node.then), integer_value(node.otherwise))
        case tree.Name() if node.symbol in flags:
            return True
    return isinstance(node, tree.Expr) and node.type.plain == t.BOOL


def _flags(nodes: list[tree.Node]) -> set[object]:
    """The variables that only ever get constants, as in `odd = 0; if (a < b) odd = 1;`."""
    given: dict[object, set[int | None]] = defaultdict(set)
    for node in nodes:
        if isinstance(node, tree.Declarator) and node.initializer:
            given[node.symbol].add(integer_value(node.initializer))
        elif target := written_object(node):
            value = node.value if isinstance(node, tree.Assign) and node.op == "=" else None
            given[root_variable(target)].add(integer_value(value) if value else None)
    return {each for each, numbers in given.items() if len(numbers) > 1 and None not in numbers}
