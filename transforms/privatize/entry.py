"""The new kernel: each group clears its totals, does many work-items' work, and applies them."""

import re
from dataclasses import dataclass, replace

from cltrans import toolkit as tk
from cltrans.toolkit import Variable, expression, statement, symbols, tree, types

from .counters import Counter, operand

# An element beyond the totals takes the original's way, so any subscript keeps its meaning.
_GATHER = """void $name($Cell cell, $U value, $Cell start, $Totals totals, ulong count) {{
    size_t at = cell - start;
    {gather};
}}"""
_TESTED = "if (at < count) {gather}; else atomic_{operation}(cell, {cast}value)"
_PLAIN = {
    **{name: f"totals[at] = {name}(totals[at], value)" for name in ("min", "max")},
    **{
        name: f"totals[at] {op}= value"
        for name, op in {"add": "+", "and": "&", "or": "|", "xor": "^"}.items()
    },
}
_SHORT_NODES = 150
_EACH_TOTAL = "for (size_t $at = $first; $at < $count; $at += $step) {body};"
# Counted first, so that unrolled rounds have their loads in flight together.
_STRIDING = """
    uint $end = (uint)(get_global_offset($d) + $size + get_global_size($d) - 1 - get_global_id($d))
                / (uint)get_global_size($d);
    for (uint $round = 0; $round < $end; $round++) {
        size_t $id = get_global_id($d) + $round * get_global_size($d);
        $body;
    }"""
_IN_SHARES = """
    size_t $id = get_global_offset($d) + get_group_id($d) * $size / get_num_groups($d);
    size_t $end = get_global_offset($d) + (get_group_id($d) + 1) * $size / get_num_groups($d);
    for (; $id < $end; $id++) $body;"""


@dataclass(frozen=True)
class Totals:
    """A counter's variables in the new kernel."""

    counter: Counter
    start: symbols.Symbol  # the buffer as the host gave it
    memory: Variable
    count: Variable


