"""The accesses of one version of a kernel, by the code that makes them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence

from cltrans.analysis import Analyses
from cltrans.analysis.aliases import Alias, alias
from cltrans.analysis.jumps import body_of, exits
from cltrans.analysis.symbolic.accesses import Access
from cltrans.analysis.values import Values
from cltrans.analysis.variables import assigned, escaping
from cltrans.syntax import symbols, tree, types, visit
from cltrans.syntax.visit import find, walk

_OWN_SPACES = ("private", "local")


class Memory:
    """Everything here takes for granted that a written buffer is apart from all others."""

    def __init__(self, kernel: tree.Function, analyses: Analyses) -> None:
        self.kernel, self.effects = kernel, analyses.effects
        self.values = Values(kernel, analyses, small_grid=True)
        self.loops = {loop.node: loop for loop in self.values.loops}
        self.shared = [each for each in self.values.accesses if each.space not in _OWN_SPACES]
        self.written = {each.object for each in self.shared if each.writes}  # None: any buffer
        self.changing = assigned(kernel) | escaping(kernel)
        self._by_site: dict[tree.Node, list[Access]] = defaultdict(list)
        self._within: dict[tree.Node, list[Access]] = {}
        self._rank = {access: at for at, access in enumerate(self.values.accesses)}
        for access in self.values.accesses:
            self._by_site[next(iter(access.place.calls), access.node)].append(access)
        headers = (x for loop in find(kernel, tree.For) for x in (loop.start, loop.step) if x)
        self._header_writes = {a for each in headers for a in self.within(each) if a.writes}

    def within(self, *code: tree.Node) -> list[Access]:
        """In the order in which they run, those of helpers included."""
        for root in code:
            if root not in self._within:
                found = (each for node in walk(root) for each in self._by_site.get(node, ()))
                self._within[root] = sorted(found, key=self._rank.__getitem__)
        return [access for root in code for access in self._within[root]]

    def is_plain(self, access: Access) -> bool:
        """Whether it is an element of a buffer, written out so that a variable could replace it."""
        return (
            access.space == "global"
            and access.is_of_an_argument
            and isinstance(access.node.type, types.Scalar | types.Vector)
            and not isinstance(access.node, tree.Call)
            and not (access.place.calls or access.synchronizes or access in self._header_writes)
        )

    def never_changes(self, access: Access) -> bool:
        """Whether it reads the same at any point of the kernel."""
        if access.writes or access.synchronizes or access.space in _OWN_SPACES:
            return False
        if access.space == "constant" and not access.is_of_an_argument and access.object:
            return True
        return access.is_of_an_argument and self.written.isdisjoint({None, access.object})

    def same_as(self, access: Access, others: Iterable[Access]) -> list[Access]:
        return [
            each
            for each in others
            if each.address == access.address
            and each.node.type == access.node.type
            and self.is_plain(each)
        ]

    def is_sure(self, statements: Sequence[tree.Stmt], accesses: Collection[Access]) -> bool:
        """Whether one of the accesses happens whenever the statements are entered."""
        return self._is_sure(statements, {each.node for each in accesses})

    def always_enters(self, loop: tree.Loop) -> bool:
        found = self.loops.get(loop)
        if isinstance(loop, tree.DoWhile) or not loop.condition:
            return True
        return bool(found and found.trips and found.outside.facts.proves(found.trips - 1))

    def _is_sure(self, statements: Sequence[tree.Stmt], nodes: set[tree.Expr]) -> bool:
        for statement in statements:
            if self._surely_reaches(statement, nodes):
                return True
            if exits(statement):
                break
        return False

    def _surely_reaches(self, statement: tree.Stmt, nodes: set[tree.Expr]) -> bool:
        first: Sequence[tree.Node | None] = [statement]
        bodies: Sequence[tree.Stmt | None] = []
        match statement:
            case tree.Block():
                first, bodies = [], [statement]
            case tree.If():
                first, bodies = [statement.condition], [statement.then, statement.otherwise]
            case tree.DoWhile():
                first, bodies = [], [statement.body]
            case tree.Loop():
                first = [getattr(statement, "start", None), statement.condition]
                bodies = [statement.body] if self.always_enters(statement) else []
            case tree.Switch():
                first = [statement.subject]
        if any(node in nodes for each in first if each for node in _always_evaluated(each)):
            return True
        return bool(bodies) and all(self._is_sure(body_of(each), nodes) for each in bodies)


def may_meet(cell: Access, other: Access) -> bool:
    """For a cell whose address stays the same while the other access runs."""
    if other.synchronizes:
        return other.space != "private"
    there = Access(cell.node, cell.address, cell.size, cell.declared_space, other.place)
    return alias(there, other) in (Alias.ALWAYS, Alias.MAYBE)


def is_writable(access: Access) -> bool:
    """As it is spelt. A helper may read through a `const` pointer what its caller writes."""
    return not access.node.type.qualifiers.const


def buffer_of(access: Access) -> symbols.Symbol:
    """For an access that `is_plain`."""
    assert access.object
    return access.object


def name_of(access: Access, role: str) -> str:
    """For a variable that stands in for it, such as `total_value` or `filter_gain`."""
    member = access.node.name if isinstance(access.node, tree.Member) else ""
    return "_".join(
        filter(None, (buffer_of(access).name, member, role if role or member else "value"))
    )


def line_of(node: tree.Node) -> str:
    """For a remark, as in ` (line 8)`."""
    location = next((each.location for each in walk(node) if each.location), None)
    return f" (line {location.line})" if location else ""


def _always_evaluated(code: tree.Node) -> Iterator[tree.Node]:
    pending = [code]
    while pending:
        yield (node := pending.pop())
        if isinstance(node, tree.Conditional):
            pending.append(node.condition)
        elif isinstance(node, tree.Binary) and node.op in ("&&", "||"):
            pending.append(node.left)
        else:
            pending += visit.children(node)
