"""Measuring how far rounding can move each result of a kernel.

Two right versions may differ in whether `a * b - c` is rounded once or twice, and in the last bits
of `exp`. Where a sum cancels, that is a large part of a small result. To find those results, a
noisy copy of the original is run a few times, in which each inexact operation is off by a small
random amount. This is known as Monte Carlo arithmetic. What the kernel copies, or computes exactly,
does not move at all.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import count

import numpy as np

from cltrans.analysis import Analyses
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.printer.expressions import ASSIGNMENT, COMMA
from cltrans.syntax.printer.statements import TreePrinter
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import per_node, walk
from cltrans.tuning.verify.elements import TOLERANCES, Array, fields

# Each run's size of the noise, as a share of the default tolerance, and its seed.
_LOUD = [(1.0, seed) for seed in range(1, 11)]
_FAINT = [(sign / 64, seed) for seed in (1, 2) for sign in (1, -1)]  # about one last bit
NOISY_RUNS = 1 + len(_LOUD) + len(_FAINT)

_NOISE = Variable("cltrans_noise", t.Vector(t.FLOAT, 4))  # size, seed, and loop trips so far
_NOISY_TRIPS = 256  # then the noise stops, so that a loop that waits to converge can end
_OPERATIONS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide"}
_SUMS_OF_PRODUCTS = frozenset("mad dot cross mix smoothstep".split())  # these can cancel inside
_INEXACT = frozenset(
    """acos acosh acospi asin asinh asinpi atan atan2 atan2pi atanh atanpi cbrt cos cosh cospi
    degrees distance divide erf erfc exp exp10 exp2 expm1 hypot length lgamma lgamma_r log log10
    log1p log2 normalize pow pown powr radians recip rootn rsqrt sin sincos sinh sinpi sqrt tan
    tanh tanpi tgamma""".split()
)
# The error depends on the value alone, so values that are equal in a work-group stay equal.
_SCALAR_HELPERS = """
{T} cltrans_blur_{T}({T} x, float4 noise)
{{
    ulong bits = as_{U}(x);
    uint h = ((uint)bits ^ (uint)(bits >> 32)) + (uint)noise.y * 0x9E3779B9u;
    h = (h ^ h >> 16) * 0x85EBCA6Bu;
    h = (h ^ h >> 13) * 0xC2B2AE35u;
    float error = (h >> 31 ? -noise.x : noise.x) * (0.5f + (h >> 15 & 0xFFFF) / 131072.0f);
    return isfinite(x) ? x + fmax(fabs(x), ({T}){least}) * ({T})(error * {tolerance}f) : x;
}}
{T} cltrans_add_{T}({T} a, {T} b, float4 noise)
{{
    {T} sum = a + b;
    noise.x /= 8;
    return sum - a == b && sum - b == a ? sum : cltrans_blur_{T}(sum, noise);
}}
{T} cltrans_subtract_{T}({T} a, {T} b, float4 noise) {{ return cltrans_add_{T}(a, -b, noise); }}
{T} cltrans_multiply_{T}({T} a, {T} b, float4 noise)
{{
    {T} product = a * b;
    return fma(a, b, -product) == 0 ? product : cltrans_blur_{T}(product, noise);
}}
{T} cltrans_divide_{T}({T} a, {T} b, float4 noise)
{{
    {T} quotient = a / b;
    return fma(quotient, b, -a) == 0 ? quotient : cltrans_blur_{T}(quotient, noise);
}}
"""
_TYPES = {  # the integer of the same size, the least normal number, and the extension
    t.HALF: ("ushort", "HALF_MIN", "cl_khr_fp16"),
    t.FLOAT: ("uint", "FLT_MIN", ""),
    t.DOUBLE: ("ulong", "DBL_MIN", "cl_khr_fp64"),
}


def noisy_source(module: tree.Module, kernel: str) -> str:
    """The kernel and what it calls, with noise. One more argument sets the noise."""
    reachable = Analyses(module).call_graph.reachable(module.functions[kernel])
    needed = {each.name for each in reachable}
    items = (i for i in module.items if not isinstance(i, tree.Function) or i.name in needed)
    printer = _NoisyPrinter()
    text = printer.module(replace(module, items=tuple(items)))
    scalars = dict.fromkeys(t.element_of(each) for each in printer.types)
    return "".join([*map(_helpers, scalars | printer.types), text])


def rounding_of(run: Callable[[bytes], dict[str, Array]]) -> dict[str, Array]:
    """How far rounding can move each element. `run` gives the noisy kernel's buffers."""

    def run_with(size: float, seed: int) -> dict[str, Array]:
        return run(np.array([size, seed, 0, 0], np.float32).tobytes())

    def farthest(settings: list[tuple[float, int]]) -> dict[str, Array]:
        found = {name: np.zeros_like(each) for name, each in quiet.items()}
        for setting in settings:
            for name, noisy in run_with(*setting).items():
                for most, a, b in zip(*map(fields, (found[name], noisy, quiet[name])), strict=True):
                    if most.dtype.kind == "f":
                        distance = np.abs(a - b)
                        np.maximum(most, distance, out=most, where=np.isfinite(distance))
        return found

    quiet = run_with(0, 0)
    with np.errstate(all="ignore"):
        by_loud, by_faint = farthest(_LOUD), farthest(_FAINT)
    for name in quiet:
        for loud, faint in zip(fields(by_loud[name]), fields(by_faint[name]), strict=True):
            if loud.dtype.kind == "f":
                # A move that does not grow with the noise is another branch, and excuses nothing.
                loud[...] = np.where(faint > 0.75 * loud, 0, loud / 2)
    return by_loud


