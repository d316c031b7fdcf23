"""Where the lanes' variables live, and one lane's view of them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, reduce
from typing import TypeVar

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle, Variable, expression, find, statement, tree, variables
from cltrans.toolkit import types as t

from ..forms import has_vector
from ..tally import Tally, Work
from .codegen import Codegen

N = TypeVar("N", bound=tree.Node)
Lane = int | Variable  # a fixed lane, or the counter of a loop over them
Mask = tuple[Variable, ...]  # for each part, -1 in the lanes that are active


def writable(type_: t.Type) -> t.Type:
    if isinstance(type_, t.Array):
        return t.Array(writable(type_.element), type_.length, type_.bound)
    return type_.plain.qualified(t.Qualifiers(volatile=type_.qualifiers.volatile))


def _of(array: t.Type, element: t.Type) -> t.Type:
    return (
        t.Array(_of(array.element, element), array.length, array.bound)
        if isinstance(array, t.Array)
        else element
    )


class Lanes:
    """The state of lowering one function.

    Its lanes are held as `parts` vectors of `count` lanes each. A uniform or affine variable stays
    as it is and holds the first lane's value. A varying scalar becomes a vector for each part (a
    `bool` as 0 or 1 in an `int`), and an array of scalars an array of vectors. What has no vector
    form, or is reached by a pointer, is held once for each lane.
    """

    def __init__(
        self,
        function: tree.Function,
        shapes: tk.uniformity.Uniformity,
        codegen: Codegen,
        names: tk.Names,
        parts: int,
    ) -> None:
        self.function, self.shapes, self.codegen, self.names = function, shapes, codegen, names
        self.count, self.parts = codegen.lanes, range(parts)
        self.out: list[tree.Stmt] = []
        self.tally, self.weight = Tally(), 1
        self.has_data_mask = False  # the current mask depends on data, not only on the lanes' ids
        self.storage: dict[tk.symbols.Symbol, tuple[Variable, ...]] = {}
        switched = {v for s in find(function, tree.Switch) for v in variables.assigned(s)}
        self._in_arrays: set[tk.symbols.Symbol] = {v for v in switched if v.type == t.BOOL}
        self._in_arrays |= variables.escaping(function)
        self._in_arrays |= {
            each.symbol
            for node in find(function, tree.Declaration)
            for each in node.declarators
            if isinstance(each.symbol.type, t.Array) and (each.initializer or node.definition)
        }
        self._of_vectors: set[tk.symbols.Symbol] = set()  # arrays whose elements hold every lane's
        written = (variables.written_object(node) for node in tk.walk(function))
        self.written = {
            v
            for each in written
            if each
            for v in variables.used(each)
            if isinstance(v.type, t.Pointer | t.Array)
        }
        self.counter = Variable(names.fresh("lane"), t.INT)

    @cached_property
    def accesses(self) -> dict[tree.Expr, tk.Access]:
        """The function's loads and stores, with their addresses as polynomials."""
        return {
            each.node: each for each in tk.Values(self.function, self.codegen.analyses).accesses
        }

    def note(self, work: Work, amount: int = 1) -> None:
        self.tally.work[work] += amount * self.weight
        self.tally.vector_operations += work in (Work.ARITHMETIC, Work.MATHS) and self.weight > 0

    @contextmanager
    def collecting(self) -> Iterator[list[tree.Stmt]]:
        """Divert what is emitted into a list."""
        outer, self.out = self.out, []
        try:
            yield self.out
        finally:
            self.out = outer

    def vector_type(self, type_: t.Type) -> t.Vector:
        assert isinstance(type_, t.Scalar)
        element = t.INT if type_ == t.BOOL else t.Scalar(type_.name, type_.kind, type_.bits)
        return t.Vector(element, self.count)

    def fresh(self, name: str, type_: t.Type) -> tuple[Variable, ...]:
        """A new variable for each part."""
        wanted = [f"{name}_{part}" for part in self.parts] if len(self.parts) > 1 else [name]
        return tuple(Variable(self.names.fresh(each), type_) for each in wanted)

    def held(self, name: str, value: tree.Expr) -> Variable:
        """A variable with `value`, evaluated once, here."""
        if isinstance(value, tree.Name) and isinstance(value.symbol, Variable):
            return value.symbol
        variable = Variable(self.names.fresh(name), value.type.plain)
        self.out.append(tk.declare(variable, value))
        return variable

    def stand_in(self, store: Variable, type_: t.Type) -> tree.Expr:
        """A scalar of this type for code that runs lane by lane, whose lanes `store` holds."""
        variable = Variable(store.name, type_)
        self.storage[variable] = (store,) * len(self.parts)
        return expression("$v", v=variable)

    def allocate(
        self, symbol: tk.symbols.Symbol, at: tree.Node, rename: bool = False
    ) -> tuple[Variable, ...]:
        """The storage of a varying variable. It keeps its name where it can."""
        if (
            symbol.attributes
            or isinstance(symbol.type, t.Handle)
            or t.has_const_member(symbol.type)
        ):
            raise Obstacle(f"'{symbol.name}' cannot be held once for each lane", at)
        type_: t.Type = t.Array(writable(symbol.type), self.count)
        # A volatile stays one, since it keeps the compiler from rearranging the arithmetic.
        volatile = t.Qualifiers(volatile=symbol.type.qualifiers.volatile)
        if has_vector(symbol.type) and symbol not in self._in_arrays:
            const = t.Qualifiers(const=symbol.type.qualifiers.const)
            type_ = self.vector_type(symbol.type).qualified(const | volatile)
        element = t.innermost(symbol.type)
        is_of_vectors = (
            element is not symbol.type
            and has_vector(element)
            and element not in (t.BOOL, t.HALF)
            and symbol not in self._in_arrays
        )
        if is_of_vectors:
            type_ = _of(symbol.type, self.vector_type(element).qualified(volatile))
        if rename or len(self.parts) > 1:
            self.storage[symbol] = self.fresh(symbol.name + "_lanes" * rename, type_)
        else:
            self.storage[symbol] = (Variable(symbol.name, type_),)
        self._of_vectors.update(self.storage[symbol] if is_of_vectors else ())
        return self.storage[symbol]

    def vector_of(self, expr: tree.Expr, part: int) -> tree.Expr | None:
        """The vector that holds `expr`: a variable, or an array's element that all lanes name."""
        held = self.storage.get(variables.root_variable(expr) or self.counter)
        if isinstance(expr, tree.Name):
            is_vector = held and isinstance(held[part].type, t.Vector)
            return expression("$v", v=held[part]) if held and is_vector else None
        if not held or held[part] not in self._of_vectors or not has_vector(expr.type):
            return None
        subscripts = []
        while isinstance(expr, tree.Index):
            subscripts.append(expr.index)
            expr = tk.as_written(expr.base)
        if not all(self.shapes.of(each).is_uniform for each in subscripts):
            return None
        start = expression("$v", v=held[part])
        return reduce(lambda a, i: expression("$a[$i]", a=a, i=i), reversed(subscripts), start)

    def component(self, vector: Variable | tree.Expr, lane: Lane) -> tree.Expr:
        assert isinstance(vector.type, t.Vector)
        if isinstance(lane, int):
            return expression(f"$v.s{lane:x}", v=vector)
        # OpenCL C has no subscript on vectors.
        element = vector.type.element.qualified(vector.type.qualifiers)
        return expression("(($T *)&$v)[$lane]", T=element, v=vector, lane=lane)

    def view(self, code: N, part: int, lane: Lane) -> N:
        """Scalar code as one lane runs it."""

        def substitute(node: tree.Node) -> tree.Node:
            if isinstance(node, tree.Index) and has_vector(node.type):
                is_vector = variables.root_variable(node) in self._of_vectors
                return self.component(tk.checked(node), lane) if is_vector else node
            if not isinstance(node, tree.Name):
                return node
            if node.symbol in self.storage:
                store = self.storage[node.symbol][part]
                if store in self._of_vectors:
                    return expression("$a", a=store)
                if isinstance(store.type, t.Array):
                    return expression("$a[$lane]", a=store, lane=lane)
                value = self.component(store, lane)
                return expression("(bool)$v", v=value) if node.type == t.BOOL else value
            shape = self.shapes.of_variable(node.symbol)
            return self._stepped(node, shape, part, lane) if shape.is_affine else node

        return tk.checked(tk.rewrite(code, substitute))

    def _stepped(
        self, first: tree.Expr, shape: tk.shapes.Shape, part: int, lane: Lane
    ) -> tree.Expr:
        stride = shape.stride or 0
        fixed = part * self.count + (lane if isinstance(lane, int) else 0)
        if not fixed and isinstance(lane, int):
            return first
        # A signed value that may wrap must not overflow on the way.
        wraps = not shape.exact and t.is_integer(first.type) and first.type.kind == "signed"
        value = first
        if wraps and isinstance(first.type, t.Scalar):
            value = expression("($U)$v", U=t.unsigned(first.type.bits), v=first)
        value = shifted(value, fixed * stride)
        if not isinstance(lane, int):
            step = "$lane" if abs(stride) == 1 else f"{abs(stride)} * $lane"
            value = expression(f"$v {'-' if stride < 0 else '+'} {step}", v=value, lane=lane)
        return expression("($T)$v", T=first.type.plain, v=value) if wraps else value

    def for_each_lane(
        self, part: int, mask: Mask | None, code: Callable[[Lane], tree.Stmt]
    ) -> tree.Stmt:
        """A loop that runs `code` for the active lanes of a part, in order."""
        lane = self.counter
        body = code(lane)
        if mask:
            body = tree.If(self.component(mask[part], lane), body)
        loop = statement("for (int $l = 0; $l < $n; $l++) $b;", l=lane, n=self.count, b=body)
        assert isinstance(loop, tree.For)
        is_small = not any(find(body, tree.Loop)) and not any(
            c.callee for c in find(body, tree.Call)
        )
        return replace(loop, hints=("#pragma unroll",) * is_small)


def shifted(value: tree.Expr, by: int) -> tree.Expr:
    return expression(f"$v {'-' if by < 0 else '+'} {abs(by)}", v=value) if by else value
