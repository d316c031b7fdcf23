"""Making each barrier a statement of the kernel's own body, and its variables free to move."""

from dataclasses import replace

from cltrans.analysis import Analyses, variables
from cltrans.analysis.constants import Constants
from cltrans.analysis.effects import Effect, Effects
from cltrans.analysis.obstacle import Obstacle
from cltrans.rewrite.entry import with_prologue
from cltrans.rewrite.hints import without_stale_hints
from cltrans.rewrite.inline import Inliner, can_move
from cltrans.rewrite.normalise import Normaliser
from cltrans.rewrite.placement import float_modes
from cltrans.rewrite.statements import split_pragmas
from cltrans.rewrite.templates import declare, expression
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Symbol, Variable
from cltrans.syntax.visit import copied, find, rebound, rewrite, update, walk, walk_with_bounds

_BARRIERS = ("barrier", "work_group_barrier")
_MOST_NODES = 100_000  # of helpers written into one kernel


def is_barrier(node: tree.Node) -> bool:
    called = node.expr if isinstance(node, tree.ExprStmt) else None
    return isinstance(called, tree.Call) and not called.callee and called.name in _BARRIERS


def prepared(kernel: tree.Function, analyses: Analyses, names: Names) -> tree.Function:
    """Afterwards no parameter changes, and no variable shares its name with anything else."""
    effects = analyses.effects
    kernel = _BarrierNormaliser(kernel, effects, names).normalised()
    for node in walk(kernel, lambda node: not is_barrier(node)):
        if isinstance(node, tree.Call) and _waits(replace(node, arguments=()), effects):
            fate = "be written into the kernel" if node.callee else "be done by one work-item"
            raise Obstacle(f"'{node.name}' cannot {fate}", node)
    for target in map(variables.outermost, variables.addressed(kernel)):
        if isinstance(target, tree.CompoundLiteral) and _outlives_a_barrier(target, kernel):
            raise Obstacle("this temporary may outlive a barrier; store it in a variable", target)
    kernel = _with_own_names(_with_steady_parameters(kernel, names), analyses, names)
    kernel = without_stale_hints(kernel, variables.declared(kernel))
    return rewrite(kernel, lambda node: _without_hints_if_split(node, effects))


def _waits(node: tree.Node, effects: Effects) -> bool:
    return Effect.COLLECTIVE in effects.of(node)


class _BarrierInliner(Inliner):
    """Here a helper with a barrier must be written in, so it also takes those that others spare."""

    def __init__(self, kernel: tree.Function, effects: Effects, names: Names) -> None:
        super().__init__(kernel, effects, names, lambda _, helper: _waits(helper, effects))
        self._room = _MOST_NODES

    def _is_possible(self, helper: tree.Function) -> bool:
        nodes = (n for n in walk(helper) if not isinstance(n, tree.Goto | tree.Label | tree.Pragma))
        has_floats = any(t.is_float(t.element_of(each.type)) for each in find(helper, tree.Expr))
        is_alike = self._float_mode(helper) == self._float_mode(self._caller)
        return all(map(can_move, nodes)) and (is_alike or not has_floats)

    def _float_mode(self, function: tree.Function) -> object:
        leading = split_pragmas(function)[0]
        pragmas = [each.text if each in leading else each for each in find(function, tree.Pragma)]
        return float_modes(self._effects.module).get(function.origin), pragmas

    def expansion(self, call: tree.Call) -> tuple[list[tree.Stmt], tree.Expr | None]:
        statements, result = super().expansion(call)
        body = tree.Block(tuple(statements))
        labels = {each.name: self._names.fresh(each.name) for each in find(body, tree.Label)}

        def moved(node: tree.Node) -> tree.Node:
            if isinstance(node, tree.Label):
                return replace(node, name=labels[node.name])
            if isinstance(node, tree.Goto):
                return replace(node, label=labels[node.label])
            if isinstance(node, tree.Block):  # the kernel has the same pragmas, or they are idle
                kept = (each for each in node.statements if not isinstance(each, tree.Pragma))
                return update(node, statements=tuple(kept))
            return node

        return list(rewrite(body, moved).statements), result


class _BarrierNormaliser(Normaliser):
    """Leaves alone what has no barrier, but for giving each variable a declaration of its own."""

    def __init__(self, kernel: tree.Function, effects: Effects, names: Names) -> None:
        super().__init__(kernel, effects, names, lambda *_: False)
        self._inliner = _BarrierInliner(kernel, effects, names)
        self._escaping = self._inliner.escaping

    def statement(self, node: tree.Stmt) -> None:
        if _waits(node, self._effects):
            super().statement(node)
        elif isinstance(node, tree.Declaration) and node.declarators[1:] and not node.definition:
            self._emit(*(tree.Declaration((each,), node.specifiers) for each in node.declarators))
        else:
            self._emit(node)


