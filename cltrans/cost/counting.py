"""Counting what a device does to run some code, whether a person or a pass wrote it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from enum import Enum, auto

from cltrans.analysis import Analyses
from cltrans.analysis.jumps import Jump, body_of
from cltrans.cost.calls import is_geometric, is_library_call, is_root
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import Kind, kind_of
from cltrans.syntax.visit import as_written, children, find

UNKNOWN_TRIPS, _UNROLLED_TRIPS = 16, 16
_SHUFFLED_SOURCES = 4


class Unit(Enum):
    """One of these on vectors stands for a register's worth."""

    INTEGER = auto()
    FLOAT = auto()
    DIVISION = auto()  # or a root
    LIBRARY_CALL = auto()
    LOAD = auto()
    STORE = auto()
    BRANCH = auto()
    TRIP = auto()  # of a loop, which must wait for the trip before
    DRIVER_CALL = auto()  # an image or an atomic
    BARRIER = auto()
    LANE = auto()  # a number goes into a vector, or comes out of one
    CONVERSION = auto()  # one that saturates or rounds, which drivers do at length
    SHORT_VECTOR = auto()  # of four or fewer
    VECTOR = auto()
    VECTOR_DIVISION = auto()
    VECTOR_LIBRARY_CALL = auto()
    VECTOR_ACCESS = auto()


Counts = Counter[Unit]
# How often a branch is taken, or which share of its trips a loop makes. None means as usual.
Chance = Callable[[tree.If | tree.Loop, tree.Function], float | None]


def scaled(counts: Counts, factor: float) -> Counts:
    return Counter({unit: count * factor for unit, count in counts.items()})


