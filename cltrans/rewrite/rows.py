"""Unroll and jam across work-items: one function does several consecutive rows of the grid.

What does not depend on the row runs once. The rest is repeated for each row, statement by
statement, so that loops stay shared and the rows' equal loads stand side by side.

    for (int k = 0; k < n; k++)           for (int k = 0; k < n; k++) {
        sum += a[y * n + k] * b[k];           sum_r0 += a[y_r0 * n + k] * b[k];
                                              sum_r1 += a[y_r1 * n + k] * b[k];
                                          }
"""

from collections.abc import Sequence
from dataclasses import replace

from cltrans.analysis import variables
from cltrans.analysis.effects import Effect, Effects
from cltrans.analysis.jumps import body_of, exits
from cltrans.analysis.obstacle import Obstacle
from cltrans.rewrite.templates import declare, expression
from cltrans.syntax import tree
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Symbol, Variable
from cltrans.syntax.visit import N, copied, find, update


class Rows:
    """For a `predicable` function, whose parameter `row` becomes the first of `count` rows.

    The new body is `declarations`, and then `jammed(statements)` for those of the old one.
    Raises an `Obstacle` where some rows would return early: see `without_returns`.
    """

    def __init__(
        self, function: tree.Function, row: Variable, count: int, effects: Effects, names: Names
    ) -> None:
        assert function.body
        self._effects, self._body = effects, function.body
        self._dependent = {row, *variables.escaping(function)}
        self._repeated: set[tree.Stmt] = set()
        known = None
        while known != (known := (len(self._dependent), len(self._repeated))):
            self._mark(self._body.statements, None)
        if changed := self._dependent & {p.symbol for p in function.parameters} - {row}:
            raise Obstacle(f"the parameter '{changed.pop().name}' changes from row to row")
        blocks = (each for each in self._repeated if not isinstance(each, tree.Declaration))
        scoped = {variable for each in blocks for variable in variables.declared(each)}
        own = [v for v in (row, *variables.declared(self._body)) if v in self._dependent]
        self._copies: list[dict[Symbol, Symbol]] = []
        self.declarations: list[tree.Stmt] = []
        for n in range(count):
            renamed = {v: names.fresh(f"{v.name}_r{n}") for v in own if v not in scoped}
            copies = {v: replace(v, name=renamed.get(v, v.name)) for v in own}
            self._copies.append(dict(copies.items()))
            self.declarations.append(declare(copies[row], expression("$y + $n", y=row, n=n)))

    def shared_loads(self) -> list[tree.Index]:
        """The loads that serve every row, in the loops that the rows share."""
        inside = {node for each in self._repeated for node in find(each, tree.Loop)}
        loops = (loop for loop in find(self._body, tree.Loop) if loop not in inside)
        return [x for loop in loops for x in find(loop, tree.Index) if not self._depends(x)]

    def for_each_row(self, code: N) -> list[N]:
        """Copies of the code, or itself if it does not depend on the row."""
        return [copied(code, own) for own in self._copies] if self._depends(code) else [code]

    def jammed(self, statements: Sequence[tree.Stmt]) -> list[tree.Stmt]:
        found: list[tree.Stmt] = []
        for node in statements:
            if node in self._repeated:
                first, *others = (copied(node, own) for own in self._copies)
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
        return tree.Block(tuple(self.jammed(body_of(body))))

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
