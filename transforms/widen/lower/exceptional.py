"""Operations whose vector form gives the scalar result for ordinary values only.

Each becomes a small function that tests its lanes, and goes lane by lane if any is exceptional.
A GPU has no vector arithmetic to lose, so there it always goes lane by lane.
"""

import re
from dataclasses import dataclass, replace

from cltrans import toolkit as tk
from cltrans.toolkit import tree
from cltrans.toolkit import types as t

from .codegen import Codegen
from .support import any_lane

_TRIGONOMETRY = re.compile(r"(native_|half_)?(sin|cos|tan)")
_SATURATING = re.compile(r"convert_(char|short|uint)_sat(_rt.)?")
# The volatile keeps the compiler from putting the loop back on vectors.
_TESTED = """$V $name({parameters}) {{
    if (!{any}({exceptional})) return {vector};
    volatile $A held[] = {{{operands}}};
    $V result;
    for (int i = 0; i < {n}; i++) (($T *)&result)[i] = {scalar};
    return result; }}"""
_BY_COMPONENT = "$V $name({parameters}) {{ return ($V)({each}); }}"


@dataclass(frozen=True)
class GuardedForm:
    """An operation on vectors, the same on scalars, and the test that chooses between them.

    These are templates in which `{0}` and `{1}` stand for the operands.
    """

    name: str
    comment: str
    fault: tk.Fault
    vector: str
    scalar: str
    exceptional: str  # a test of the vectors; 1 is always ordinary
    operands: tuple[str, ...] = ("value",)


def form_of(expr: tree.Expr, codegen: Codegen) -> GuardedForm | None:
    """None where the plain vector form is right, whatever the lanes hold."""
    if operand := tk.conversions.open_conversion(expr):
        is_needed = codegen.kernel.conversions_may_overflow
        return _conversion(expr, operand.type, codegen.lanes) if is_needed else None
    if isinstance(expr, tree.Call) and _SATURATING.fullmatch(expr.name):
        source = expr.arguments[0].type
        is_needed = t.is_float(source) and tk.Fault.VECTOR_SATURATION in codegen.target.faults
        return _saturation(expr, source, codegen.lanes) if is_needed else None
    if expr.type == t.FLOAT and isinstance(expr, tree.Call) and _TRIGONOMETRY.fullmatch(expr.name):
        # What is written for a GPU may be built elsewhere, and by component it costs nothing.
        is_needed = (
            tk.Fault.VECTOR_TRIGONOMETRY in codegen.target.faults
            or not codegen.target.has_vector_registers
        )
        return _trigonometry(expr.name, codegen.lanes) if is_needed else None
    if isinstance(expr, tree.Binary) and tk.effects.may_trap(expr):
        assert isinstance(expr.type, t.Scalar)
        is_faster = expr.type.bits == 32 and _divides_doubles_faster(codegen.target)
        if is_faster and codegen.kernel.needs_real_division(expr):
            return _on_doubles(expr.op, expr.type, codegen.lanes)
        is_needed = expr.op == "%" and tk.Fault.VECTOR_REMAINDER in codegen.target.faults
        return _remainder(expr.type, codegen.lanes) if is_needed else None
    return None


def _trigonometry(name: str, lanes: int) -> GuardedForm:
    comment = f"{name}() of each lane by itself: on some drivers a huge one spoils the others."
    call, huge = f"{name}({{0}})", "~(fabs({0}) < 0x1p23f)"
    return GuardedForm(
        f"{name}_float{lanes}", comment, tk.Fault.VECTOR_TRIGONOMETRY, call, call, huge
    )


def _conversion(expr: tree.Expr, source: t.Type, lanes: int) -> GuardedForm:
    target, fault = expr.type, tk.Fault.VECTOR_CONVERSIONS
    assert isinstance(target, t.Scalar) and isinstance(source, t.Scalar)
    written = expr.name if isinstance(expr, tree.Call) else ""
    mode = written.removeprefix("convert_" + target.name)
    least, most = target.limits
    if mode in ("", "_rtz"):
        fits = f"({{0}} > {least - 1}.0f) & ({{0}} < {most + 1}.0f)"
    else:  # as a float, the greatest uint would round up
        fits = f"({{0}} >= {least}.0f) & ({{0}} <= {min(most, 2**32 - 256)}.0f)"
    return GuardedForm(
        f"{source.name}{lanes}_to_{target.name}{lanes}{mode}",
        "A value that is out of range gives what it gives in scalar code.",
        fault,
        vector=f"convert_{target.name}{lanes}{mode}({{0}})",
        scalar=f"{written}({{0}})" if written else "($T){0}",
        exceptional=f"~({fits})",
    )