class Counting:
    """`functions` are those that the code may call, where the module lacks them.

    `weights` scale single expressions with their operands, or the bodies of functions. Without one,
    both sides of a `?:` count in full.
    """

    def __init__(
        self,
        analyses: Analyses,
        register_bits: int,
        chance: Chance,
        functions: Iterable[tree.Function] = (),
        weights: Mapping[tree.Node, float] | None = None,
        unknown_trips: int = UNKNOWN_TRIPS,
    ) -> None:
        self._constant, self._bits, self._chance = analyses.constants.value, register_bits, chance
        self._functions = analyses.module.functions | {each.name: each for each in functions}
        self._known: dict[str, Counts] = {}
        self._weights, self._unknown_trips = weights or {}, unknown_trips

    def of(self, function: tree.Function) -> Counts:
        if function.name not in self._known:
            counts = self._block(body_of(function.body), function)
            self._known[function.name] = scaled(counts, self._weights.get(function, 1))
        return self._known[function.name]

    def _block(self, statements: Iterable[tree.Stmt], function: tree.Function) -> Counts:
        total, reach = Counts(), 1.0
        for node in statements:
            own = Counts()
            if isinstance(node, tree.If):
                leaves = isinstance(next(reversed(body_of(node.then)), None), Jump)
                taken = self._chance(node, function)
                if taken is None:
                    taken = 0.5 if node.otherwise else 0.1 if leaves else 0.9
                own += self._expression(node.condition) + Counts([Unit.BRANCH])
                own += scaled(self._block(body_of(node.then), function), taken)
                own += scaled(self._block(body_of(node.otherwise), function), 1 - taken)
                total += scaled(own, reach)
                reach *= 1 - taken * leaves
                continue
            if isinstance(node, tree.Loop):
                own = self._loop(node, function)
            elif isinstance(node, tree.Switch):
                cases = sum(1 for _ in find(node, tree.Case))
                own = scaled(self._block(body_of(node.body), function), 1 / max(cases, 1))
            elif isinstance(node, tree.Block):
                own = self._block(node.statements, function)
            else:
                own = self._expression(node)
            total += scaled(own, reach)
        return total

    def _loop(self, loop: tree.Loop, function: tree.Function) -> Counts:
        trip, trips = self._block(body_of(loop.body), function), self._trips(loop)
        if trips and (size := _filled_bytes(loop)):  # compilers make it a `memset`
            return Counts({Unit.VECTOR_ACCESS: -(-8 * size * trips // self._bits)})
        if trips is None or trips > _UNROLLED_TRIPS:
            heads = (each for each in children(loop) if isinstance(each, tree.Expr))
            trip = sum(map(self._expression, heads), trip + Counts([Unit.TRIP]))
        share = self._chance(loop, function)
        trips = self._unknown_trips if trips is None else trips
        return scaled(trip, trips * (1 if share is None else share))

    def _trips(self, loop: tree.Loop) -> int | None:
        """Of a loop that counts by one between two constants, or of a macro's `while (0)`."""
        if isinstance(loop, tree.DoWhile) and loop.condition:
            return 1 if self._constant(loop.condition) == 0 else None
        if not isinstance(loop, tree.For) or not isinstance(loop.step, tree.Increment):
            return None
        starts = (x.initializer for x in find(loop.start, tree.Declarator)) if loop.start else ()
        writes = (x.value for x in find(loop.start, tree.Assign)) if loop.start else ()
        start, test = next(filter(None, [*starts, *writes]), None), loop.condition
        if not start or not isinstance(test, tree.Binary):
            return None
        first, last = self._constant(start), self._constant(test.right)
        return (
            None if first is None or last is None else abs(last - first) + (test.op in ("<=", ">="))
        )

    def _expression(self, root: tree.Node) -> Counts:
        total, pending = Counts(), [root]
        while pending:
            node = pending.pop()
            if node in self._weights and node is not root:
                total += scaled(self._expression(node), self._weights[node])
                continue
            if isinstance(node, tree.Assign | tree.Increment) and _is_memory(node.target):
                total += self._access(node.target, Unit.STORE)
                pending += [node.target] if node.op != "=" else children(node.target)
                pending += children(node)[1:]
            elif isinstance(node, tree.AddressOf):
                pending += children(node.operand)
            elif isinstance(node, tree.VectorLiteral) and (sources := _shuffled(node)):
                total[Unit.VECTOR] += sources * self._registers(node.type)
                continue
            elif not isinstance(node, tree.SizeOf):
                pending += children(node)
            if isinstance(node, tree.Expr):
                total += self._own(node)
        return total

    def _own(self, node: tree.Expr) -> Counts:
        """Without its operands."""
        if isinstance(node, tree.Call):
            return self._call(node)
        if _is_memory(node):
            return self._access(node, Unit.LOAD)
        if isinstance(node, tree.VectorLiteral):
            parts = [each for each in node.parts if any(find(each, tree.Name))]
            return Counts({Unit.LANE: len(parts) if parts[1:] else 0})
        if isinstance(node, tree.Member) and getattr(node.base.type, "length", 0) > 4:
            return Counts([Unit.VECTOR if isinstance(node.type, t.Vector) else Unit.LANE])
        if isinstance(node, tree.Convert | tree.Cast):
            is_real = t.is_float(node.type) != t.is_float(node.operand.type)
            return Counts({Unit.FLOAT: is_real and not isinstance(node.type, t.Vector)})
        if not isinstance(node, tree.Unary | tree.Binary | tree.Conditional | tree.Assign):
            return Counts()
        if getattr(node, "op", "") in ("=", ",") or not any(find(node, tree.Name)):
            return Counts()
        if getattr(node, "op", "").rstrip("=") in ("/", "%"):
            return self._division(node)
        return self._operation(node)

    def _operation(self, node: tree.Expr, times: int = 1) -> Counts:
        types = [node.type, *(x.type for x in children(node) if isinstance(x, tree.Expr))]
        if registers := max(map(self._registers, types)):
            is_short = all(getattr(each, "length", 1) <= 4 for each in types)
            return Counts({Unit.SHORT_VECTOR if is_short else Unit.VECTOR: registers * times})
        return Counts({Unit.FLOAT if any(map(t.is_float, types)) else Unit.INTEGER: times})

    def _division(self, node: tree.Expr) -> Counts:
        registers, divisor = self._registers(node.type), children(node)[-1]
        if t.is_float(t.element_of(node.type)):
            return Counts({Unit.VECTOR_DIVISION if registers else Unit.DIVISION: registers or 1})
        if not any(find(divisor, tree.Name)):
            return self._operation(node, times=3)
        lanes = getattr(node.type, "length", 1)  # no CPU divides integers on vectors
        return Counts({Unit.DIVISION: lanes, Unit.LANE: 2 * lanes * bool(registers)})

    def _call(self, call: tree.Call) -> Counts:
        kind, registers = kind_of(call), self._registers(call.type)
        if call.callee:
            return self.of(self._functions[call.name])
        if call.name.startswith(("vload", "vstore")):
            moved = call.arguments[0] if kind is Kind.WRITES else call
            return Counts({Unit.VECTOR_ACCESS: self._registers(moved.type) or 1})
        if is_root(call):
            return self._division(call)
        if is_library_call(call) or (kind is Kind.WRITES and t.is_float(t.element_of(call.type))):
            return Counts(
                {Unit.VECTOR_LIBRARY_CALL if registers else Unit.LIBRARY_CALL: registers or 1}
            )
        if is_geometric(call):
            return Counts({Unit.FLOAT: 6, Unit.DIVISION: call.name not in ("dot", "cross")})
        if kind is Kind.WORK_ITEM or call.name.startswith(("as_", "get_")):
            return Counts()
        if call.name.startswith("convert_") and ("_sat" in call.name or "_rt" in call.name):
            return Counts({Unit.CONVERSION: self._registers(call.arguments[0].type) or 1})
        if isinstance(call.type, t.Vector) and self._goes_by_lane(call):
            return Counts({Unit.LANE: call.type.length})
        if kind in (Kind.ELEMENTWISE, Kind.PURE):
            return self._operation(call)
        return Counts([Unit.BARRIER if kind is Kind.COLLECTIVE else Unit.DRIVER_CALL])

    def _goes_by_lane(self, call: tree.Call) -> bool:
        """Drivers count bits so. Only AVX-512 converts between floats and 64-bit integers."""
        if not call.name.startswith("convert_") or self._bits not in (128, 256):
            return call.name in ("popcount", "clz")
        ends = [t.element_of(each.type) for each in (call, call.arguments[0])]
        return any(map(t.is_float, ends)) and any(t.is_integer(x) and x.size == 8 for x in ends)

    def _access(self, node: tree.Expr, unit: Unit) -> Counts:
        base = as_written(children(node)[0])  # type: ignore[arg-type]
        if node.type.qualifiers.space in (None, "private") and isinstance(base, tree.Cast):
            return Counts([Unit.LANE])
        if registers := self._registers(node.type):
            return Counts({Unit.VECTOR_ACCESS: registers})
        return Counts({unit: max((node.type.size or 0) // 8, 1)})

    def _registers(self, type_: t.Type) -> int:
        return -(-8 * type_.size // self._bits) if isinstance(type_, t.Vector) else 0


def _filled_bytes(loop: tree.Loop) -> int:
    """On each trip, by a loop whose body is `a[i] = 0`."""
    match body_of(loop.body):
        case [tree.ExprStmt(expr=tree.Assign(op="=", target=tree.Index() as target, value=value))]:
            is_plain = isinstance(as_written(target.index), tree.Name)
            return (target.type.size or 0) * (is_plain and not any(find(value, tree.Name)))
    return 0


def _is_memory(node: tree.Node) -> bool:
    """Not a fixed place in private memory, which a register holds."""
    is_access = isinstance(node, tree.Index | tree.Dereference) or getattr(node, "arrow", False)
    if not is_access or not isinstance(node, tree.Expr) or isinstance(node.type, t.Array):
        return False
    is_fixed = not isinstance(node, tree.Index) or isinstance(node.index, tree.Literal)
    return not (is_fixed and node.type.qualifiers.space in (None, "private"))


def _shuffled(literal: tree.VectorLiteral) -> int:
    """The number of vectors that it is picked from, if it is no more than that."""
    bases = [as_written(each.base) for each in literal.parts if isinstance(each, tree.Member)]
    sources = {each.symbol for each in bases if isinstance(each, tree.Name)}
    is_picked = len(bases) == len(literal.parts) and all(isinstance(x, tree.Name) for x in bases)
    return len(sources) if is_picked and len(sources) <= _SHUFFLED_SOURCES else 0
