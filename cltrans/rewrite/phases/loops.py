"""Writing each phase as a loop over the group's work-items.

A phase that still holds barriers is repeated. At a barrier a work-item notes where it waits and
gives way to the next, and in the next round it goes on from there.
"""

from dataclasses import replace

from cltrans.analysis import variables
from cltrans.analysis.jumps import exits
from cltrans.rewrite.phases.group import Group
from cltrans.rewrite.phases.prepare import is_barrier
from cltrans.rewrite.phases.storage import Storage
from cltrans.rewrite.phases.structure import Phase
from cltrans.rewrite.statements import as_one, carrying, map_statements
from cltrans.rewrite.templates import declare, expression, statement, statements
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins.constants import SIZE_T
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Symbol, Variable
from cltrans.syntax.visit import copied, find, rewrite, update, walk

_ROUNDS = """
    for (bool $starts = true, $waits = true; $waits; $starts = false) {
        $waits = false;
        $round;
    }"""
_RETURN = """
    if (--$running == 0)
        return;
    $returned[$item] = true;"""


def with_loops(body: tree.Block, storage: Storage, group: Group, names: Names) -> tree.Block:
    return _Writer(storage, group, names).kernel_body(body)


class _Writer:
    def __init__(self, storage: Storage, group: Group, names: Names) -> None:
        self._storage, self._group, self._names = storage, group, names
        self._returned = Variable(names.fresh("has_returned"), t.Array(t.BOOL, storage.length))
        self._running = Variable(names.fresh("running"), SIZE_T)
        self._resume = Variable(names.fresh("waits_at"), t.Array(t.USHORT, storage.length))
        self._starts = Variable(names.fresh("starts"), t.BOOL)
        self._waits = Variable(names.fresh("some_wait"), t.BOOL)
        self._some_returned = self._some_resume = False
        # Of the phase being written:
        self._is_last = self._resumes = False
        self._barriers: list[str] = []  # the label after each
        self._end = ""  # the label at its end

    def kernel_body(self, body: tree.Block) -> tree.Block:
        (body,) = self._once(body, is_last=True)  # type: ignore[assignment]
        first: list[tree.Stmt] = [declare(self._resume)] if self._some_resume else []
        if self._some_returned:
            clear = statement("$r[$i] = false;", r=self._returned, i=self._group.item)
            first += [declare(self._running, self._group.count), declare(self._returned)]
            first.append(self._group.for_each([clear]))
        at = [*(isinstance(each, tree.Pragma) for each in body.statements), False].index(False)
        return tree.Block((*body.statements[:at], *first, *body.statements[at:]))

    def _once(self, node: tree.Stmt, is_last: bool) -> list[tree.Stmt]:
        """A statement that the group runs. `is_last` says that the kernel ends after it."""
        if isinstance(node, Phase):
            return self._phase(node, is_last)
        if isinstance(node, tree.Loop):
            self._some_returned |= any(map(exits, find(node, Phase)))
            is_last = False
        last = node.statements[-1:] if isinstance(node, tree.Block) else None
        return [
            map_statements(node, lambda c: self._once(c, is_last and (last is None or c in last)))
        ]

    def _phase(self, phase: Phase, is_last: bool) -> list[tree.Stmt]:
        storage, item = self._storage, self._group.item
        arrays = [storage.arrays[v] for v in variables.declared(phase) if v in storage.arrays]
        before: list[tree.Stmt] = [declare(array) for array in arrays]
        skip = "if ($returned[$item]) continue;" * self._some_returned
        self._is_last, self._resumes = is_last, any(map(is_barrier, walk(phase)))
        self._barriers, self._end = [], ""
        code = [new for each in phase.statements for new in self._statement(each, in_loop=False)]
        if not code:
            return before
        code = [rewrite(each, self._with_own_element) for each in code]
        start = [*statements(skip, returned=self._returned, item=item), *self._recomputed(code)]
        end = [tree.Label(self._end)] if self._end else []
        if not self._resumes:
            return [*before, self._group.for_each([*start, *code, *end])]
        self._some_resume = True
        round_ = self._group.for_each([*start, self._dispatch(), *code, self._wait_at(0), *end])
        loop = statement(_ROUNDS, starts=self._starts, waits=self._waits, round=round_)
        return [*before, replace(loop, comment="In each round, all go on to their next barrier.")]

    def _recomputed(self, code: list[tree.Stmt]) -> list[tree.Stmt]:
        needed = {variable for each in code for variable in variables.used(each)}
        found: list[tree.Stmt] = []
        for variable, declaration in reversed(self._storage.recomputed.items()):
            if variable in needed:
                needed |= variables.used(declaration)
                found.insert(0, replace(copied(declaration, {}), origin=None, comment=""))
        return found

    def _dispatch(self) -> tree.Stmt:
        cases: list[tree.Stmt] = []
        for number, label in enumerate(self._barriers, 1):
            cases += [tree.Case(expression(str(number))), tree.Goto(label)]
        body = tree.Block((*cases, tree.Case(None), tree.Continue()))
        place = expression("$resume[$item]", resume=self._resume, item=self._group.item)
        return tree.If(expression("!$starts", starts=self._starts), tree.Switch(place, body))

    def _wait_at(self, number: int) -> tree.Stmt:
        """0 is the end of the phase."""
        return statement("$r[$item] = $n;", r=self._resume, item=self._group.item, n=number)

    def _statement(self, node: tree.Stmt, in_loop: bool) -> list[tree.Stmt]:
        if is_barrier(node):
            self._barriers.append(label := self._names.fresh("after_barrier"))
            waits = statement("$waits = true;", waits=self._waits)
            note = self._wait_at(len(self._barriers))
            return [note, waits, self._next(in_loop), tree.Label(label)]
        if isinstance(node, tree.Return):
            return self._return(node, in_loop)
        if isinstance(node, tree.Declaration):
            return carrying(node, self._declaration(node))
        start = node.start if isinstance(node, tree.For) else None
        if isinstance(start, tree.Declaration) and (first := self._declaration(start)) != [start]:
            is_one = len(first) == 1 and isinstance(first[0], tree.ExprStmt)
            loop = update(node, start=first.pop() if is_one else None)
            return [as_one([*first, *self._statement(loop, in_loop)])]
        in_loop |= isinstance(node, tree.Loop)
        return [map_statements(node, lambda child: self._statement(child, in_loop))]

    def _next(self, in_loop: bool) -> tree.Stmt:
        """The jump to the next work-item."""
        if not in_loop:
            return tree.Continue()
        self._end = self._end or self._names.fresh("next_item")
        return tree.Goto(self._end)

    def _return(self, node: tree.Return, in_loop: bool) -> list[tree.Stmt]:
        found: list[tree.Stmt] = [tree.ExprStmt(node.value)] if node.value else []
        if not self._is_last:
            # The last one ends the kernel, so that what runs once never runs for nobody.
            self._some_returned = True
            holes = {"running": self._running, "returned": self._returned, "item": self._group.item}
            found += statements(_RETURN, **holes)
        return [*found, *([self._wait_at(0)] if self._resumes else []), self._next(in_loop)]

    def _declaration(self, node: tree.Declaration) -> list[tree.Stmt]:
        storage = self._storage
        moved = storage.arrays.keys() | storage.recomputed.keys()
        if moved.isdisjoint(each.symbol for each in node.declarators):
            return [node]
        found: list[tree.Stmt] = []
        for each in node.declarators:
            if each.symbol not in moved:
                found.append(tree.Declaration((each,), node.specifiers))
            elif each.symbol in storage.arrays and each.initializer:
                found.append(self._initialisation(each))
        return found

    def _initialisation(self, declarator: tree.Declarator) -> tree.Stmt:
        variable, value = declarator.symbol, declarator.initializer
        assert value
        target = self._own_element(variable)
        if not isinstance(variable.type, t.Array) and not isinstance(value, tree.InitList):
            return statement("$target = $value;", target=target, value=value)
        # Only a declaration takes a list, so a temporary does, and is copied.
        first = Variable(self._names.fresh(f"first_{variable.name}"), variable.type)
        source = expression("$v", v=first)
        counters = []
        for array in t.dimensions(variable.type):
            counters.append((counter := Variable(self._names.fresh("at"), t.INT), array.length))
            target, source = (expression("$a[$i]", a=each, i=counter) for each in (target, source))
        copy = statement("$target = $source;", target=target, source=source)
        for counter, length in reversed(counters):
            assert length is not None
            copy = statement("for (int $i = 0; $i < $n; $i++) $do;", i=counter, n=length, do=copy)
        return tree.Block((tree.Declaration((update(declarator, symbol=first),)), copy))

    def _with_own_element(self, node: tree.Node) -> tree.Node:
        if isinstance(node, tree.Name) and node.symbol in self._storage.arrays:
            return self._own_element(node.symbol)
        return node

    def _own_element(self, variable: Symbol) -> tree.Expr:
        return expression("$a[$item]", a=self._storage.arrays[variable], item=self._group.item)
