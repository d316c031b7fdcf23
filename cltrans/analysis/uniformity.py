"""The shape of every value in a function, and where its control flow diverges.

The model is lanes in lock-step. Lanes that skip a branch or leave a loop early are parked until
the others arrive. An assignment that a parked lane could still observe must spare that lane, and
makes its variable varying. Any other assignment takes the shape of its value, so a loop's counter
stays uniform even where lanes leave the loop at different times.

Assignments must stand as whole statements or in a `for` step, and there must be no `goto`. A
`switch` is not looked into: all that it assigns is varying.

This decides how a variable is stored while lanes run together. For whether a value differs between
work-items at all, and in which dimensions, ask `Values.dimensions`.
"""

from dataclasses import dataclass, replace

from cltrans.analysis import shapes, variables
from cltrans.analysis.effects import Effect, Effects
from cltrans.analysis.jumps import comma_parts, continues
from cltrans.analysis.liveness import Live, Liveness
from cltrans.analysis.shapes import UNIFORM, VARYING, Shape
from cltrans.analysis.versions import MAX_VERSIONS
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import Kind, kind_of
from cltrans.syntax.check import typed
from cltrans.syntax.check.conversions import assigned
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.symbols import Symbol
from cltrans.syntax.visit import children

_ONE = tree.Literal("1", 1, type=t.INT)
# By helper: the shape of its result for each way in which it is called.
CalleeShapes = dict[str, dict[object, Shape]]


@dataclass(frozen=True)
class _Control:
    """The control flow around a statement."""

    parked: Live = 0  # what parked lanes may still read
    loops: tuple[tree.Loop, ...] = ()
    diverged_in_loop: bool = False  # lanes are parked inside the innermost loop
    diverged: bool = False  # or anywhere in the function


def new_value(write: tree.Assign | tree.Increment) -> tree.Expr:
    """What a write stores, spelt out: `x + 1` for `x++`, converted to the type of `x`."""
    if write.op == "=" and isinstance(write, tree.Assign):
        return write.value
    one: tree.Expr = _ONE
    if isinstance(write.type, t.Vector):  # an `int` may outrank its elements
        one = tree.Cast(_ONE, type=write.type.element)
    op, right = write.op[:-1], write.value if isinstance(write, tree.Assign) else one
    return assigned(typed(tree.Binary(op, write.target, right)), write.type)