def _outlives_a_barrier(temporary: tree.Expr, kernel: tree.Function) -> bool:
    """It lives until the end of its block. One that is only passed to a call is not kept."""
    *_, block = (each for each in find(kernel, tree.Block) if temporary in walk(each))
    holder = next(each for each in block.statements if temporary in walk(each))
    targets = [variables.written_object(node) for node in walk(holder)]
    kept = [each.type for each in targets if each]
    kept += [each.type for each in variables.declared(holder)]
    keeps_pointer = any(not isinstance(each, t.Scalar | t.Vector) for each in kept)
    keeps_pointer |= any(call.callee for call in find(holder, tree.Call))
    keeps_pointer |= any(isinstance(x.operand.type, t.Pointer) for x in find(holder, tree.Cast))
    return keeps_pointer and _may_split(block)


def _may_split(node: tree.Node) -> bool:
    return any(is_barrier(x) or isinstance(x, tree.Break | tree.Continue) for x in walk(node))


def _with_steady_parameters(kernel: tree.Function, names: Names) -> tree.Function:
    changing = variables.assigned(kernel) | variables.escaping(kernel)
    copies = {
        given: Variable(names.fresh(f"my_{given.name}"), given.type.plain)
        for given in (parameter.symbol for parameter in kernel.parameters)
        if given in changing
    }
    first = [declare(own, expression("$v", v=given)) for given, own in copies.items()]
    return with_prologue(rebound(kernel, dict(copies.items())), first)


def _with_own_names(kernel: tree.Function, analyses: Analyses, names: Names) -> tree.Function:
    """Also writes the lengths of arrays as numbers, where they name a variable."""
    assert kernel.body
    own = variables.declared(kernel.body)
    symbols = {n.symbol for n in walk_with_bounds(kernel) if isinstance(n, tree.Name)}
    symbols |= {n.symbol for n in walk(kernel) if isinstance(n, tree.Declarator | tree.Parameter)}
    taken = {each.name for each in symbols - set(own)}
    taken |= {each.name for each in find(kernel, tree.Call)}
    taken |= {d.symbol.name for each in analyses.module.items if isinstance(each, tree.Declaration)
              for d in each.declarators}  # fmt: skip
    movable = _movable(kernel.body)
    renamed: dict[Symbol, Symbol] = {}
    for each in sorted(dict.fromkeys(own), key=lambda variable: variable not in movable):
        name = names.fresh(each.name) if each.name in taken else each.name
        taken |= {name} if each in movable else set()
        type_ = _with_plain_lengths(each.type, analyses.constants)
        if name != each.name or type_ is not each.type:
            renamed[each] = replace(each, name=name, type=type_)
    kernel = replace(kernel, body=copied(kernel.body, renamed)) if renamed else kernel
    for node in set(walk_with_bounds(kernel)) - set(walk(kernel)):
        if isinstance(node, tree.Name) and node.symbol in own:
            raise Obstacle("this type's length names a variable; use a macro", node)
    return kernel


def _movable(body: tree.Block) -> set[Variable]:
    """The variables of the scopes that may be split. Those in others stay where they are."""
    statements = walk(body, lambda n: isinstance(n, tree.Stmt) and (n is body or _may_split(n)))
    found = (each for each in statements if isinstance(each, tree.Declaration))
    return {variable for each in found for variable in variables.declared(each)}


def _with_plain_lengths(type_: t.Type, constants: Constants) -> t.Type:
    if isinstance(type_, t.Pointer) and not type_.alias:
        target = _with_plain_lengths(type_.target, constants)
        return type_ if target is type_.target else replace(type_, target=target)
    if not isinstance(type_, t.Array) or type_.alias:
        return type_
    element = _with_plain_lengths(type_.element, constants)
    if type_.bound and variables.used(type_.bound) and (length := constants.length(type_)):
        return t.Array(element, length)
    return type_ if element is type_.element else replace(type_, element=element)


def _without_hints_if_split(node: tree.Node, effects: Effects) -> tree.Node:
    """A loop with a barrier is taken apart."""
    is_split = isinstance(node, tree.Loop) and node.hints and _waits(node, effects)
    return update(node, hints=()) if is_split else node