class Entry:
    """With `is_alone`, a group is one work-item, which needs neither atomics nor barriers."""

    def __init__(
        self,
        kernel: tree.Function,
        counters: list[Counter],
        dimensions: list[int],
        is_alone: bool,
        names: tk.Names,
    ) -> None:
        """`names` are for its variables."""
        self._kernel, self._is_alone, self._names = kernel, is_alone, names
        changing = tk.assigned(kernel) | tk.escaping(kernel)
        self._starts: dict[symbols.Symbol, Variable] = {
            each: Variable(names.fresh(f"{each.name}_start"), _cell_pointer(each))
            for each in dict.fromkeys(counter.buffer for counter in counters)
            if each in changing
        }
        self.totals = [self._totals(each) for each in counters]
        self.sizes = {d: self._variable(f"size_{'xyz'[d]}", types.ULONG) for d in dimensions}
        # Those that do anything, from the grid's offset on.
        self.items = {d: self._variable(f"items_{'xyz'[d]}", types.ULONG) for d in dimensions}
        self._ids = {d: self._variable(f"id_{'xyz'[d]}", tk.builtins.SIZE_T) for d in dimensions}

    def functions(
        self, analyses: tk.Analyses, names: tk.Names, implied: set[tree.Expr]
    ) -> list[tree.Function]:
        """Callees first. The entry's hidden arguments are the `totals`, `sizes` and `items`.

        The `implied` tests hold for all the items.
        """
        kernel, own = self._kernel, [v for each in self.totals for v in (each.memory, each.count)]
        answers = {
            f"get_global_{what}({d})": expression("$v", v=variable)
            for what, variables in (("id", self._ids), ("size", self.sizes))
            for d, variable in variables.items()
        }
        gathers = [self._gather(each, names) for each in self.totals]
        calls = {
            call: _gathering(call, totals, gather)
            for totals, gather in zip(self.totals, gathers, strict=True)
            for call in totals.counter.calls
        }
        changed = tk.replaced(kernel, {**calls, **{each: expression("1") for each in implied}})
        *helpers, changed = tk.map_grid(changed, answers, analyses, names, "at")
        passed = [*self._ids.values(), *self.sizes.values(), *self._starts.values(), *own]
        comment = f"{kernel.name}, as one of the original work-items runs it."
        item = tk.clone_helper(changed, names.fresh(f"{kernel.name}_item"), passed, comment)
        given = [*(each.symbol for each in kernel.parameters), *item.extra]
        work = tk.call(item.function, *(expression("$v", v=each) for each in given))
        entry = tk.new_entry(
            replace(kernel, body=tree.Block(tuple(self._body([tree.ExprStmt(work)], analyses)))),
            names.fresh(f"{kernel.name}_private"),
            f"{kernel.name}, with totals for each group. A smaller grid loops over the original.",
            hidden=[*own, *self.sizes.values(), *self.items.values()],
            dimensions=None,
        )
        return [*helpers, *gathers, item.function, entry]

    def _body(self, work: list[tree.Stmt], analyses: tk.Analyses) -> list[tree.Stmt]:
        is_short = sum(1 for _ in tk.walk(self._kernel)) <= _SHORT_NODES
        is_short &= not analyses.effects.of(self._kernel) & tk.Effect.LOOPS
        # A GPU's groups span the first dimensions, so the last has the most rounds.
        for n, d in enumerate(self._ids if self._is_alone else reversed(self._ids)):
            type_ = tk.builtins.SIZE_T if self._is_alone else types.UINT
            end, round_ = (self._variable(f"{x}_{'xyz'[d]}", type_) for x in ("end", "round"))
            work = tk.statements(
                _IN_SHARES if self._is_alone else _STRIDING,
                id=self._ids[d], end=end, round=round_, d=d, size=self.items[d], body=work,
            )  # fmt: skip
            if is_short and not n and not self._is_alone:
                work[-1] = tk.update(work[-1], hints=("#pragma unroll 8",))
        starts = [tk.declare(v, expression("$v", v=given)) for given, v in self._starts.items()]
        at = self._variable("at", tk.builtins.SIZE_T)
        clear = self._for_each_total(at, "$totals[$at] = {neutral}")
        apply = (
            "if ($totals[$at] != {neutral}) atomic_{operation}($start + $at, {cast}$totals[$at])"
        )
        barrier = "barrier(CLK_LOCAL_MEM_FENCE);" * (not self._is_alone)
        return [
            *starts,
            *clear,
            *tk.statements(f"{barrier} $work; {barrier}", work=work),
            *self._for_each_total(at, apply),
        ]

    def _for_each_total(self, at: Variable, body: str) -> list[tree.Stmt]:
        """The group's work-items share them out."""
        first, step = "0", "1"
        for n, d in enumerate(() if self._is_alone else self._ids):
            first = f"{first} + {step} * get_local_id({d})" if n else f"get_local_id({d})"
            step = f"{step} * get_local_size({d})" if n else f"get_local_size({d})"
        return [
            statement(
                _EACH_TOTAL.format(body=body.format(**_words(x.counter))),
                at=at, first=expression(first), step=expression(step), count=x.count,
                totals=x.memory, start=x.start, T=x.counter.element,
            )
            for x in self.totals
        ]  # fmt: skip

    def _gather(self, totals: Totals, names: tk.Names) -> tree.Function:
        counter, operation = totals.counter, totals.counter.operation
        gather = _PLAIN[operation] if self._is_alone else f"atomic_{operation}(totals + at, value)"
        gather = gather if counter.is_bounded else _TESTED.format(gather=gather, **_words(counter))
        text, own = _GATHER.format(gather=gather, **_words(counter)), names.fork()
        # The user's macros and types may have any of these names.
        fresh = {
            each: own.fresh(each) for each in ("cell", "value", "start", "totals", "count", "at")
        }
        function = tk.function(
            re.sub(r"\w+", lambda word: fresh.get(word[0], word[0]), text),
            name=names.fresh(f"{operation}_in_{counter.buffer.name}"),
            Cell=_cell_pointer(counter.buffer),
            Totals=totals.memory.type,
            T=counter.element,
            U=counter.total_type,
        )
        return replace(function, comment=f"atomic_{operation}, on the group's own totals.")

    def _totals(self, counter: Counter) -> Totals:
        name, local = counter.buffer.name, counter.total_type.qualified(types.Qualifiers("local"))
        memory = self._variable(f"{name}_totals", types.Pointer(local))
        count = self._variable(f"{name}_count", types.ULONG)
        return Totals(counter, self._starts.get(counter.buffer, counter.buffer), memory, count)

    def _variable(self, name: str, type_: types.Type) -> Variable:
        return Variable(self._names.fresh(name), type_)


def _gathering(call: tree.Call, totals: Totals, gather: tree.Function) -> tree.Expr:
    own = (expression("$v", v=each) for each in (totals.start, totals.memory, totals.count))
    return tk.call(gather, tk.as_written(call.arguments[0]), operand(call), *own)


def _words(counter: Counter) -> dict[str, str]:
    cast = "($T)" * (counter.element != counter.total_type)
    return {"neutral": counter.neutral, "operation": counter.operation, "cast": cast}


def _cell_pointer(buffer: symbols.Symbol) -> types.Pointer:
    assert isinstance(buffer.type, types.Pointer)
    qualifiers = types.Qualifiers("global", volatile=True)
    return types.Pointer(buffer.type.target.plain.qualified(qualifiers))
