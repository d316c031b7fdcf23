"""The pass. The new entry has a `const` variable for each argument whose value is given."""

import struct
from collections.abc import Mapping
from dataclasses import dataclass, replace
from numbers import Real
from sys import float_info

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle, formula, symbols, tree, types

Number = int | float
_SMALL = 64  # such an argument is more likely a radius or a count of channels than a size
_CONST = types.Qualifiers(const=True)


@dataclass(frozen=True)
class Constants(tk.KernelPass):
    """Add a copy of the kernel for launches with these values, as in `constants:radius=3`."""

    name = "constants"
    search_rank = 2
    open_options = "values"
    values: Mapping[str, Number] | tuple[tuple[str, Number], ...] = ()
    force: bool = False  # it makes no test of profit, so there is none to skip

    def __post_init__(self) -> None:
        pairs: list[tuple[str, Number]] = []
        for name, value in dict(self.values).items():
            is_number = isinstance(value, Real | int | float) and abs(value) <= float_info.max
            if not str(name).isidentifier() or not is_number:
                raise tk.UsageError(f"constants takes NAME=NUMBER, not {name}={value!r}")
            pairs.append((name, int(value) if hasattr(value, "__index__") else float(value)))
        object.__setattr__(self, "values", tuple(pairs))

    @classmethod
    def search_space(cls, target: tk.Target, launch: tk.Launch) -> tk.SearchSpace | None:
        found = {}
        for each, raw in zip(launch.parameters, launch.arguments, strict=False):
            if each.kind == "value" and each.length == 1 and (each.dtype or "f")[0] != "f":
                span = 1 << 8 * (each.size or 0)
                is_negative = (each.dtype or "")[0] == "i" and raw >= span // 2
                found[each.name] = raw - span * is_negative
        integers = tuple(found.items())
        small = tuple(pair for pair in integers if abs(pair[1]) <= _SMALL)
        choices = [each for each in dict.fromkeys((small, integers)) if each]
        return {"values": choices} if choices else None

    def rewrite_kernel(
        self, context: tk.PassContext, names: tk.Names, module: tree.Module, kernel: tree.Function
    ) -> tk.Rewrite:
        values, parameters = dict(self.values), [each.symbol for each in kernel.parameters]
        if not values:
            raise Obstacle("name the values, as in constants:radius=3, or run tune")
        if not (fixed := [each for each in parameters if each.name in values]):
            raise Obstacle(f"it has no argument {' or '.join(map(repr, values))}")
        tk.require_readable(kernel, context.analyses)
        changing, own = tk.assigned(kernel) | tk.escaping(kernel), names.fork()
        # With symbols of its own, a `const` that follows from the values is a constant here.
        variables: dict[symbols.Symbol, symbols.Symbol] = {
            each: replace(each) for each in tk.declared(kernel.body or kernel)
        }
        prologue, requires = [], []
        for each in fixed:
            at, (literal, bits) = parameters.index(each), _encoded(values[each.name], each)
            variable = replace(
                each, type=each.type if each in changing else each.type.qualified(_CONST)
            )
            variables[each], parameters[at] = (
                variable,
                replace(each, name=own.fresh(f"given_{each.name}")),
            )
            prologue.append(tk.declare(variable, literal))
            has_value = (formula("argument", at), bits)
            requires.append(tk.Formula("==", has_value, f"{each.name} = {values[each.name]}"))
        listed = ", ".join(map(str, requires))
        changed = tk.copied(tk.copy_of(kernel, kernel.name), variables)
        entry = tk.new_entry(
            tk.with_signature(changed, parameters=parameters),
            names.fresh(f"{kernel.name}_fixed"),
            f"{kernel.name}, for {listed}.",
            prologue=prologue,
        )
        module = tk.placed(module, context.analyses.call_graph.reachable(kernel), [entry])
        message = f"for launches with {listed}"
        if missing := values.keys() - {each.name for each in fixed}:
            message += f"; it has no argument {' or '.join(map(repr, sorted(missing)))}"
        return tk.Rewrite(module, message, (tk.Variant(entry.name, (tk.Stage(tuple(requires)),)),))


def _encoded(value: Number, parameter: symbols.Symbol) -> tuple[tree.Expr, int]:
    """As OpenCL C, and as a plan sees it: its bytes as a number without a sign."""
    type_ = parameter.type.plain
    if (
        types.is_integer(type_)
        and value == int(value)
        and type_.limits[0] <= value <= type_.limits[1]
    ):
        return tk.literal(int(value), type_), int(value) % 2**type_.bits
    single = _as_float(value)
    if type_ == types.FLOAT and single is not None:
        # Nine digits tell any two floats apart, and the shorter spelling is used if it does too.
        text = repr(float(value) if len(repr(value)) < 10 else float(f"{single:.9g}"))
        return tk.expression(f"{text}f"), int.from_bytes(struct.pack("<f", value), "little")
    if type_ == types.DOUBLE:
        bits = int.from_bytes(struct.pack("<d", value), "little")
        # -cl-single-precision-constant would round a literal that no float holds.
        text = repr(single) if single == value else f"as_double({bits:#x}UL)"
        return tk.expression(text), bits
    raise Obstacle(f"'{parameter.name}' is no plain number that can be {value}")


def _as_float(value: Number) -> float | None:
    """Rounded to single precision. None if it is too large."""
    try:
        return float(struct.unpack("<f", struct.pack("<f", float(value)))[0])
    except OverflowError:
        return None
