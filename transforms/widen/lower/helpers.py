"""Clones of helper functions, one for each way in which their arguments vary."""

from dataclasses import dataclass, replace

from cltrans.analysis.effects import Effect
from cltrans.analysis.obstacle import Obstacle
from cltrans.analysis.shapes import Shape
from cltrans.analysis.uniformity import Uniformity
from cltrans.analysis.versions import MAX_VERSIONS
from cltrans.rewrite.clone import clone_helper, with_signature
from cltrans.rewrite.statements import split_pragmas
from cltrans.rewrite.templates import call, expression, statement
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import rebound

from ..forms import has_vector
from ..prepare.flatten import flattened
from ..prepare.splitting import split
from .control import Control
from .lanes import Lanes
from .values import Values
from .workshop import Clone, Workshop


@dataclass(frozen=True)
class _Use:
    shapes: tuple[Shape, ...]
    has_idle_lanes: bool
    masked: bool  # the clone is told which lanes are active
    may_be_empty: bool


def call_clone(values: Values, expr: tree.Call) -> tree.Expr | None:
    """The call for one part's lanes. None if the helper has to be called lane by lane."""
    lanes, shop = values.lanes, values.lanes.shop
    helper = shop.effects.definition(expr)
    shapes = tuple(lanes.shapes.of(argument) for argument in expr.arguments)
    pairs = list(zip(expr.arguments, shapes, strict=True))
    if helper is None or not (expr.type == t.VOID or has_vector(expr.type)):
        return None
    if shop.effects.of(helper) & Effect.COLLECTIVE and len(lanes.parts) > 1:
        return None
    if any(shape.is_varying and not has_vector(argument.type) for argument, shape in pairs):
        return None
    use = _Use(
        shapes,
        has_idle_lanes=values.mask is not None or lanes.shapes.has_idle_lanes,
        masked=values.mask is not None and not shop.effects.is_safe(helper),
        # Only the parts together are sure to have an active lane.
        may_be_empty=len(values.mask or ()) > 1 and Effect.WRITES in shop.effects.of(helper),
    )
    key = (helper.name, use)
    if key not in shop.clones:
        if shop.clone_counts[helper.name] >= MAX_VERSIONS:
            return None
        shop.clone_counts[helper.name] += 1
        try:
            shop.clones[key] = _clone(helper, use, shop)
        except Obstacle:
            shop.clones[key] = None
    clone = shop.clones[key]
    if clone is None:
        return None
    lanes.tally.include(clone.tally, lanes.weight)
    arguments = [
        values.vector(argument) if shape.is_varying else lanes.view(argument, values.part, 0)
        for argument, shape in pairs
    ]
    arguments += (
        [expression("$m", m=values.mask[values.part])] if use.masked and values.mask else []
    )
    return call(clone.function, *arguments)


def prepared(
    function: tree.Function, given: tuple[Shape, ...], shop: Workshop, names: Names
) -> tree.Function:
    """Flat, and with scalars for the vectors and structs that vary."""
    flat = flattened(function, shop.effects, names)
    return split(flat, Uniformity(flat, given, shop.effects, callees=shop.callee_shapes), names)


def _clone(helper: tree.Function, use: _Use, shop: Workshop) -> Clone:
    names = shop.local_names.fork()
    flat = prepared(helper, use.shapes, shop, names)
    shapes = Uniformity(flat, use.shapes, shop.effects, use.has_idle_lanes, shop.callee_shapes)
    lanes = Lanes(flat, shapes, shop, names, parts=1)
    control = Control(lanes, call_clone, helper.symbol.type)
    with lanes.collecting() as prologue:
        parameters = [
            _received(parameter, shape, lanes, control)
            for parameter, shape in zip(flat.parameters, use.shapes, strict=True)
        ]
    mask = lanes.fresh("active", lanes.vector_type(t.INT)) if use.masked else None
    pragmas, statements = split_pragmas(flat)
    result = t.VOID if helper.symbol.type == t.VOID else lanes.vector_type(helper.symbol.type)
    if mask and use.may_be_empty:
        leave = "return;" if result == t.VOID else "return 0;"
        prologue.insert(0, statement(f"if (!$any) {leave}", any=control.any(mask)))
    body = tree.Block((*pragmas, *prologue, *control.body(statements, mask)))
    name = shop.names.fresh(f"{helper.name}_x{shop.lanes}")
    wide = with_signature(replace(helper, body=body), None, [*parameters, *(mask or ())], result)
    whom = f"the active ones of {shop.lanes}" if use.masked else shop.lanes
    comment = f"{helper.name}, for {whom} work-items at once."
    function = clone_helper(wide, name, comment=comment).function
    shop.effects.add(function)
    return Clone(function, lanes.tally)


def _received(parameter: tree.Parameter, given: Shape, lanes: Lanes, control: Control) -> Variable:
    """The clone's parameter. If the body needs it in another form, that is declared from it."""
    symbol = parameter.symbol
    if not given.is_varying:
        spread_parameter(parameter, given, lanes, control)
        return symbol
    (store,) = lanes.allocate(symbol, parameter)
    if isinstance(store.type, t.Vector):
        return store
    incoming = Variable(lanes.names.fresh(f"{symbol.name}_in"), lanes.vector_type(symbol.type))
    stand_in = Variable(incoming.name, symbol.type)
    lanes.storage[stand_in] = (incoming,)
    (values,) = control.assignments.values(None)
    control.assignments.initialize(store, expression("$v", v=stand_in), values)
    return incoming


def spread_parameter(
    parameter: tree.Parameter, given: Shape, lanes: Lanes, control: Control
) -> None:
    """Give each lane a copy of a scalar parameter that the body makes varying."""
    symbol = parameter.symbol
    if not lanes.shapes.of_variable(symbol).is_varying:
        return
    stand_in = Variable(symbol.name, symbol.type)
    lanes.shapes.assume(stand_in, given)
    stores = lanes.allocate(symbol, parameter, rename=True)
    with lanes.collecting() as copies:
        for values, store in zip(control.assignments.values(None), stores, strict=True):
            control.assignments.initialize(store, expression("$v", v=stand_in), values)
    lanes.out += [rebound(copy, {stand_in: symbol}) for copy in copies]
