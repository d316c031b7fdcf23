"""Where a variable lives from one phase to the next.

One that follows from ids, trips and arguments is worked out again in each phase. Any other
becomes an array, with an element for each row and column of a work-item in which it differs.
"""

from collections import Counter
from dataclasses import replace

from cltrans import toolkit as tk
from cltrans.toolkit import Effect, Obstacle, Variable, tree, types

from ..analyse.operands import Form
from .outline import Mask, Outline, Phase


class Storage:
    def __init__(self, outline: Outline) -> None:
        self._outline, self._effects = outline, outline.domain.memory.effects
        self.derived: dict[Variable, tree.Stmt] = {}  # with their declarations, in order
        self.kept: dict[Variable, tuple[bool, bool]] = {}  # whether it differs by row, by column
        self.homes: dict[Variable, Phase] = {}
        memory, tiling = outline.domain.memory, outline.tiling
        phases = Counter(each for phase in outline.phases for each in self._mentioned(phase))
        self._escaping = escaping = tk.escaping(memory.kernel)
        self._opaque = {
            *tk.declared(memory.kernel.body or memory.kernel),
            *outline.dimensions,
            *outline.loaded.values(),
        }
        self._opaque -= {*outline.variables.values()}
        for phase in outline.phases:
            for declaration in (x for x in phase.statements if isinstance(x, tree.Declaration)):
                for variable in tk.declared(declaration):
                    if self._is_derived(variable, declaration):
                        self.derived[variable] = declaration
                        self._opaque.remove(variable)
                    elif phases[variable] > 1 or variable in escaping:
                        _require_storable(declaration, memory.kernel)
                        spans = outline.dimensions.get(variable, {0, 1, 2})
                        self.kept[variable] = tiling.y in spans, tiling.x in spans
                        self.homes[variable] = phase

    @property
    def item_bytes(self) -> int:
        """Of the variables that each item of the block has to itself."""
        is_flat = self._outline.tiling.y is None
        own = (v for v, (rows, columns) in self.kept.items() if columns and (rows or is_flat))
        return sum(max(each.type.size or 64, 4) for each in own)

    @property
    def narrowest_bytes(self) -> int:
        return min((each.type.size or 4 for each in self.kept), default=4)

    def work(self, phase: Phase) -> list[tree.Stmt]:
        """Its statements, less the declarations that have moved."""
        found: list[tree.Stmt] = []
        for each in phase.statements:
            variable = (
                next(iter(tk.declared(each)), None) if isinstance(each, tree.Declaration) else None
            )
            if variable in self.kept and isinstance(each, tree.Declaration):
                if value := each.declarators[0].initializer:
                    found += tk.blocks.carrying(each, [_assignment(variable, value)])
            elif variable not in self.derived:
                found.append(each)
        return found

    def needed(self, code: list[tree.Stmt]) -> list[tree.Stmt]:
        """The declarations of the derived variables in the code."""
        wanted, found = {v for each in code for v in tk.used(each)}, []
        for variable, declaration in reversed(self.derived.items()):
            if variable in wanted:
                wanted |= tk.used(declaration)
                found.append(declaration)
        return found[::-1]

    def starts_at_zero(self, variable: Variable) -> bool:
        """It must, if an item that skips its first value may still run a harmless phase."""
        home = self.homes[variable]
        declared = (x for each in home.statements for x in getattr(each, "declarators", ()))
        has_a_value = any(x.symbol is variable and x.initializer for x in declared)
        is_set_for_all = has_a_value and self.is_harmless(home) and not self.masks(home)
        return _has_a_zero(variable.type) and not is_set_for_all

    def is_harmless(self, phase: Phase) -> bool:
        """Whether an item that should not run it may run it all the same, on zeros."""
        variables = self._mentioned(phase) & self.kept.keys()
        return (
            self._outline.tiling.form is not Form.TURN
            and not any(self._effects.of(each) & Effect.UNSAFE for each in self.work(phase))
            and all(_has_a_zero(each.type) for each in variables)
            and not any(
                self.homes[each] is phase for each in variables if each in self._outline.dimensions
            )
        )

    def written_under_a_test(self, phase: Phase, work: list[tree.Stmt]) -> list[Variable]:
        """The kept variables of earlier phases that this work assigns in only some items."""
        tested = work if self.masks(phase) else [x for y in work for x in tk.find(y, tree.If)]
        written = {v for each in tested for v in tk.assigned(each)} - self._escaping
        steady = (v for v in self.kept if not v.type.qualifiers.volatile)
        return [v for v in steady if v in written and self.homes[v] is not phase]

    def masks(self, phase: Phase) -> list[Mask]:
        """Those that it cannot do without."""
        if not self.is_harmless(phase):
            return list(phase.masks)
        written = {v for each in self.work(phase) for v in tk.assigned(each)} & self.kept.keys()
        last = max((n for n, x in enumerate(phase.masks) if not written <= x.inner), default=-1)
        return list(phase.masks[: last + 1])

    def _mentioned(self, phase: Phase) -> set[Variable]:
        code = [*phase.statements, *(each.test for each in phase.masks)]
        return {v for each in code for v in (*tk.used(each), *tk.declared(each))}

    def _is_derived(self, variable: Variable, declaration: tree.Declaration) -> bool:
        is_exact = types.is_integer(variable.type) or isinstance(variable.type, types.Pointer)
        return (
            is_exact
            and variable in self._outline.dimensions
            and self._effects.is_safe(declaration)
            and self._opaque.isdisjoint(tk.used(declaration))
            and not any(tk.find(declaration, tree.CompoundLiteral))
        )


def _has_a_zero(type_: types.Type) -> bool:
    return isinstance(type_, types.Scalar | types.Vector | types.Pointer)


def _require_storable(declaration: tree.Declaration, kernel: tree.Function) -> None:
    (only,) = declaration.declarators
    variable, type_ = only.symbol, only.symbol.type
    is_odd = bool(declaration.specifiers or variable.attributes) or isinstance(type_, types.Handle)
    is_odd |= isinstance(type_, types.Array) and only.initializer is not None
    is_odd |= any(variable in tk.used(each) for each in tk.find(kernel, tree.Case))
    if is_odd or types.has_const_member(type_) or any(tk.find(only, tree.CompoundLiteral)):
        raise Obstacle(f"'{variable.name}' could not be kept for several work-items", declaration)


def _assignment(variable: Variable, value: tree.Expr) -> tree.Stmt:
    if isinstance(value, tree.InitList):
        value = tree.CompoundLiteral(value, type=variable.type.plain)
    target = replace(tk.expression("$v", v=variable), type=variable.type.plain)
    return tree.ExprStmt(tree.Assign("=", target, value, type=target.type))
