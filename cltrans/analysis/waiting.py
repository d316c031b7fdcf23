"""Where one work-item may wait for another, or signal to it.

Such code relies on which work-items run together: a lane that holds a lock cannot release it
while its neighbours, in lock-step, still spin on it.
"""

from cltrans.analysis import variables
from cltrans.analysis.effects import Effect, Effects
from cltrans.analysis.influence import Influence, Source
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import Kind, kind_of
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import as_written, find, walk

_SHARED = ("global", "local", "generic")


def scheduling_hazard(function: tree.Function, effects: Effects) -> tuple[str, tree.Node] | None:
    """Why and where the function may rely on which work-items run together."""
    if place := waiting_place(function, effects):
        return "this loop may wait for another work-item", place
    if access := _volatile_access(function, effects):
        return "a volatile access may rely on how work-items are scheduled", access
    return None


def waiting_place(function: tree.Function, effects: Effects) -> tree.Node | None:
    """A loop that may wait, or a `goto` that leads back in a function with atomics."""
    passed: set[str] = set()
    for node in walk(function):
        if isinstance(node, tree.Label):
            passed.add(node.name)
        is_back = isinstance(node, tree.Goto) and node.label in passed
        if is_back and effects.of(function) & Effect.ATOMIC:
            return node
        if isinstance(node, tree.Loop) and _may_wait(node, function, effects):
            return node
    return None


def _volatile_access(function: tree.Function, effects: Effects) -> tree.Expr | None:
    """Atomics take volatile pointers, but a plain volatile access is a signal between items.

    Nobody else sees private memory, so an access to that is none.
    """
    only_addressed = {as_written(node.operand) for node in find(function, tree.AddressOf)}
    swaps = (_retried_swap(loop, effects) for loop in find(function, tree.Loop))
    # A stale value from there is retried.
    swapped = [variables.used(swap.arguments[0]) for swap in swaps if swap]
    for node in filter(_is_volatile, find(function, tree.Expr)):
        is_shared = node.type.qualifiers.space in _SHARED
        if variables.root_variable(node):
            is_shared |= effects.of(_outermost(node)) != Effect.NONE  # at file scope
        if is_shared and node not in only_addressed and variables.used(node) not in swapped:
            return node
    # From OpenCL C 2.0 on, a pointer with no address space may be given a shared one.
    code = _with_callees(function, effects)
    if any(_makes_generic(node) for node in code):
        accesses = (node for node in code if isinstance(node, tree.Expr) and _is_volatile(node))
        return next((node for node in accesses if not variables.root_variable(node)), None)
    return None


def _is_volatile(node: tree.Expr) -> bool:
    is_access = isinstance(node, tree.Index | tree.Dereference | tree.Member | tree.Name)
    return is_access and node.type.qualifiers.volatile


def _outermost(access: tree.Expr) -> tree.Expr:
    outer = variables.container(access)
    return _outermost(outer) if outer else access


def _makes_generic(node: tree.Node) -> bool:
    if not isinstance(node, tree.Convert | tree.Cast) or not isinstance(node.type, t.Pointer):
        return False
    return node.type.space == "private" and _points_to_shared(node.operand.type)


def _points_to_shared(type_: t.Type) -> bool:
    if isinstance(type_, t.Array):
        return type_.qualifiers.space in _SHARED
    return isinstance(type_, t.Pointer) and type_.space in _SHARED


def _with_callees(code: tree.Node, effects: Effects) -> list[tree.Node]:
    """The nodes of the code and of every function that it may call."""
    nodes, entered = list(walk(code)), set[tree.Function]()
    for node in nodes:  # it grows on the way
        callee = effects.definition(node) if isinstance(node, tree.Call) else None
        if callee and callee not in entered:
            entered.add(callee)
            nodes += walk(callee)
    return nodes


