"""What can influence what inside one loop, through data or through branches."""

from collections import defaultdict

from cltrans.analysis import variables
from cltrans.analysis.effects import Effect, Effects
from cltrans.analysis.jumps import exits
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.symbols import Symbol
from cltrans.syntax.visit import children, find, walk

Source = Symbol | tree.Call  # a variable with all that it points to, or the outcome of a call
_Guards = tuple[tree.Expr, ...]


class Influence:
    """The dependence graph of a loop, without regard to the order of its statements.

    In `while (!got) if (try_lock(p)) got = 1;` the call reaches `got`, and `got` is in `ending`.
    """

    def __init__(self, loop: tree.Loop, function: tree.Function, effects: Effects) -> None:
        self.guards: dict[tree.Node, _Guards] = {}  # the tests that decide whether a node runs
        self.written: set[Source] = set()  # what the loop may change
        self._effects = effects
        self._targets: defaultdict[Source, set[Source]] = defaultdict(set)
        self._aliases: defaultdict[Source, set[Source]] = defaultdict(set)
        for node in walk(function):
            self._link_aliases(node)
        for part in children(loop):
            if not (isinstance(loop, tree.For) and part is loop.start):
                self._visit(part, ())
        self.written = _closure(self.written, self._aliases)
        leaving: list[tree.Node] = [*find(loop, tree.Goto)]
        leaving += [jump for jump in exits(loop.body) if not isinstance(jump, tree.Continue)]
        self.exit_tests = [test for jump in leaving for test in self.guards[jump]]
        self.exit_tests += [loop.condition] if loop.condition else []
        self.ending = {source for test in self.exit_tests for source in self.inputs(test)}

    def inputs(self, code: tree.Node) -> set[Source]:
        return {*variables.used(code), *find(code, tree.Call)}

    def reached(self, sources: set[Source]) -> set[Source]:
        """The sources, and all that they can influence."""
        return _closure(sources, self._targets, self._aliases)

    def _visit(self, node: tree.Node, guards: _Guards) -> None:
        self.guards[node] = guards
        self._record(node, guards)
        test = _test_of(node)
        if isinstance(node, tree.Loop):
            guards = (*guards, *_tests_of_jumps(node.body))
        for child in children(node):
            is_guarded = test is not None and (child is not test or isinstance(node, tree.Loop))
            self._visit(child, (*guards, test) if test and is_guarded else guards)
            if isinstance(node, tree.Block) and isinstance(child, tree.Stmt):
                guards = (*guards, *_tests_of_jumps(child))

    def _record(self, node: tree.Node, guards: _Guards) -> None:
        changed: set[Source]
        if target := variables.written_object(node):
            root = variables.root_variable(target)
            changed = {root} if root else _holders(target)
        elif isinstance(node, tree.Declarator):
            changed = {node.symbol}
        elif isinstance(node, tree.Call) and self._effects.of(node) & Effect.WRITES:
            pointers = (each for each in node.arguments if _may_be_written_through(each.type))
            changed = {node, *(holder for each in pointers for holder in _holders(each))}
        else:
            return
        self.written |= changed
        for code in (node, *guards):
            for source in self.inputs(code):
                self._targets[source] |= changed

    def _link_aliases(self, node: tree.Node) -> None:
        """Variables that may lead to the same memory."""
        linked: set[Source] = set()
        if isinstance(node, tree.Assign) and not _is_number(node.type):
            linked = _holders(node)
        elif isinstance(node, tree.Declarator) and not _is_number(t.innermost(node.symbol.type)):
            linked = {node.symbol, *_holders(node)}
        elif isinstance(node, tree.Function) and not node.is_kernel:
            given = (each.symbol for each in node.parameters)
            linked = {
                v for v in given if isinstance(v.type, t.Pointer) and v.type.space == "private"
            }
        for each in linked:
            self._aliases[each] |= linked


def _holders(code: tree.Node) -> set[Source]:
    """The variables that are, or lead to, the memory that the code points to or stands for."""
    if isinstance(code, tree.Name):
        return {code.symbol}
    is_object = isinstance(code, tree.AddressOf | tree.Member)
    parts = (each for each in children(code) if isinstance(each, tree.Expr))
    return {v for each in parts if is_object or not _is_number(each.type) for v in _holders(each)}


def _is_number(type_: t.Type) -> bool:
    return isinstance(type_, t.Scalar | t.Vector)


def _may_be_written_through(type_: t.Type) -> bool:
    if isinstance(type_, t.Pointer):
        return not (type_.target.qualifiers.const and _is_number(type_.target))
    return not _is_number(type_)


def _test_of(node: tree.Node) -> tree.Expr | None:
    """The part of the node that decides whether its other parts run."""
    match node:
        case tree.If() | tree.Conditional() | tree.Loop():
            return node.condition
        case tree.Switch():
            return node.subject
        case tree.Binary(op="&&" | "||"):
            return node.left
    return None


def _tests_of_jumps(statement: tree.Stmt) -> list[tree.Expr]:
    """The tests that may decide whether control jumps out of the statement."""
    if not exits(statement) and not any(find(statement, tree.Goto)):
        return []
    return [test for each in find(statement, tree.Stmt) if (test := _test_of(each))]


def _closure(start: set[Source], *graphs: dict[Source, set[Source]]) -> set[Source]:
    reached, pending = set(start), list(start)
    while pending:
        source = pending.pop()
        new = {each for graph in graphs for each in graph.get(source, ())} - reached
        reached |= new
        pending += new
    return reached
