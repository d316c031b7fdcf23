"""Where few lanes are left in a costly branch or an uneven loop, they run it one by one.

So no data makes it much slower than the original.
"""

from dataclasses import replace
from functools import reduce

from cltrans import toolkit as tk
from cltrans.toolkit import Effect, Variable, expression, statement, tree, variables
from cltrans.toolkit import types as t

from .codegen import Role
from .lanes import Lanes, Mask, writable

_FEWEST_LANES = 8
_BYTES = "as_ulong(convert_char8({} & 1))"  # not of -1: see `any_lane`
_HALF = _BYTES + " * 0x102040810204080 >> 56"


def most(lanes: int) -> int:
    return lanes // _FEWEST_LANES


def can_straggle(code: tree.Stmt, lanes: Lanes) -> bool:
    codegen = lanes.codegen
    is_closed = not tk.exits(code) and not codegen.effects.of(code) & Effect.COLLECTIVE
    defines_types = any(each.definition for each in tk.find(code, tree.Declaration))
    return (
        codegen.target.has_vector_registers and lanes.count >= _FEWEST_LANES
        and is_closed and not defines_types
        and not any(isinstance(each.type, t.Array) for each in shared_writes(code, lanes))
    )  # fmt: skip


def shared_writes(code: tree.Stmt, lanes: Lanes) -> set[tk.symbols.Symbol]:
    """The variables from outside that it writes, of which there is one for all the lanes."""
    written = variables.assigned(code) - set(variables.declared(code))
    return {x for x in written if x not in lanes.storage and x in lanes.shapes.locals}


def if_few(code: tree.Stmt, mask: Mask, lanes: Lanes, *after: tree.Stmt) -> tree.If:
    """Runs the scalar code for each active lane, if they are few, and then `after`."""

    def bits(part: int) -> tree.Expr:
        return tk.call(_bits(lanes), expression("$m", m=mask[part]))

    counts = (tk.call(_count(lanes), expression("$m", m=mask[part])) for part in lanes.parts)
    count = reduce(lambda a, b: expression("$a + $b", a=a, b=b), counts)
    test = expression("$count <= $most", count=count, most=most(lanes.count * len(mask)))
    loops = (each for part in lanes.parts for each in _one_by_one(code, part, bits(part), lanes))
    return tree.If(test, tree.Block((*loops, *after)))


def _one_by_one(code: tree.Stmt, part: int, bits: tree.Expr, lanes: Lanes) -> list[tree.Stmt]:
    lane, shared = lanes.counter, shared_writes(code, lanes)
    own: dict[tk.symbols.Symbol, tk.symbols.Symbol] = {
        each: replace(each) for each in variables.declared(code)
    }
    before, start, end, last = (list[tree.Stmt]() for _ in range(4))
    written = variables.assigned(code)
    named = dict.fromkeys(x.symbol for x in tk.find(code, tree.Name) if x.symbol not in own)
    for each in (each for each in named if isinstance(each, Variable)):
        name, vector = expression("$v", v=each), lanes.vector_of(expression("$v", v=each), part)
        if vector or each in shared:
            own[each] = scalar = Variable(
                lanes.names.fresh(f"{each.name}_own"), writable(each.type)
            )
            value = lanes.view(name, part, lane)
            if vector:
                # A copy, since a variable whose lanes are picked by a counter must stay in memory.
                held = Variable(lanes.names.fresh(f"{each.name}_held"), vector.type.plain)
                before.append(tk.declare(held, vector))
                value = lanes.component(held, lane)
                if each in written:
                    end.append(statement("$a = $b;", a=lanes.component(held, lane), b=own[each]))
                    last.append(statement("$a = $b;", a=tk.copied(vector, {}), b=held))
            start.append(tk.declare(scalar, value))
    left = Variable(lanes.names.fresh("left"), t.UINT)
    loop = statement(
        "for (uint $left = $bits; $left; $left &= $left - 1) { $code; }",
        left=left,
        bits=bits,
        code=[
            tk.declare(lane, expression("popcount(~$left & ($left - 1))", left=left)),
            *start,
            *tk.body_of(lanes.view(tk.copied(code, own), part, lane)),
            *end,
        ],
    )
    return [*before, loop, *last]


def _bits(lanes: Lanes) -> tree.Function:
    halves = f"({_HALF.format('mask.lo')}) | ({_HALF.format('mask.hi')}) << 8"
    bits = halves if lanes.count == 16 else _HALF.format("mask")
    return lanes.codegen.support_function(
        f"bits_of_{lanes.count}",
        "A bit for each active lane.",
        f"uint $name($M mask) {{ return {bits}; }}",
        M=t.Vector(t.INT, lanes.count),
    )


def _count(lanes: Lanes) -> tree.Function:
    halves = ("mask.lo", "mask.hi") if lanes.count == 16 else ("mask",)
    bits = " + ".join(f"popcount({_BYTES.format(each)})" for each in halves)
    return lanes.codegen.support_function(
        f"count_of_{lanes.count}",
        "The number of active lanes.",
        f"uint $name($M mask) {{ return {bits}; }}",
        Role.COUNT,
        M=t.Vector(t.INT, lanes.count),
    )
