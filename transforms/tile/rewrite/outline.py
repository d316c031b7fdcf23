"""A kernel as the loops that a group runs together, and the phases between them.

    if (j >= i) {                          Branch: some item of the block has j >= i
        float sum = 0;                         Phase, under the mask j >= i
        for (int k = 0; k < n; k++)            Together
            sum += a[...] * b[...];                Phase, with two operands
        out[...] = sum;                        Phase
    }

In a phase, a work-item does each of its items of the block in turn.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from cltrans import toolkit as tk
from cltrans.toolkit import Polynomial, Variable, expression, places, polynomials, tree, types

from ..analyse.domain import Domain
from ..analyse.operands import Operand, Tiling
from ..analyse.ranges import Atom
from .spelling import spelled


class Mask(NamedTuple):
    test: tree.Expr
    inner: frozenset[Variable]  # declared under it, so that nothing outside it sees them


@dataclass(eq=False)
class Phase:
    statements: list[tree.Stmt]
    masks: tuple[Mask, ...]


@dataclass
class Together:
    loop: places.Loop
    parts: list["Part"]


@dataclass
class Branch:
    """Its parts run if the test may hold anywhere in the block."""

    test: Polynomial
    parts: list["Part"]


Part = Phase | Together | Branch


@dataclass
class Outline:
    """Ids, trips and operands stand in its phases as variables that nothing declares."""

    domain: Domain
    tiling: Tiling
    names: tk.Names
    variables: dict[Atom, Variable] = field(default_factory=dict)  # for ids and trips
    labels: dict[Atom, str] = field(default_factory=dict)  # the user's names for those
    loaded: dict[Operand, Variable] = field(default_factory=dict)
    # For the variables that never change: the dimensions in which they differ.
    dimensions: dict[Variable, set[int]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        kernel, effects = self.domain.memory.kernel, self.domain.memory.effects
        self.ranges = self.domain.ranges()
        self._loops = {each.node: each for each in self.tiling.loops}
        self._name_atoms()
        self.loaded = {
            each: Variable(self.names.fresh(f"{each.name}_value"), each.element)
            for each in self.tiling.operands
        }
        self._loads: dict[tree.Node, tree.Expr] = {
            access.node: expression("$v", v=variable)
            for operand, variable in self.loaded.items()
            for access in operand.accesses
        }
        self._answers = {
            f"get_global_id({along})": expression("$v", v=self.variables[id_])
            for along, id_ in self.domain.ids.items()
            if along in self.domain.values.used_dimensions
        }
        self.parts = self._parts(tk.blocks.split_pragmas(kernel)[1], ())
        self.phases = list(phases_in(self.parts))
        tests = [tree.ExprStmt(mask.test) for each in self.phases for mask in each.masks]
        body = tree.Block((*(tree.Block(tuple(x.statements)) for x in self.phases), *tests))
        live = tk.without_dead_code(replace(kernel, body=body, origin=None), effects)
        for phase, block in zip(self.phases, tk.body_of(live.body), strict=False):
            phase.statements = list(tk.body_of(block))

    def innermost_phases(self) -> Iterator[Phase]:
        """Those in the loops that hold no other loop."""
        for loop in (each for each in loops_in(self.parts) if not any(loops_in(each.parts))):
            yield from phases_in(loop.parts)

    def _name_atoms(self) -> None:
        domain, memory = self.domain, self.domain.memory
        own: dict[Atom | None, Variable] = {}
        changing = {*memory.changing, *_private_addresses(memory.kernel)}
        for each in tk.find(memory.kernel, tree.Declarator):
            variable = each.symbol
            if each.initializer and isinstance(variable, Variable):
                is_steady = variable not in changing and not variable.type.qualifiers.volatile
                value = domain.values.of(each.initializer)
                if is_steady:
                    self.dimensions[variable] = domain.values.dimensions(each.initializer)
                    written = tk.as_written(each.initializer)
                    written = written.operand if isinstance(written, tree.Cast) else written
                    if value and getattr(written, "name", "") == "get_global_id":
                        own.setdefault(value.atom, variable)
        wanted: dict[Atom, str] = {id_: "xyz"[along] for along, id_ in domain.ids.items()}
        for loop in self.tiling.loops:
            found = self._counter(loop)
            wanted[loop.trip] = f"{found[0].name}_trip" if found else "trip"
            if found and found[1] == loop.trip.value:
                own[loop.trip] = found[0]
        outermost = (x for x in tk.body_of(memory.kernel.body) if isinstance(x, tree.Declaration))
        movable = {v for each in outermost for v in tk.declared(each)}
        movable |= {own[each.trip] for each in self.tiling.loops if each.trip in own}
        for atom, name in wanted.items():
            is_reused = own.get(atom) in movable and own[atom].type == types.INT
            self.variables[atom] = (
                own[atom] if is_reused else Variable(self.names.fresh(name), types.INT)
            )
            self.labels[atom] = own.get(atom, self.variables[atom]).name

    def _counter(self, loop: places.Loop) -> tuple[Variable, Polynomial] | None:
        """A variable that only the loop's header changes, and its value."""
        node, memory = loop.node, self.domain.memory
        if not (isinstance(node, tree.For) and node.start and node.step and node.condition):
            return None
        counters = tk.declared(node.start)
        if len(counters) != 1 or tk.assigned(node.step) != {*counters}:
            return None
        if {*counters} & (tk.assigned(node.body) | tk.escaping(node)):
            return None
        if any(memory.effects.of(each) & tk.Effect.WRITES for each in (node.start, node.step)):
            return None
        uses = (each for each in tk.find(node.condition, tree.Name) if each.symbol in counters)
        value = next(map(self.domain.values.of, uses), None)
        is_known = value and types.is_integer(counters[0].type) and self.domain.can_follow(value)
        return (counters[0], value) if value and is_known else None

    def _parts(self, statements: Sequence[tree.Stmt], masks: tuple[Mask, ...]) -> list[Part]:
        parts: list[Part] = []
        for each in (part for statement in statements for part in self._split(statement, masks)):
            last = parts[-1] if parts else None
            if isinstance(each, Phase) and isinstance(last, Phase) and last.masks == each.masks:
                last.statements += each.statements
            else:
                parts.append(each)
        return parts

    def _split(self, node: tree.Stmt, masks: tuple[Mask, ...]) -> list[Part]:
        inner = set(tk.walk(node))
        if isinstance(node, tree.Declaration) and set(tk.declared(node)) & {
            *self.variables.values()
        }:
            return []
        if inner.isdisjoint(self._loops) and inner.isdisjoint(self.domain.implied):
            return [Phase([self._mapped(node)], masks)]
        if isinstance(node, tree.If):
            return self._branches(node, masks)
        if isinstance(node, tree.Loop):
            return self._together(self._loops[node], masks)
        return self._parts(tk.body_of(node), masks)

    def _branches(self, node: tree.If, masks: tuple[Mask, ...]) -> list[Part]:
        tests = [x for x in tk.blocks.conjuncts(node.condition) if x not in self.domain.implied]
        if not tests:
            return self._parts(tk.body_of(node.then), masks)
        flag = Variable(self.names.fresh("holds"), types.BOOL)
        self.dimensions[flag] = self.domain.values.dimensions(node.condition)
        test = self._mapped(tk.blocks.conjunction(tests))
        parts: list[Part] = [Phase([tk.declare(flag, test)], masks)]
        for side, text in (node.then, "$v"), (node.otherwise, "!$v"):
            if side:
                mask = Mask(expression(text, v=flag), frozenset(tk.declared(side)))
                inner = self._parts(tk.body_of(side), (*masks, mask))
                parts += self._skippable(inner, node.condition, side is node.then)
        return parts

    def _skippable(self, parts: list[Part], condition: tree.Expr, holds: bool) -> list[Part]:
        """A whole block skips a loop where it can tell that none of its items gets there."""
        value = self.domain.values.of(condition)
        if not value or not types.is_integer(condition.type):
            return parts
        if all(isinstance(each, Phase) for each in parts):
            return parts
        algebra = tk.Algebra()
        spans = {self.domain.ids[d] for d in (self.tiling.x, self.tiling.y) if d is not None}
        for test in polynomials.conjuncts(
            algebra.truth(value) if holds else algebra.negated(value)
        ):
            bound = polynomials.operation_of(test, "<=")
            steps = [bound and bound.operands[1].stride(each) for each in spans]
            is_linear = all(each and each.constant is not None for each in steps)
            if self.domain.can_follow(test) and (is_linear or spans.isdisjoint(test.leaves())):
                self.ranges.of(test)
                parts = [Branch(test, parts)]
        return parts

    def _together(self, loop: places.Loop, masks: tuple[Mask, ...]) -> list[Part]:
        node, body = loop.node, list(tk.body_of(loop.node.body))
        self.ranges.conditions |= self.domain.conditions(loop)
        before: list[tree.Stmt] = []
        if found := self._counter(loop):
            counter, value = found
            self.ranges.of(value)
            self.dimensions[counter] = value.dimensions
            first = spelled(value, self.variables, self.domain.memory.kernel)
            body.insert(0, tk.declare(counter, first))
        elif isinstance(node, tree.For):
            before += [node.start] if node.start else []
            body += [tree.ExprStmt(each) for each in tk.jumps.comma_parts(node.step)]
        return [*self._parts(before, masks), Together(loop, self._parts(body, masks))]

    def _mapped(self, code: tk.visit.N) -> tk.visit.N:
        effects = self.domain.memory.effects

        def answered(node: tree.Node) -> tree.Node:
            return tk.answer(node, self._answers, effects) if isinstance(node, tree.Call) else node

        return tk.rewrite(tk.replaced(code, self._loads), answered)


def _private_addresses(kernel: tree.Function) -> set[Variable]:
    """The variables that may be given the address of a private variable, in any form.

    Such a value looks the same in every item, but each item of a block has its own variable.
    """
    writes = [(x.symbol, x.initializer) for x in tk.find(kernel, tree.Declarator) if x.initializer]
    assignments = tk.find(kernel, tree.Assign)
    given = [*writes, *((tk.variables.root_variable(x.target), x.value) for x in assignments)]
    found = {variable for variable, value in given if any(map(_is_private_pointer, tk.walk(value)))}
    while more := {variable for variable, value in given if found & tk.used(value)} - found:
        found |= more
    return {each for each in found if isinstance(each, Variable)}


def _is_private_pointer(node: tree.Node) -> bool:
    type_ = getattr(node, "type", None)
    return isinstance(type_, types.Pointer) and type_.space == "private"


def phases_in(parts: list[Part]) -> Iterator[Phase]:
    for each in parts:
        yield from [each] if isinstance(each, Phase) else phases_in(each.parts)


def loops_in(parts: list[Part]) -> Iterator[Together]:
    for each in (each for each in parts if not isinstance(each, Phase)):
        yield from [each] if isinstance(each, Together) else []
        yield from loops_in(each.parts)