class Uniformity:
    def __init__(
        self,
        function: tree.Function,
        arguments: tuple[Shape, ...],
        effects: Effects,
        has_idle_lanes: bool = False,
        callees: CalleeShapes | None = None,
    ) -> None:
        """`has_idle_lanes` says that some lanes may be parked in the caller."""
        assert function.body
        self.divergent: set[tree.Stmt] = (
            set()
        )  # branches, loops and jumps that lanes take differently
        self.continued: set[tree.Loop] = set()  # loops whose `continue` parks lanes
        self.masked_writes: set[tree.Expr] = set()  # assignments that must spare parked lanes
        self.has_idle_lanes = has_idle_lanes
        self._escaping = variables.escaping(function)
        self.locals = set(variables.declared(function))
        self._effects, self._callees = effects, {} if callees is None else callees
        self._live = Liveness(function.body)
        self._returned: Shape | None = None
        self._variables: dict[Symbol, Shape] = {
            variable: VARYING
            for variable in self._escaping & self.locals
            if not variable.type.qualifiers.const
        }
        for parameter, shape in zip(function.parameters, arguments, strict=True):
            self._give(parameter.symbol, shape)
        previous = None
        while previous != (state := self._state()):
            previous = state
            self._shapes: dict[tree.Expr, Shape] = {}
            self._some_left = self._idle = has_idle_lanes
            self._statement(function.body, _Control())
        self._idle = True

    def _state(self) -> object:
        return dict(self._variables), len(self.divergent), len(self.continued)

    def of_variable(self, symbol: Symbol) -> Shape:
        return self._variables.get(symbol, UNIFORM)

    def assume(self, symbol: Symbol, shape: Shape) -> None:
        """State the shape of a variable that is not in the function."""
        self._variables[symbol] = shape

    def of(self, expr: tree.Expr) -> Shape:
        shape = self._shapes.get(expr)
        if shape is None:
            shape = self._expression(expr)
            if self._idle and shape.is_affine and _may_overflow(expr, shape):
                # An idle first lane computes what it never would have, and that may overflow.
                shape = replace(shape, exact=False)
            self._shapes[expr] = shape
        return shape

    def _expression(self, expr: tree.Expr) -> Shape:
        if isinstance(expr, tree.Name):
            return self.of_variable(expr.symbol)
        if isinstance(expr, tree.SizeOf):
            return UNIFORM
        operands = [self.of(child) for child in children(expr) if isinstance(child, tree.Expr)]
        if isinstance(expr, tree.Call):
            return self._call(expr, tuple(operands))
        if all(shape.is_uniform for shape in operands):
            return UNIFORM
        if isinstance(expr, tree.AddressOf) and isinstance(cell := expr.operand, tree.Index):
            is_pointer = isinstance(cell.base.type, t.Pointer)
            base, index = self.of(cell.base), self.of(cell.index)
            return shapes.offset(base, index, cell.index.type) if is_pointer else VARYING
        if any(shape.is_varying for shape in operands):
            return VARYING
        match expr:
            case tree.Convert() | tree.Cast():
                return shapes.converted(operands[0], expr.operand.type, expr.type)
            case tree.Unary(op="+"):
                return operands[0]
            case tree.Unary(op="-" | "~"):
                return shapes.strided(-(operands[0].stride or 0), expr.type, *operands)
            case tree.Binary():
                return _binary(expr, *operands)
            case tree.Conditional() if operands[0].is_uniform:
                return operands[1] | operands[2]
        return VARYING

    def _call(self, call: tree.Call, arguments: tuple[Shape, ...]) -> Shape:
        is_shared = kind_of(call) in (Kind.COLLECTIVE, Kind.FENCE)
        if self._effects.of(call) & (Effect.WRITES | Effect.WORK_ITEM) and not is_shared:
            return VARYING
        if all(shape.is_uniform for shape in arguments):
            return UNIFORM
        callee = self._effects.definition(call)
        if not callee or VARYING in arguments or not _is_formula(callee, self._effects):
            return VARYING
        known = self._callees.setdefault(callee.name, {})
        if (key := (arguments, self._idle)) not in known:
            if len(known) >= MAX_VERSIONS:
                return VARYING
            inner = Uniformity(callee, arguments, self._effects, self._idle, self._callees)
            known[key] = inner._returned or VARYING
        return known[key] if known[key].is_affine else VARYING

    def _give(self, symbol: Symbol, shape: Shape) -> None:
        if shape.is_affine and symbol in self._escaping:
            shape = VARYING  # each lane needs an address of its own
        self._variables[symbol] = self._variables.get(symbol, shape) | shape

    def _evaluate(self, node: tree.Node | None, place: _Control) -> None:
        """Settle the shapes of an expression, or of a statement's own, where they stand."""
        self._idle = place.diverged or self._some_left
        for part in [node] if isinstance(node, tree.Expr) else children(node) if node else ():
            if isinstance(part, tree.Expr):
                self.of(part)

    def _writes(self, expr: tree.Expr | None, place: _Control) -> None:
        for write in comma_parts(expr):
            if not isinstance(write, tree.Assign | tree.Increment):
                continue
            variable = variables.root_variable(write.target)
            if variable is None or variable not in self.locals:
                continue
            shape = self.of(new_value(write))
            if self._live.bit(variable) & place.parked:
                self.masked_writes.add(write)
                shape = VARYING
            elif not isinstance(write.target, tree.Name):
                shape = UNIFORM if (shape | self.of(write.target)).is_uniform else VARYING
            self._give(variable, shape)

    def _statement(self, node: tree.Stmt | None, place: _Control) -> None:
        if not isinstance(node, tree.Loop):
            self._evaluate(node, place)
        match node:
            case tree.Block():
                for statement in node.statements:
                    self._statement(statement, place)
            case tree.Declaration():
                for declarator in node.declarators:
                    if declarator.initializer:
                        self._give(declarator.symbol, self.of(declarator.initializer))
            case tree.ExprStmt():
                self._writes(node.expr, place)
            case tree.If():
                self._if(node, place)
            case tree.Loop():
                self._loop(node, place)
            case tree.Switch():
                for variable in variables.assigned(node) & self.locals:
                    self._give(variable, VARYING)
            case tree.Break() if place.diverged_in_loop:
                self.divergent |= {node, place.loops[-1]}
            case tree.Continue() if place.diverged_in_loop:
                self.divergent.add(node)
                self.continued.add(place.loops[-1])
            case tree.Return():
                shape = self.of(node.value) if node.value and not place.diverged else VARYING
                self._returned = (self._returned or shape) | shape
                self.divergent |= {node, *place.loops} if place.diverged else set()
                self._some_left |= place.diverged

    def _if(self, node: tree.If, place: _Control) -> None:
        then = otherwise = place
        if not self.of(node.condition).is_uniform:
            self.divergent.add(node)
            after = self._live.after[node]
            then = _diverged(place, self._live.before[node.otherwise] if node.otherwise else after)
            otherwise = _diverged(place, after)
        self._statement(node.then, then)
        self._statement(node.otherwise, otherwise)

    def _loop(self, loop: tree.Loop, place: _Control) -> None:
        step = loop.step if isinstance(loop, tree.For) else None
        self._statement(loop.start if isinstance(loop, tree.For) else None, place)
        if loop in self.divergent:
            place = _diverged(place, self._live.after[loop])
        self._evaluate(loop, place)
        if loop.condition and not self.of(loop.condition).is_uniform:
            self.divergent.add(loop)
        # Varying work between two rounds is written at the body's end, which `continue` would skip.
        between = [loop.condition] if isinstance(loop, tree.DoWhile) else comma_parts(step)
        if any(part and not self.runs_once(part) for part in between) and continues(loop):
            self.continued.add(loop)
        place = replace(place, loops=(*place.loops, loop), diverged_in_loop=False)
        parked_by_continue = loop in self.continued
        self._statement(
            loop.body,
            _diverged(place, self._live.at_continue[loop]) if parked_by_continue else place,
        )
        self._evaluate(step, place)
        self._writes(step, place)

    def runs_once(self, expr: tree.Expr) -> bool:
        """Whether evaluating it once, as it stands, serves every lane."""
        if not isinstance(expr, tree.Assign | tree.Increment):
            return self.of(expr).is_uniform
        variable = variables.root_variable(expr.target)
        if variable is not None and variable in self.locals:
            return not self.of_variable(variable).is_varying
        return expr.op == "=" and (self.of(expr.target) | self.of(new_value(expr))).is_uniform


