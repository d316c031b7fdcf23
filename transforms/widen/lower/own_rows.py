"""Loops in which each work-item walks a row of its own, as in `sum += a[row * n + k]`.

A square of trips and lanes is loaded along the rows, and turned in registers.
"""

from dataclasses import dataclass, replace

from cltrans import toolkit as tk
from cltrans.toolkit import Effect, Variable, expression, find, statement, tree, variables
from cltrans.toolkit import types as t

from .addresses import is_plain_element
from .codegen import Codegen, Role
from .lanes import Lanes
from .support import AccessForm, Accessor, holes_of, name_of, unmasked

_FEWEST_LANES, _MOST_SQUARES = 8, 4


@dataclass(frozen=True)
class Walk:
    """A loop `for (...; counter < bound; counter++)`, and its accesses along rows."""

    counter: tree.Expr
    bound: tree.Expr
    loads: list[tree.Index]
    store: tree.Index | None


def walk_of(loop: tree.Loop, lanes: Lanes) -> Walk | None:
    """For a loop that all lanes go through together."""
    codegen, shapes = lanes.codegen, lanes.shapes
    if not codegen.target.has_vector_registers or lanes.count < _FEWEST_LANES:
        return None
    match loop:
        case tree.For(condition=tree.Binary(op="<") as test, step=tree.Increment(op="++") as step):
            counter = tk.as_written(test.left)
        case _:
            return None
    effects, changing = (
        codegen.effects,
        variables.assigned(loop.body) | {*variables.declared(loop.body)},
    )
    is_counted = (
        isinstance(counter, tree.Name) and variables.root_variable(step.target) is counter.symbol
    )
    is_flat = not any(isinstance(x, tree.Loop | tk.jumps.Jump) for x in tk.walk(loop.body))
    if not (is_counted and is_flat and tk.shapes.is_index_type(counter.type)):
        return None
    changing |= variables.escaping(lanes.function)
    if (
        effects.of(test)
        or changing & variables.used(test)
        or variables.used(test.right) & variables.used(counter)
    ):
        return None
    if not any(shapes.of(each.index).is_varying for each in find(loop.body, tree.Index)):
        return None
    if effects.of(loop) & (Effect.COLLECTIVE | Effect.ATOMIC):
        return None
    trips = codegen.kernel.trips_of(loop)
    if isinstance(trips, int) and trips < lanes.count:
        return None
    values = tk.Values.of_statement(loop, codegen.analyses)
    shared = [each for each in values.accesses if each.space != "private"]

    def is_along(access: tk.Access) -> bool:
        node = access.node
        return (
            isinstance(node, tree.Index) and not access.place.calls and is_plain_element(node)
            and isinstance(node.base.type, t.Pointer) and access.space in ("global", "constant")
            and shapes.of(node.base).is_uniform and shapes.of(node.index).is_varying
            and not changing & variables.used(node)
            and not effects.of(node.base) | effects.of(node.index)
            and access.stride(values.loops[0].trip) == access.size
            and access.exact_within >= (access.size or 0) << 31
            and access.runs_on_every_trip(values.loops[0])
        )  # fmt: skip

    writes = [each for each in shared if each.writes or each.synchronizes]
    loads = [x for x in shared if is_along(x) and (not writes or _never_changes(x))]
    last = tk.body_of(loop.body)
    stores = [
        each.node
        for each in writes
        if len(writes) == 1 and is_along(each) and not each.reads
        and all(x is each or _never_changes(x) for x in shared)
        and any(getattr(getattr(x, "expr", None), "target", None) is each.node for x in last)
    ]  # fmt: skip
    nodes = [x.node for x in loads if isinstance(x.node, tree.Index)][:_MOST_SQUARES]
    store = next((each for each in stores if isinstance(each, tree.Index)), None)
    return Walk(counter, test.right, nodes, store) if nodes or store else None


