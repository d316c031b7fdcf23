"""Moving cells into registers.

A load or a store is never added where the original had none, since the address may be wild or the
element another work-item's. So there are three forms:

    float v = out[i];           float v = 0 < n ? out[i] : 0;     float v = 0; bool changed = false;
    for (...) v += x;           for (...) v += x;                 for (...) if (...) {
    out[i] = v;                 if (0 < n) out[i] = v;                if (!changed) v = out[i];
                                                                      v += x; changed = true; }
                                                                  if (changed) out[i] = v;
"""

from collections.abc import Sequence
from functools import reduce

from cltrans.analysis.jumps import exits
from cltrans.rewrite.registers.cells import Cell, statement_lists
from cltrans.rewrite.registers.edits import Edits
from cltrans.rewrite.registers.memory import Memory, name_of
from cltrans.rewrite.registers.motion import converted
from cltrans.rewrite.templates import declare, expression, statement
from cltrans.syntax import symbols, tree, types
from cltrans.syntax.names import Names
from cltrans.syntax.printer.dump import dump
from cltrans.syntax.visit import find


def in_registers(cells: Sequence[Cell], memory: Memory, names: Names) -> tree.Function:
    promoter = _Promoter(memory, names)
    for cell in cells:
        promoter.promote(cell)
    return promoter.edits.applied(memory.kernel)


def load_if(test: tree.Expr | None, place: tree.Expr) -> tree.Expr:
    if test and types.is_float(test.type):  # which `?:` does not take
        test = expression("$c != 0", c=test)
    return expression("$c ? $p : $zero", c=test, p=place, zero=zero(place.type)) if test else place


def held_or_loaded(
    is_held: symbols.Variable, register: symbols.Variable, place: tree.Expr
) -> tree.Expr:
    """Of the element's own type: `?:` promotes a narrow one, which `clz` and its kin can tell."""
    choice = expression("$is_held ? $v : $place", is_held=is_held, v=register, place=place)
    return converted(choice, register.type)


def zero(type_: types.Type) -> tree.Expr:
    return expression("($T)(0)" if isinstance(type_, types.Vector) else "0", T=type_.plain)


class _Promoter:
    def __init__(self, memory: Memory, names: Names) -> None:
        self._memory, self._names, self.edits = memory, names, Edits()
        self._tests: dict[tuple[tree.Stmt, str], tree.Expr] = {}
        self._writes = {
            each.expr.target: each
            for each in find(memory.kernel, tree.ExprStmt)
            if isinstance(each.expr, tree.Assign | tree.Increment)
        }

    def promote(self, cell: Cell) -> None:
        edits, first = self.edits, cell.statements[0]
        register = self._variable(name_of(cell.accesses[0], ""), cell.place.type.plain)
        edits.expressions |= {each.node: expression("$v", v=register) for each in cell.accesses}
        is_read = any(each.reads for each in cell.accesses)
        entered = self._entered(cell)
        if self._starts_with_a_store(cell):
            edits.declarations[first] = register
        elif is_read and cell.entered_if is not None:
            edits.before[first].append(declare(register, load_if(entered, cell.place)))
        else:
            edits.before[first].append(declare(register, zero(register.type)))
        if not cell.is_written:
            return
        store = statement("$place = $v;", place=cell.place, v=register)
        if test := entered if cell.is_surely_written else self._changed(cell, register):
            store = tree.If(test, store)
        for jump in (each for stmt in cell.statements for each in exits(stmt)):
            edits.before[jump].append(store)
        edits.after[cell.statements[-1]].append(store)

    def _starts_with_a_store(self, cell: Cell) -> bool:
        own = self._memory.same_as(cell.accesses[0], self._memory.within(cell.statements[0]))
        return (
            len(own) == 1 and not own[0].reads and self._writes[own[0].node] is cell.statements[0]
        )

    def _entered(self, cell: Cell) -> tree.Expr | None:
        """A variable that tells whether the cell is touched, shared by the cells of one loop."""
        if not cell.entered_if:
            return None
        test = reduce(lambda a, b: expression("$a && $b", a=a, b=b), cell.entered_if)
        key = cell.statements[0], dump(test)
        if key not in self._tests:
            variable = self._variable("has_trips", types.BOOL)
            self.edits.before[key[0]].append(declare(variable, test))
            self._tests[key] = expression("$v", v=variable)
        return self._tests[key]

    def _changed(self, cell: Cell, register: symbols.Variable) -> tree.Expr:
        """A variable that tells whether the cell was written."""
        edits, flag = self.edits, self._variable(name_of(cell.accesses[0], "changed"), types.BOOL)
        edits.before[cell.statements[0]].append(declare(flag, expression("false")))
        holes: dict[str, tree.Expr | symbols.Symbol] = {
            "changed": flag,
            "v": register,
            "place": cell.place,
        }
        for stmt in (self._writes[each.node] for each in cell.accesses if each.writes):
            edits.after[stmt].insert(0, statement("$changed = true;", **holes))
        if cell.entered_if is None:
            for each in (x for x in cell.accesses if x.reads):
                edits.expressions[each.node] = held_or_loaded(flag, register, cell.place)
            load = statement("if (!$changed) $v = $place;", **holes)
            self._load_late(cell, cell.statements, load, expression("$v", v=register))
        return expression("$changed", **holes)

    def _load_late(
        self, cell: Cell, statements: Sequence[tree.Stmt], load: tree.Stmt, register: tree.Expr
    ) -> None:
        """From a statement that surely touches the cell to the end of its block, it is held."""
        memory, is_held = self._memory, False
        for stmt in statements:
            own = [each for each in memory.within(stmt) if each in cell.accesses]
            is_held &= not isinstance(stmt, tree.Case)
            if not is_held and memory.is_sure([stmt], own):
                self.edits.before[stmt] += [load] * any(each.reads for each in own)
                is_held = any(each.reads for each in own) or stmt in self._writes.values()
            if is_held:
                self.edits.expressions |= {each.node: register for each in own}
            elif own:
                for inner in statement_lists(stmt):
                    self._load_late(cell, inner, load, register)

    def _variable(self, name: str, type_: types.Type) -> symbols.Variable:
        return symbols.Variable(self._names.fresh(name), type_)