def _helpers(type_: t.Type) -> str:
    """A vector's call the scalar ones on each component."""
    if isinstance(type_, t.Scalar):
        unsigned, least, extension = _TYPES[type_]
        tolerance = TOLERANCES[type_.bits // 8]
        text = _SCALAR_HELPERS.format(T=type_.name, U=unsigned, least=least, tolerance=tolerance)
        return f"#pragma OPENCL EXTENSION {extension} : enable\n{text}" if extension else text
    assert isinstance(type_, t.Vector)
    text, name = "", type_.name
    for job, operands in [("blur", "a"), *((each, "ab") for each in _OPERATIONS.values())]:
        lanes = ("".join(f"{each}.s{n:x}, " for each in operands) for n in range(type_.length))
        calls = ", ".join(f"cltrans_{job}_{type_.element.name}({lane}noise)" for lane in lanes)
        parameters = "".join(f"{name} {each}, " for each in operands)
        text += f"{name} cltrans_{job}_{name}({parameters}float4 noise)\n"
        text += f"{{ return ({name})({calls}); }}\n"
    return text


class _NoisyPrinter(TreePrinter):
    """Prints `a * b` as `cltrans_multiply_float(a, b, noise)`, and hands the noise to each call."""

    def __init__(self) -> None:
        self.types: dict[t.Type, None] = {}  # those that need helpers
        self._places = count(1)
        self._is_in_function = False

    def fitted(self, text: str, indent: str) -> str:
        return text

    def statement(self, node: tree.Node, indent: str) -> str:
        if isinstance(node, tree.Function):
            self._is_in_function = True
            parameters = (*node.parameters, tree.Parameter(_NOISE))
            text = super().statement(replace(node, parameters=parameters), indent)
            self._is_in_function = False
            return text
        if isinstance(node, tree.Loop) and not _counts_trips(node):
            test = self.operand(node.condition, COMMA, indent) if node.condition else "1"
            fade = f"{_NOISE.name}.x *= ({_NOISE.name}.z += 1) < {_NOISY_TRIPS}"
            node = replace(node, condition=tree.Literal(f"({fade}, {test})", None))
        return super().statement(node, indent)

    def expression(self, expr: tree.Expr, indent: str) -> str:
        def text(operand: tree.Expr) -> str:
            return self.operand(operand, ASSIGNMENT, indent)

        if isinstance(expr, tree.Call) and expr.callee:
            return f"{expr.name}({', '.join([*map(text, expr.arguments), self._noise()])})"
        match expr if self._is_in_function and _holds_floats(expr) and _varies(expr) else None:
            case tree.Binary(op=op, left=left, right=right) if op in _OPERATIONS:
                return self._call(_OPERATIONS[op], expr.type, text(left), text(right))
            case tree.Assign(op=op, target=target, value=value) if op[:-1] in _OPERATIONS:
                if not any(
                    isinstance(n, tree.Assign | tree.Increment) or _acts(n) for n in walk(target)
                ):
                    result = self._call(_OPERATIONS[op[:-1]], expr.type, text(target), text(value))
                    return f"{text(target)} = {result}"
            case tree.Call(name=name, arguments=arguments) if name in _SUMS_OF_PRODUCTS:
                blurred = [self._call("blur", each.type, text(each)) for each in arguments]
                return f"{name}({', '.join(blurred)})"
            case tree.Call(name=name):
                if (
                    name.removeprefix("native_").removeprefix("half_").removeprefix("fast_")
                    in _INEXACT
                ):
                    return self._call("blur", expr.type, super().expression(expr, indent))
        return super().expression(expr, indent)

    def _call(self, job: str, type_: t.Type, *operands: str) -> str:
        assert isinstance(type_, t.Scalar | t.Vector)
        self.types[type_] = None
        listed = "".join(f"({type_.name})({each}), " for each in operands)
        return f"cltrans_{job}_{type_.name}({listed}{self._noise()})"

    def _noise(self) -> str:
        """With another seed for each place, or the errors of `a * b - a * b` would cancel too."""
        return f"{_NOISE.name} + (float4)(0, {16 * next(self._places)}, 0, 0)"


def _holds_floats(node: tree.Node) -> bool:
    return isinstance(node, tree.Expr) and t.is_float(t.element_of(node.type))


def _acts(node: tree.Node) -> bool:
    """Whether it is a call that must not be made twice."""
    return isinstance(node, tree.Call) and (bool(node.callee) or node.name.startswith("atom"))


@per_node
def _varies(expr: tree.Expr) -> bool:
    """A constant stays one, since it may initialise `__constant` memory."""
    names = (node.symbol for node in walk(expr) if isinstance(node, tree.Name))
    is_variable = (isinstance(s, Variable) and s.type.qualifiers.space != "constant" for s in names)
    return any(is_variable) or any(isinstance(node, tree.Call) for node in walk(expr))


def _counts_trips(loop: tree.Loop) -> bool:
    """Whether it is a `for` loop whose end depends on no float."""
    if not (isinstance(loop, tree.For) and loop.step and loop.condition):
        return False
    return not any(map(_holds_floats, walk(loop.condition)))