def _saturation(call: tree.Call, source: t.Type, lanes: int) -> GuardedForm:
    assert isinstance(source, t.Scalar)
    vector = call.name.replace("_sat", f"{lanes}_sat")
    return GuardedForm(
        vector.replace("convert", f"{source.name}{lanes}_to"),
        "A NaN gives what it gives in scalar code.",
        tk.Fault.VECTOR_SATURATION,
        vector=f"{vector}({{0}})",
        scalar=f"{call.name}({{0}})",
        exceptional="isnan({0})",
    )


def _remainder(type_: t.Scalar, lanes: int) -> GuardedForm:
    return GuardedForm(
        f"remainder_{type_.name}{lanes}",
        "A division that traps leaves what it leaves in scalar code.",
        tk.Fault.VECTOR_REMAINDER,
        vector="{0} % {1}",
        scalar="{0} % {1}",
        exceptional="({1} == 0) | ({1} == -1)" if type_.kind == "signed" else "{1} == 0",
        operands=("value", "divisor"),
    )


def _divides_doubles_faster(target: tk.Target) -> bool:
    """No CPU divides integers on vectors. The target must allow 16 lanes of doubles."""
    has_doubles = "cl_khr_fp64" in dict(target.macros)
    return target.has_vector_registers and has_doubles and target.max_vector_bits >= 16 * 64


def _on_doubles(op: str, type_: t.Scalar, lanes: int) -> GuardedForm:
    """A quotient that is not whole lies at least 2^-32 of itself from the next whole number.

    So the nudge changes none of those, and keeps a whole one from falling short under fast math.
    """
    dividend, divisor = (f"convert_double{lanes}({{{n}}})" for n in range(2))
    nudged = f"{dividend} * (1 + (double)0x1p-40f)"
    quotient = f"convert_{type_.name}{lanes}({nudged} / {divisor})"
    return replace(
        _remainder(type_, lanes),
        name=f"{'quotient' if op == '/' else 'remainder'}_{type_.name}{lanes}",
        comment="Exact, and faster on doubles. A division that may trap runs as in scalar code.",
        vector=quotient if op == "/" else f"{{0}} - {quotient} * {{1}}",
        scalar=f"{{0}} {op} {{1}}",
    )


def is_tested(form: GuardedForm, codegen: Codegen) -> bool:
    """Whether the function tests its lanes, rather than always going lane by lane."""
    return form.fault in codegen.target.faults or codegen.target.has_vector_registers


def function_for(
    form: GuardedForm, given: t.Vector, result: t.Vector, codegen: Codegen
) -> tree.Function:
    operands, count = form.operands, given.length
    holes: dict[str, t.Type | tk.symbols.Symbol] = {
        "A": given,
        "S": given.element,
        "V": result,
        "T": result.element,
    }
    parameters = ", ".join(f"$A {operand}" for operand in operands)
    if is_tested(form, codegen):
        test = form.exceptional.format(*operands)
        if any_ := any_lane(codegen):
            holes["any"] = any_.symbol
        lanes = (f"((volatile $S *)&held[{n}])[i]" for n in range(len(operands)))
        text = _TESTED.format(
            parameters=parameters,
            any="$any" if any_ else "any",
            exceptional=test if given.element.bits == 32 else f"convert_int{count}({test})",
            vector=form.vector.format(*operands),
            operands=", ".join(operands),
            n=count,
            scalar=form.scalar.format(*lanes),
        )
    else:
        each = (form.scalar.format(*(f"{v}.s{n:x}" for v in operands)) for n in range(count))
        text = _BY_COMPONENT.format(parameters=parameters, each=", ".join(each))
    return codegen.support_function(form.name, form.comment, text, **holes)


def in_fours(call: tree.Call, codegen: Codegen) -> tree.Expr:
    """The call of a built-in on vectors, in pieces if the driver gets so many doubles wrong."""
    is_long = call.type == t.Vector(t.DOUBLE, codegen.lanes) and codegen.lanes > 4
    is_hit = (
        tk.Fault.EIGHT_DOUBLES in codegen.target.faults
        and call.name in tk.builtins.POWERS_AND_REMAINDERS
    )
    if not (is_long and is_hit):
        return call
    pieces = ("s0123", "s4567", "s89ab", "scdef")[: codegen.lanes // 4]
    each = ", ".join(f"{call.name}(a.{piece}, b.{piece})" for piece in pieces)
    function = codegen.support_function(
        f"{call.name}_double{codegen.lanes}",
        f"Some drivers get {call.name}() of more than four doubles wrong.",
        _BY_COMPONENT.format(parameters="$V a, $B b", each=each),
        V=call.type.plain,
        B=call.arguments[1].type.plain,
    )
    return tk.call(function, *call.arguments)
