"""Where one work-item may wait for another, or signal to it."""

from cltrans.analysis import variables
from cltrans.analysis.effects import Effect, Effects
from cltrans.syntax import tree
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import as_written, find, walk


def scheduling_hazard(function: tree.Function, effects: Effects) -> tuple[str, tree.Node] | None:
    """Why and where the function may rely on which work-items run together."""
    if place := waiting_place(function, effects):
        return "this loop may wait on an atomic for another work-item", place
    if access := _volatile_access(function, effects):
        return "a volatile access may rely on how work-items are scheduled", access
    return None


def waiting_place(function: tree.Function, effects: Effects) -> tree.Node | None:
    """A loop that may wait, or a `goto` that leads back in a function with atomics."""
    passed: set[str] = set()
    for node in walk(function) if effects.of(function) & Effect.ATOMIC else ():
        if isinstance(node, tree.Label):
            passed.add(node.name)
        is_back = isinstance(node, tree.Goto) and node.label in passed
        if is_back or (isinstance(node, tree.Loop) and _may_wait(node, effects)):
            return node
    return None


def _volatile_access(function: tree.Function, effects: Effects) -> tree.Expr | None:
    """Atomics take volatile pointers, but a plain volatile access is a signal between items."""
    only_addressed = {as_written(node.operand) for node in find(function, tree.AddressOf)}
    swaps = (_retried_swap(loop, effects) for loop in find(function, tree.Loop))
    # A stale value from there is retried.
    swapped = [variables.used(swap.arguments[0]) for swap in swaps if swap]
    for node in find(function, tree.Expr):
        is_access = isinstance(node, tree.Index | tree.Dereference | tree.Member | tree.Name)
        is_signal = is_access and node.type.qualifiers.volatile and node not in only_addressed
        if is_signal and variables.used(node) not in swapped:
            return node
    return None


def _may_wait(loop: tree.Loop, effects: Effects) -> bool:
    """Whether an atomic's result could decide when the loop ends."""
    if not effects.of(loop) & Effect.ATOMIC or _retried_swap(loop, effects):
        return False
    discarded = {statement.expr for statement in find(loop, tree.ExprStmt)}
    observed = any(
        effects.of(call) & Effect.ATOMIC and (call.callee or call not in discarded)
        for call in find(loop, tree.Call)
    )
    is_counted = (
        isinstance(loop, tree.For)
        and loop.condition is not None
        and loop.step is not None
        and not (effects.of(loop.condition) | effects.of(loop.step)) & Effect.ATOMIC
    )
    is_once = isinstance(loop.condition, tree.Literal) and not loop.condition.value
    return observed and not (is_counted or is_once)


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