def _never_changes(access: tk.Access) -> bool:
    type_ = access.object.type if access.object else t.VOID
    is_sole = (
        type_.qualifiers.restrict and isinstance(type_, t.Pointer) and type_.target.qualifiers.const
    )
    return access.space == "constant" or (is_sole and not access.writes)


class Squares:
    """The arrays of one walk, and what fills and empties them."""

    def __init__(self, walk: Walk, lanes: Lanes) -> None:
        self._walk, self._lanes = walk, lanes
        self._step = Variable(lanes.names.fresh("step"), t.INT)
        self._before: list[tree.Stmt] = []
        self._after: list[tree.Stmt] = []

    def add(self, access: tree.Index, index: tree.Expr) -> tree.Expr:
        """For one part, whose first subscripts are `index`. Gives the vector of a trip."""
        lanes, stores = self._lanes, access is self._walk.store
        assert isinstance(access.base.type, t.Pointer) and isinstance(index.type, t.Vector)
        vector, tally = lanes.vector_type(access.type), lanes.tally
        tally.note_wrapping(vector, index.type.element.size < 8)
        square = Variable(lanes.names.fresh("square"), t.Array(vector, lanes.count))
        starts = Variable(lanes.names.fresh("starts"), lanes.vector_type(index.type.element))
        wanted = Accessor(vector, access.base.type.space, stores, AccessForm.PACKED)
        moved = expression("$f($a, $p, $i)", f=_mover(wanted, starts.type, lanes.codegen).symbol,
                           a=square, p=access.base, i=starts)  # fmt: skip
        self._before += tk.declare(square), tk.declare(starts, index)
        (self._after if stores else self._before).append(tree.ExprStmt(moved))
        return expression("$a[$i]", a=square, i=self._step)

    def loop(self, first: list[tree.Stmt], trip: tree.Stmt) -> tree.Stmt:
        """`first` is what the subscripts need. It leaves the last few trips to a plain loop."""
        walk, count = self._walk, self._lanes.count
        trips = statement(
            "for (int $s = 0; $s < $n; $s++) { $trip; $k++; }",
            s=self._step, n=count, trip=trip, k=walk.counter,
        )  # fmt: skip
        assert isinstance(trips, tree.For) and isinstance(walk.bound.type, t.Scalar)
        return statement(
            "while ($k < $end && ($U)$end - ($U)$k >= $n) { $code; }",
            k=walk.counter, end=walk.bound, U=t.unsigned(walk.bound.type.bits), n=count,
            code=[*first, *self._before, replace(trips, hints=("#pragma unroll",)), *self._after],
        )  # fmt: skip


def _mover(access: Accessor, index: t.Type, codegen: Codegen) -> tree.Function:
    """Each round parts the even elements of two vectors from the odd ones."""
    count, holes = access.vector.length, holes_of(access)
    rounds = range(count.bit_length() - 1)
    lines, rows = list[str](), [f"a[{n}]" for n in range(count)]
    if not access.stores:
        rows = [f"r_{n}" for n in range(count)]
        loads = (unmasked(access, "", f"p + i.s{n:x}", codegen, holes) for n in range(count))
        lines += (f"$V {row} = {load};" for row, load in zip(rows, loads, strict=True))
    for number in rounds:
        pairs = list(zip(rows[::2], rows[1::2], strict=True))
        values = [f"($V)({a}.{half}, {b}.{half})" for half in ("even", "odd") for a, b in pairs]
        rows = [f"r{number}_{n}" for n in range(count)]
        lines += (f"$V {row} = {value};" for row, value in zip(rows, values, strict=True))
    for n, row in enumerate(rows):
        to_memory = access.stores and unmasked(access, row, f"p + i.s{n:x}", codegen, holes)
        lines.append(f"{to_memory or f'a[{n}] = {row}'};")
    return codegen.support_function(
        f"{name_of(access)}_rows",
        "A run of each lane's row, as a vector for each trip.",
        f"void $name($V *a, $P p, $I i) {{ {' '.join(lines)} }}",
        Role.SQUARE,
        **holes,
        I=index,
    )