def _may_wait(loop: tree.Loop, function: tree.Function, effects: Effects) -> bool:
    """Whether what other work-items do can decide when the loop ends, or that it tries again."""
    is_once = loop.condition is not None and integer_value(loop.condition) == 0
    if is_once or not effects.of(loop) & Effect.READS or _retried_swap(loop, effects):
        return False
    has_fence = effects.of(loop) & Effect.WRITES and any(
        kind_of(node) is Kind.FENCE for node in _with_callees(loop, effects)
    )
    if _counts(loop) and not (has_fence or effects.of(loop) & Effect.ATOMIC):
        return False
    flow = Influence(loop, function, effects)
    if _only_watches(flow, effects):
        return True
    if has_fence:
        changing: set[Source] = {v for v in variables.used(loop) if _is_changeable_by_others(v)}
        if not flow.reached(changing).isdisjoint(flow.ending):
            return True
    for call in (c for c in find(loop, tree.Call) if effects.of(c) & Effect.ATOMIC):
        is_observed = _has_observed_atomic(call, loop, effects)
        # Behind a barrier, a group may read what its atomics have counted. That is no waiting.
        is_tally = not is_observed and effects.of(loop) & Effect.COLLECTIVE
        if (call.callee or kind_of(call) is Kind.ATOMIC) and not is_tally:
            reached = flow.reached({call})
            retries = is_observed and any(
                not reached.isdisjoint(flow.inputs(each)) for each in _deciding(call, flow)
            )
            if retries or not reached.isdisjoint(flow.ending):
                return True
    return False


def _counts(loop: tree.Loop) -> bool:
    """Whether the loop's condition tests a variable that its step changes."""
    if not isinstance(loop, tree.For) or not loop.condition or not loop.step:
        return False
    return not variables.used(loop.condition).isdisjoint(variables.assigned(loop.step))


def _only_watches(flow: Influence, effects: Effects) -> bool:
    """Whether the loop ends on a value in memory, though it changes nothing that it tests."""
    reads = any(effects.of(test) & Effect.READS for test in flow.exit_tests)
    return reads and flow.ending.isdisjoint(flow.written)


def _is_changeable_by_others(variable: Variable) -> bool:
    type_ = variable.type.target if isinstance(variable.type, t.Pointer) else variable.type
    return type_.qualifiers.space in _SHARED and not type_.qualifiers.const


def _deciding(call: tree.Call, flow: Influence) -> list[tree.Expr]:
    """What decides whether the call makes its atomic. A helper may test its arguments."""
    own = [each for each in call.arguments if call.callee and not _points_to_shared(each.type)]
    return [*flow.guards.get(call, ()), *own]


def _has_observed_atomic(call: tree.Call, loop: tree.Loop, effects: Effects) -> bool:
    """Whether the call is, or leads to, an atomic whose result is used."""
    code = _with_callees(call, effects)
    discarded = {each.expr for each in (*walk(loop), *code) if isinstance(each, tree.ExprStmt)}
    return any(kind_of(node) is Kind.ATOMIC and node not in discarded for node in code)


def _retried_swap(loop: tree.Loop, effects: Effects) -> tree.Call | None:
    """The compare-and-swap that the loop repeats from the value last seen. That waits for none."""
    atomics = [call for call in find(loop, tree.Call) if effects.of(call) & Effect.ATOMIC]
    swap = atomics[0] if len(atomics) == 1 and not atomics[0].callee else None
    if not swap or not swap.name.endswith("_cmpxchg") or any(find(loop.body, tree.Loop)):
        return None
    tests = [loop.condition, *(each.condition for each in find(loop, tree.If))]
    match [test for test in tests if test and integer_value(test) is None]:
        case [tree.Binary(op="==" | "!=") as test]:
            seen = swap.arguments[1], test.left, test.right
            return swap if all(_is_seen(each, swap, loop, set()) for each in seen) else None
    return None


def _is_seen(expr: tree.Expr, swap: tree.Call, loop: tree.Loop, trusted: set[Variable]) -> bool:
    """Whether it holds, bit for bit, what the loop last found at the swap's address."""
    while isinstance(expr, tree.Convert | tree.Cast) or getattr(expr, "name", "").startswith("as_"):
        if isinstance(expr, tree.Call):
            expr = expr.arguments[0]
        elif isinstance(expr, tree.Convert | tree.Cast):
            expr = expr.operand
        else:
            break
    if isinstance(expr, tree.Assign) and expr.op == "=":
        return _is_seen(expr.value, swap, loop, trusted)
    variable = variables.root_variable(expr)
    if variable is None:
        is_load = isinstance(expr, tree.Index | tree.Dereference)
        return expr is swap or (
            is_load and variables.used(expr) == variables.used(swap.arguments[0])
        )
    if variable in trusted:
        return True
    given: list[tree.Expr] = []
    for node in walk(loop):
        target = variables.written_object(node)
        if isinstance(node, tree.Declarator) and node.symbol is variable and node.initializer:
            given.append(node.initializer)
        elif target and isinstance(node, tree.Expr) and variables.root_variable(target) is variable:
            given.append(node)
    return bool(given) and all(_is_seen(each, swap, loop, trusted | {variable}) for each in given)
