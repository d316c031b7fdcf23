"""Expressions on vectors, with C's scalar meaning in every lane."""

import re
from collections.abc import Callable
from dataclasses import replace

from cltrans import toolkit as tk
from cltrans.toolkit import expression, tree
from cltrans.toolkit import types as t

from .. import forms
from ..forms import has_vector
from ..tally import Work
from . import exceptional
from .absolute import written_out
from .addresses import strided
from .lanes import Lanes, Mask
from .memory import Memory
from .narrowing import narrow_type, narrowed
from .scalar import LaneByLane

# Gives the call of a helper's widened clone, or None if it has none.
CallClone = Callable[["Vectorizer", tree.Call], tree.Expr | None]


class Vectorizer:
    """Translates the expressions of one statement, for one part, under one mask."""

    def __init__(
        self, lanes: Lanes, memory: Memory, call_clone: CallClone, part: int, mask: Mask | None
    ) -> None:
        self.lanes, self.memory, self.part, self.mask = lanes, memory, part, mask
        self.by_lane = LaneByLane(lanes, part, mask, self.direct)
        self._call_clone = call_clone
        self._shape = lanes.shapes.of

    @property
    def active(self) -> tree.Expr:
        """This part's mask, where there is one."""
        assert self.mask
        return expression("$m", m=self.mask[self.part])

    def operand(self, expr: tree.Expr) -> tree.Expr:
        """A vector, or a scalar that an operator or an assignment may spread over the lanes."""
        if not self._shape(expr).is_uniform:
            return self.vector(expr)
        written = tk.as_written(expr)
        if expr.type == t.BOOL and written is not expr:
            written = expression("(bool)$v", v=written)
        # Spread over a vector, `true` would become -1.
        return expression("(int)$v", v=written) if written.type == t.BOOL else written

    def vector(self, expr: tree.Expr) -> tree.Expr:
        if self._shape(expr).is_uniform:
            return self._splat(self.operand(expr), expr.type)
        return self.direct(expr) or self.by_lane.vector(expr)

    def direct(self, expr: tree.Expr) -> tree.Expr | None:
        """The vector, unless the outermost operation has to run lane by lane."""
        if not has_vector(expr.type):
            return None
        if self._shape(expr).is_affine:
            return self._ramp(expr, expr.type)
        if held := self.lanes.vector_of(expr, self.part) or self.memory.in_squares.get(
            (expr, self.part)
        ):
            return held
        if access := strided(expr, self.lanes.shapes):
            if access.stride == 1:
                return self.memory.contiguous(access, self.part, self.mask)
            loaded = self.memory.strided_load(access, self.part, self.mask)
            if loaded or not access.wraps:
                return loaded
        if isinstance(expr, tree.Index) and self.memory.is_by_subscript(expr):
            if self.lanes.codegen.kernel.is_mostly_a_run(expr):
                return self.memory.run_load(expr, self.vector(expr.index), self.part, self.mask)
            if self.mask:
                index = self.vector(expr.index)
                return self.memory.masked_gather(expr, index, self.part, self.mask)
        if isinstance(expr, tree.Call) and expr.callee:
            return self._call_clone(self, expr)
        if not forms.has_vector_form(expr) or (
            self.lanes.codegen.kernel.is_exact and forms.is_approximate(expr)
        ):
            return None
        if forms.is_truth(expr):
            zero, one = (self._splat(expression(digit), t.INT) for digit in "01")
            return self.blend(zero, one, self.truth(expr))
        form = exceptional.form_of(expr, self.lanes.codegen)
        if isinstance(expr, tree.Convert | tree.Cast):
            return self._guarded(expr, form) if form else self._conversion(expr)
        narrows = self.lanes.codegen.target.has_vector_registers
        if narrows and isinstance(expr, tree.Binary) and (type_ := narrow_type(expr)):
            return self._narrowed(expr, type_)
        self.lanes.note(Work.MATHS if forms.is_costly(expr) else Work.ARITHMETIC)
        if forms.is_costly(expr) and self.lanes.has_data_mask:
            self.lanes.note(Work.DIVERGENCE)
        if form:
            return self._guarded(expr, form)
        match expr:
            case tree.Unary():
                return tk.typed(replace(expr, operand=self.vector(expr.operand)))
            case tree.Binary():
                return self._binary(expr)
            case tree.Conditional():
                return self._choice(expr.condition, expr.then, expr.otherwise)
        assert isinstance(expr, tree.Call)
        return self._builtin(expr)

    def truth(self, expr: tree.Expr) -> tree.Expr:
        """A mask of the lanes in which `expr` is not zero."""
        if self._shape(expr).is_uniform:
            value = expr if forms.is_truth(tk.as_written(expr)) else expression("!!$e", e=expr)
            is_int = isinstance(value, tree.Binary | tree.Unary | tree.Call)
            return self._splat(expression("-$v" if is_int else "-!!$v", v=value), t.INT)
        if not (forms.is_truth(expr) and forms.has_vector_form(expr)):
            test = expr if has_vector(expr.type) else expression("!!$e", e=expr)
            value = self.vector(test) if test is expr else self.by_lane.vector(test)
            return self._resized(expression("$v != 0", v=self._comparable(value)), t.INT)
        self.lanes.note(Work.ARITHMETIC)
        match expr:
            case tree.Binary(op=op) if op in tk.operators.COMPARISONS:
                left, right = self.operand(expr.left), self.operand(expr.right)
                return self._resized(tk.typed(replace(expr, left=left, right=right)), t.INT)
            case tree.Binary():
                left, right = self.truth(expr.left), self.truth(expr.right)
                return expression(f"$a {expr.op[0]} $b", a=left, b=right)
            case tree.Unary():
                return inverted(self.truth(expr.operand))
            case tree.Convert() | tree.Cast():
                return self.truth(expr.operand)
        assert isinstance(expr, tree.Call)
        return self._resized(tk.call(expr.name, *[self.vector(a) for a in expr.arguments]), t.INT)

    def blend(self, old: tree.Expr, new: tree.Expr, mask: tree.Expr) -> tree.Expr:
        """`new` where the mask is set. `select` needs mask lanes as wide as the values'."""
        assert isinstance(new.type, t.Vector)
        return tk.call("select", old, new, self._resized(mask, t.signed(new.type.element.bits)))

    def addend(self, expr: tree.Expr) -> tree.Expr:
        """An operand of a sum. A uniform product is spread first, so it fuses as it did."""
        if not (tk.operators.is_product(expr) and self._shape(expr).is_uniform):
            return self.operand(expr)
        if isinstance(expr, tree.Unary):
            return tk.typed(replace(expr, operand=self.addend(expr.operand)))
        assert isinstance(expr, tree.Binary)
        return tk.typed(replace(expr, left=self.vector(expr.left), right=self.operand(expr.right)))

    def _comparable(self, vector: tree.Expr) -> tree.Expr:
        """`0` outranks the elements of a vector that is narrower than `int`."""
        assert isinstance(vector.type, t.Vector)
        return self._resized(vector, t.promoted(vector.type.element))

    def _splat(self, scalar: tree.Expr, type_: t.Type) -> tree.Expr:
        return tk.typed(tree.VectorLiteral((scalar,), type=self.lanes.vector_type(type_)))

    def _resized(self, vector: tree.Expr, element: t.Scalar) -> tree.Expr:
        wanted = self.lanes.vector_type(element)
        return vector if vector.type == wanted else tk.call(f"convert_{wanted.name}", vector)

    def _ramp(self, expr: tree.Expr, type_: t.Scalar) -> tree.Expr:
        """An affine value in full. `type_` must hold it."""
        stride, count = self._shape(expr).stride or 0, self.lanes.count
        steps = ", ".join(str((self.part * count + lane) * stride) for lane in range(count))
        first = "$first" if tk.as_written(expr).type == type_ else "($T)$first"
        vector = self.lanes.vector_type(type_)
        return expression(f"{first} + ($V)({steps})", first=expr, T=vector.element, V=vector)

    def _conversion(self, expr: tree.Convert | tree.Cast) -> tree.Expr:
        source, target = expr.operand, expr.type
        assert isinstance(target, t.Scalar)
        # An id fits an int, whose vectors are half as wide and convert much faster.
        value = self._ramp(source, t.INT) if self._shape(source).bounded else self.vector(source)
        return self._resized(value, target)

    def _guarded(self, expr: tree.Expr, form: exceptional.GuardedForm) -> tree.Expr:
        *others, tested = [
            self.vector(each) for each in tk.visit.children(expr) if isinstance(each, tree.Expr)
        ]
        codegen, given = self.lanes.codegen, tested.type
        assert isinstance(given, t.Vector)
        if self.mask and exceptional.is_tested(form, codegen):
            # What an inactive lane holds must not send the others down the slow path.
            tested = self._one_where_inactive(tested)
        given, result = self.lanes.vector_type(given.element), self.lanes.vector_type(expr.type)
        return tk.call(exceptional.function_for(form, given, result, codegen), *others, tested)

    def _one_where_inactive(self, vector: tree.Expr) -> tree.Expr:
        ones = self._splat(expression("1"), t.element_of(vector.type))
        return self.blend(ones, vector, self.active)

    def _narrowed(self, expr: tree.Binary, type_: t.Scalar) -> tree.Expr:
        """A CPU fits twice as many of these lanes into a register."""
        for node in tk.walk(expr, lambda node: isinstance(node, tree.Binary)):
            if isinstance(node, tree.Binary):
                self.lanes.note(Work.ARITHMETIC)
        return self._resized(
            narrowed(expr, type_, lambda byte: self._resized(self.vector(byte), type_)), t.INT
        )

    def _binary(self, expr: tree.Binary) -> tree.Expr:
        assert isinstance(expr.type, t.Scalar)
        if forms.is_sum(expr):
            left, right = self.addend(expr.left), self.addend(expr.right)
        elif expr.op in tk.operators.SHIFTS:
            left, right = self.vector(expr.left), self.shift_count(expr.right, expr.type)
        elif tk.effects.may_trap(expr) and self.mask:
            left, right = self.operand(expr.left), self._one_where_inactive(self.vector(expr.right))
        else:
            left, right = self.operand(expr.left), self.operand(expr.right)
        if not isinstance(left.type, t.Vector) and not isinstance(right.type, t.Vector):
            left = self._splat(left, expr.type)
        return tk.typed(replace(expr, left=left, right=right))

    def shift_count(self, count: tree.Expr, shifted: t.Scalar) -> tree.Expr:
        value = self.operand(count)
        if isinstance(value.type, t.Vector):
            return self._resized(value, shifted)
        fits = isinstance(value, tree.Literal) or value.type == shifted
        return value if fits else expression("($T)$v", T=shifted.plain, v=value)

    def _choice(self, test: tree.Expr, then: tree.Expr, otherwise: tree.Expr) -> tree.Expr:
        chosen, other = self.vector(then), self.vector(otherwise)
        if self._shape(test).is_uniform:
            return expression("$c ? $a : $b", c=test, a=chosen, b=other)
        return self.blend(other, chosen, self.truth(test))

    def _builtin(self, expr: tree.Call) -> tree.Expr:
        if expr.name == "select":
            otherwise, then, test = expr.arguments
            if isinstance(test, tree.Convert):
                test = expression("($T)$v", T=test.type, v=test)
            return self._choice(test, then, otherwise)
        name = expr.name
        if found := re.fullmatch(r"(convert|as)_\w+?((?:_sat)?(?:_rt.)?)", name):
            name = f"{found[1]}_{self.lanes.vector_type(expr.type).name}{found[2]}"
        # Scalars are spread even where an overload takes them: Oclgrind misreads those of `clamp`.
        arguments = [self.vector(argument) for argument in expr.arguments]
        call = tk.typed(replace(expr, name=name, arguments=tuple(arguments)))
        assert isinstance(call, tree.Call)
        return written_out(call, self.lanes.codegen) or exceptional.in_fours(
            call, self.lanes.codegen
        )


def inverted(mask: tree.Expr) -> tree.Expr:
    if isinstance(mask, tree.Unary) and mask.op == "~":
        return mask.operand
    return expression("~$m", m=mask)
