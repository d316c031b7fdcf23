"""Running several rows of dimension 1 in one function.

What does not depend on the row runs once. The rest is repeated for each row, statement by
statement, so that loops stay shared and the rows' equal loads stand side by side.
"""

from collections.abc import Sequence
from dataclasses import replace

from cltrans.analysis import variables
from cltrans.analysis.effects import Effect, Effects
from cltrans.analysis.jumps import body_of, exits
from cltrans.analysis.obstacle import Obstacle
from cltrans.analysis.uniformity import Uniformity
from cltrans.rewrite.templates import declare, expression
from cltrans.syntax import tree
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Symbol, Variable
from cltrans.syntax.visit import N, copied, find, update

from ..fast_path import Level


class Rows:
    """The levels are those of a flat function, which must not be lowered as they are."""

    def __init__(
        self, function: tree.Function, levels: list[Level], row: Variable, effects: Effects
    ) -> None:
        self._effects, self._row = effects, row
        *self._levels, last = levels
        self._levels.append(replace(last, statements=_without_early_returns(last.statements)))
        self._dependent = {row, *variables.escaping(function)}
        self._repeated: set[tree.Stmt] = set()
        statements = [each for level in self._levels for each in level.statements]
        known = None
        while known != (known := (len(self._dependent), len(self._repeated))):
            self._mark(statements, None)
        if changed := self._dependent & {p.symbol for p in function.parameters} - {row}:
            raise Obstacle(f"the parameter '{changed.pop().name}' changes from row to row")

    def shares_loads(self, shapes: Uniformity) -> bool:
        """Whether a loop that the rows share loads, for each lane, what no row has to itself."""
        body = tree.Block(tuple(each for level in self._levels for each in level.statements))
        inside = {node for each in self._repeated for node in find(each, tree.Loop)}
        loops = [loop for loop in find(body, tree.Loop) if loop not in inside]
        loads = [access for loop in loops for access in find(loop, tree.Index)]
        return any(not self._depends(each) and shapes.of(each.index).is_affine for each in loads)

    def jammed(self, count: int, names: Names) -> list[Level]:
        ordered = [
            self._row,
            *(v for level in self._levels for s in level.statements for v in variables.declared(s)),
        ]
        scoped = {
            v
            for s in self._repeated
            if not isinstance(s, tree.Declaration)
            for v in variables.declared(s)
        }
        self._copies: list[dict[Symbol, Symbol]] = [
            {
                v: replace(v, name=v.name if v in scoped else names.fresh(f"{v.name}_r{n}"))
                for v in ordered
                if v in self._dependent
            }
            for n in range(count)
        ]
        levels = [
            Level(
                [
                    replace(d, condition=c)
                    for d in level.demands
                    for c in self._each(d.condition, self._depends(d.condition))
                ],
                self._sequence(level.statements),
            )
            for level in self._levels
        ]
        ids = [
            (own[self._row], expression("$row" + f" + {n}" * bool(n), row=self._row))
            for n, own in enumerate(self._copies)
        ]
        levels[0].statements[:0] = [
            declare(own, value) for own, value in ids if isinstance(own, Variable)
        ]
        return levels

    def _depends(self, node: tree.Node | None) -> bool:
        if node is None:
            return False
        mentioned = variables.used(node) | set(variables.declared(node))
        return bool(mentioned & self._dependent or self._effects.of(node) & Effect.WRITES)

    def _mark(self, statements: Sequence[tree.Stmt], loop: tree.Loop | None) -> None:
        for node in statements:
            head: list[tree.Node | None] = [node]
            if isinstance(node, tree.If | tree.Loop):
                head = [node.condition, getattr(node, "start", None), getattr(node, "step", None)]
            if node in self._repeated or (
                not isinstance(node, tree.Block) and any(map(self._depends, head))
            ):
                self._repeat(node, loop)
            elif isinstance(node, tree.If):
                self._mark([*body_of(node.then), *body_of(node.otherwise)], loop)
            elif isinstance(node, tree.Loop):
                self._mark(body_of(node.body), node)
            elif isinstance(node, tree.Block):
                self._mark(node.statements, loop)

    def _repeat(self, node: tree.Stmt, loop: tree.Loop | None) -> None:
        if isinstance(node, tree.Declaration) and node.definition:
            raise Obstacle("a type is defined with a variable that differs by row", node)
        self._repeated.add(node)
        self._dependent |= variables.assigned(node) | set(variables.declared(node))
        for jump in exits(node):
            if isinstance(jump, tree.Return) or loop is None:
                raise Obstacle("some rows may return here while others go on", jump)
            self._repeated.add(loop)

    def _each(self, node: N, is_repeated: bool) -> list[N]:
        return [copied(node, own) for own in self._copies] if is_repeated else [node]

    def _sequence(self, statements: Sequence[tree.Stmt]) -> list[tree.Stmt]:
        found: list[tree.Stmt] = []
        for node in statements:
            if node in self._repeated:
                first, *others = self._each(node, True)
                found += [first, *(replace(each, origin=None, comment="") for each in others)]
            elif isinstance(node, tree.If):
                otherwise = node.otherwise and self._block(node.otherwise)
                found.append(update(node, then=self._block(node.then), otherwise=otherwise))
            elif isinstance(node, tree.Loop):
                found.append(update(node, body=self._block(node.body)))
            else:
                found.append(self._block(node) if isinstance(node, tree.Block) else node)
        return found

    def _block(self, body: tree.Stmt) -> tree.Block:
        return tree.Block(tuple(self._sequence(body_of(body))))


def _without_early_returns(statements: list[tree.Stmt]) -> list[tree.Stmt]:
    """What follows `if (...) return;` goes into a branch, which each row can take or not."""
    for at, node in enumerate(statements):
        then = body_of(node.then) if isinstance(node, tree.If) and not node.otherwise else ()
        if isinstance(node, tree.If) and then and isinstance(then[-1], tree.Return):
            rest = tree.Block(tuple(_without_early_returns(statements[at + 1 :])))
            return [*statements[:at], replace(node, then=tree.Block(then[:-1]), otherwise=rest)]
    return statements
