"""Clones of helper functions, one for each way in which their arguments vary."""

from dataclasses import dataclass, replace

from cltrans import toolkit as tk
from cltrans.toolkit import Effect, Obstacle, Variable, expression, statement, tree
from cltrans.toolkit import types as t

from ..forms import depends_on_ids_alone, has_vector
from .codegen import Codegen, VectorClone
from .control import ControlFlow
from .expressions import Vectorizer
from .lanes import Lanes
from .products import with_plain_products

_MOST_CLONES = 64  # of one helper


@dataclass(frozen=True)
class _CallSite:
    """All that a clone depends on in a call."""

    shapes: tuple[tk.shapes.Shape, ...]
    has_idle_lanes: bool
    masked: bool  # the clone is told which lanes are active
    may_be_empty: bool


def call_clone(vectorizer: Vectorizer, expr: tree.Call) -> tree.Expr | None:
    """The call for one part's lanes. None if the helper has to be called lane by lane."""
    lanes, codegen = vectorizer.lanes, vectorizer.lanes.codegen
    helper = codegen.effects.definition(expr)
    shapes = tuple(lanes.shapes.of(argument) for argument in expr.arguments)
    pairs = list(zip(expr.arguments, shapes, strict=True))
    if helper is None or not (expr.type == t.VOID or has_vector(expr.type)):
        return None
    if codegen.effects.of(helper) & Effect.COLLECTIVE and len(lanes.parts) > 1:
        return None
    if any(shape.is_varying and not has_vector(argument.type) for argument, shape in pairs):
        return None
    use = _CallSite(
        shapes,
        has_idle_lanes=vectorizer.mask is not None or lanes.shapes.has_idle_lanes,
        masked=vectorizer.mask is not None and not codegen.effects.is_safe(helper),
        # Only the parts together are sure to have an active lane.
        may_be_empty=len(vectorizer.mask or ()) > 1 and Effect.WRITES in codegen.effects.of(helper),
    )
    key = (helper.name, use)
    if key not in codegen.clones:
        if codegen.clone_counts[helper.name] >= _MOST_CLONES:
            return None
        codegen.clone_counts[helper.name] += 1
        try:
            codegen.clones[key] = _clone(helper, use, codegen)
        except Obstacle:
            codegen.clones[key] = None
    clone = codegen.clones[key]
    if clone is None:
        return None
    lanes.tally.include(clone.tally, lanes.weight)
    arguments = [
        vectorizer.vector(argument)
        if shape.is_varying
        else lanes.view(argument, vectorizer.part, 0)
        for argument, shape in pairs
    ]
    arguments += [vectorizer.active] if use.masked else []
    return tk.call(clone.function, *arguments)


def prepared(
    function: tree.Function, given: tuple[tk.shapes.Shape, ...], codegen: Codegen, names: tk.Names
) -> tree.Function:
    """Flat, and with scalars for the vectors and structs that vary."""
    on_vectors, callees = codegen.target.has_vector_registers, codegen.callee_shapes
    flat = tk.predicable(function, codegen.effects, names, reads_again=on_vectors)
    if on_vectors:
        shapes = tk.uniformity.Uniformity(flat, given, codegen.effects, callees=callees)
        flat = tk.with_accesses_outside(
            flat, lambda test: not depends_on_ids_alone(test, shapes), codegen.effects, names
        )
        flat = with_plain_products(flat)
    return tk.scalarised(
        flat,
        tk.uniformity.Uniformity(flat, given, codegen.effects, callees=callees),
        names,
        memory=on_vectors,
        geometry=on_vectors and not codegen.kernel.is_exact,
    )


def _clone(helper: tree.Function, use: _CallSite, codegen: Codegen) -> VectorClone:
    names = codegen.local_names.fork()
    flat = prepared(helper, use.shapes, codegen, names)
    shapes = tk.uniformity.Uniformity(
        flat, use.shapes, codegen.effects, use.has_idle_lanes, codegen.callee_shapes
    )
    lanes = Lanes(flat, shapes, codegen, names, parts=1)
    control = ControlFlow(lanes, call_clone, helper.symbol.type)
    with lanes.collecting() as prologue:
        parameters = [
            _clone_parameter(parameter, shape, lanes, control)
            for parameter, shape in zip(flat.parameters, use.shapes, strict=True)
        ]
    mask = lanes.fresh("active", lanes.vector_type(t.INT)) if use.masked else None
    pragmas, statements = tk.blocks.split_pragmas(flat)
    result = t.VOID if helper.symbol.type == t.VOID else lanes.vector_type(helper.symbol.type)
    if mask and use.may_be_empty:
        leave = "return;" if result == t.VOID else "return 0;"
        prologue.insert(0, statement(f"if (!$any) {leave}", any=control.any(mask)))
    body = tree.Block((*pragmas, *prologue, *control.body(statements, mask)))
    name = codegen.names.fresh(f"{helper.name}_x{codegen.lanes}")
    wide = tk.with_signature(replace(helper, body=body), None, [*parameters, *(mask or ())], result)
    whom = f"the active ones of {codegen.lanes}" if use.masked else codegen.lanes
    comment = f"{helper.name}, for {whom} work-items at once."
    function = tk.clone_helper(wide, name, comment=comment).function
    codegen.effects.add(function)
    return VectorClone(function, lanes.tally)


def _clone_parameter(
    parameter: tree.Parameter, given: tk.shapes.Shape, lanes: Lanes, control: ControlFlow
) -> Variable:
    """The clone's parameter. If the body needs it in another form, that is declared from it."""
    symbol = parameter.symbol
    if not given.is_varying:
        spread_parameter(parameter, given, lanes, control)
        return symbol
    (store,) = lanes.allocate(symbol, parameter)
    if isinstance(store.type, t.Vector):
        return store
    incoming = Variable(lanes.names.fresh(f"{symbol.name}_in"), lanes.vector_type(symbol.type))
    (vectorizer,) = control.assignments.vectorizers(None)
    control.assignments.initialize(store, lanes.stand_in(incoming, symbol.type), vectorizer)
    return incoming


def spread_parameter(
    parameter: tree.Parameter, given: tk.shapes.Shape, lanes: Lanes, control: ControlFlow
) -> None:
    """Give each lane a copy of a scalar parameter that the body makes varying."""
    symbol = parameter.symbol
    if not lanes.shapes.of_variable(symbol).is_varying:
        return
    stand_in = Variable(symbol.name, symbol.type)
    lanes.shapes.assume(stand_in, given)
    stores = lanes.allocate(symbol, parameter, rename=True)
    with lanes.collecting() as copies:
        for vectorizer, store in zip(control.assignments.vectorizers(None), stores, strict=True):
            control.assignments.initialize(store, expression("$v", v=stand_in), vectorizer)
    lanes.out += [tk.visit.rebound(copy, {stand_in: symbol}) for copy in copies]