def _may_overflow(expr: tree.Expr, shape: Shape) -> bool:
    return expr.type == t.INT and not shape.bounded and not isinstance(expr, tree.Name)


def _diverged(place: _Control, readable: Live) -> _Control:
    return _Control(place.parked | readable, place.loops, diverged_in_loop=True, diverged=True)


def _is_formula(function: tree.Function, effects: Effects) -> bool:
    """Whether a function only declares values and returns one, as index helpers do."""
    parts = function.body.statements if function.body else ()
    plain = all(isinstance(part, tree.Declaration | tree.Return) for part in parts)
    return plain and effects.of(function) == Effect.NONE


def _binary(expr: tree.Binary, left: Shape, right: Shape) -> Shape:
    assert left.stride is not None and right.stride is not None
    sign = {"+": 1, "-": -1}.get(expr.op)
    if isinstance(expr.type, t.Pointer) and sign:
        if isinstance(expr.left.type, t.Pointer):
            return shapes.offset(left, right, expr.right.type, sign)
        return shapes.offset(right, left, expr.left.type)
    if isinstance(expr.left.type, t.Pointer):
        return VARYING
    if sign:
        return shapes.strided(left.stride + sign * right.stride, expr.type, left, right)
    if expr.op == "*":
        for shape, other in ((left, expr.right), (right, expr.left)):
            if shape.stride and (factor := integer_value(other)):
                return shapes.strided(shape.stride * factor, expr.type, shape)
    if expr.op == "<<" and (count := integer_value(expr.right)) is not None and 0 <= count < 16:
        # In OpenCL C a shift never overflows: it drops bits.
        shifted = shapes.strided(left.stride << count, expr.type, left)
        return replace(shifted, exact=False) if shifted.is_affine else shifted
    return VARYING
