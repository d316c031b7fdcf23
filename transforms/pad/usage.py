"""How the source uses a region of local memory, and so which layouts can reach every access."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from math import gcd, prod

from cltrans import toolkit as tk
from cltrans.toolkit import Effect, Obstacle, addresses, find, pointers, symbols, tree, walk
from cltrans.toolkit import types as t

from .subscripts import Subscript

_FORBIDDING = {
    pointers.Use.ESCAPES: "a pointer to it is stored in memory or cannot be followed",
    pointers.Use.NUMBERED: "its address is read as a number",
    pointers.Use.ENTERED: "a pointer leads into one of its elements",
}


@dataclass(eq=False)
class Usage:
    blocks: list[symbols.Symbol]  # the kernel's variables and arguments that its pointers may reach
    obstacle: Obstacle | None = None
    accesses: set[tree.Expr] = field(default_factory=set)
    elements: set[t.Type] = field(default_factory=set)  # the types that it is accessed as
    shape: tuple[int, ...] | None = None  # its inner lengths, if every access goes through them
    fixed_rank: int = 8  # a pointer to rows sees this many of them only, and may walk past the rest
    is_direct: bool = True  # and names the array, with subscripts that may be evaluated twice
    subscripts: list[Subscript] = field(default_factory=list)  # into its rows and its elements
    alignment: int = 0  # the bytes that every pointer's offset is a multiple of; 0 if none has one
    is_retyped: bool = False
    is_laid_out: bool = False  # its subscripts are swizzled or skewed already

    @property
    def name(self) -> str:
        return " and ".join(f"'{block.name}'" for block in self.blocks)

    @property
    def row_bytes(self) -> int:
        """Of an element where it has no rows. A length of 0 or less does not hide the others."""
        element = max((abs(each.size or 1) for each in self.elements), default=1)
        return element * prod(abs(length) or 1 for length in self.shape or ())


def usage_of(region: pointers.Region, blocks: list[symbols.Symbol], analyses: tk.Analyses) -> Usage:
    """What the region alone tells. `examine` adds what each function does."""
    usage = Usage(blocks, is_retyped=pointers.Use.RETYPED in region.uses)
    for use, why in _FORBIDDING.items():
        if use in region.uses and not usage.obstacle:
            usage.obstacle = Obstacle(why, region.uses[use])
    for block in blocks:
        if not isinstance(block.type, t.Array | t.Pointer):
            usage.obstacle = Obstacle(f"'{block.name}' is no array; declare its arrays one by one")
        elif isinstance(block.type, t.Array) and not block_bytes(block, analyses):
            usage.obstacle = Obstacle(f"cltrans cannot work out the size of '{block.name}'")
    shapes = {_lengths(block.type, analyses)[1:] for block in blocks}
    if len(shapes) == 1 and not usage.is_retyped:
        usage.shape = shapes.pop() or None
    return usage


def block_bytes(block: symbols.Symbol, analyses: tk.Analyses) -> int | None:
    return (
        None if isinstance(block.type, t.Pointer) else analyses.constants.size(block.type) or None
    )


def examine(version: tk.versions.Version[Usage], analyses: tk.Analyses, values: tk.Values) -> None:
    examiner = _Examiner(version, analyses, values)
    for node in walk(version.function, lambda node: not isinstance(node, tree.SizeOf)):
        examiner.visit(node)


class _Examiner:
    def __init__(
        self, version: tk.versions.Version[Usage], analyses: tk.Analyses, values: tk.Values
    ) -> None:
        self._version, self._analyses, self._values = version, analyses, values
        self._consumed: set[tree.Expr] = set()  # the parts of an access or of a larger sum
        self._statements: set[tree.Expr | None] = set()
        self._headers: set[tree.Expr | None] = set()

    def visit(self, node: tree.Node) -> None:
        version = self._version
        for each in t.dimensions(tk.written_type(node) or t.VOID):
            for block in tk.variables.used(each.bound) if each.bound else ():
                if usage := version.home_of(block):
                    usage.obstacle = Obstacle("another array's length is taken from it", node)
        if isinstance(node, tree.ExprStmt):
            self._statements.add(node.expr)
        if isinstance(node, tree.For):
            self._headers.add(getattr(node.start, "expr", None))
        if isinstance(node, tree.Call) and not node.callee:
            for argument in node.arguments:
                if usage := version.pointed_into(argument):
                    self._check_range(usage, node)
                    self._access(
                        usage, node, addresses.pointee(argument), addresses.of_pointer(argument)
                    )
                    element = tk.as_written(argument)
                    self._form(
                        usage, element.operand if isinstance(element, tree.AddressOf) else element
                    )
        if (
            isinstance(node, tree.Index)
            and _is_in_member(node)
            and (usage := version.home_of(node))
        ):
            usage.subscripts.append(self._subscript(node, rank=0))
        if not isinstance(node, tree.Expr) or node in self._consumed:
            return
        if addresses.is_element(node) and (usage := version.home_of(node)):
            self._access(usage, node, addresses.element_type(node), addresses.of_object(node))
            self._form(usage, node)
        elif usage := version.pointed_into(node):
            if not pointers.is_inside_element(node) and not pointers.is_null(node):
                self._pointer(usage, node)
        elif (
            isinstance(node, tree.Binary)
            and node.op == "-"
            and (usage := version.pointed_into(node.right))
        ):
            usage.alignment = 1  # a distance must count the elements of the source

    def _access(
        self, usage: Usage, node: tree.Expr, type_: t.Type, address: addresses.Address
    ) -> None:
        self._consumed |= address.parts
        usage.accesses.add(node)
        usage.elements.add(type_.plain)
        usage.is_laid_out |= _is_mapped([each.node for each in address.terms], self._analyses)

    def _check_range(self, usage: Usage, call: tree.Call) -> None:
        """`vloadN` and `vstoreN` become one access for each element."""
        if not call.name.startswith(("vload", "vstore", "async_work_group")):
            return
        usage.shape, place = None, call.arguments[-2:]
        is_plain = vector_length(call) and not any(
            self._analyses.effects.of(each) & (Effect.ASSIGNS | Effect.WRITES) for each in place
        )
        is_plain = is_plain and t.is_integer(tk.as_written(place[0]).type)
        if call.name.startswith("vstore"):
            is_plain = is_plain and call in self._statements - self._headers
            nodes = (node for each in place for node in find(each, tree.Expr))
            # The first store must not move the others.
            is_plain = is_plain and not any(map(self._may_read_an_array, nodes))
        if not is_plain:
            usage.obstacle = Obstacle("a built-in takes several of its elements at once", call)

    def _may_read_an_array(self, node: tree.Expr) -> bool:
        if isinstance(node, tree.Call):
            return bool(node.callee or any(map(self._version.pointed_into, node.arguments)))
        return bool(addresses.is_element(node) and self._version.home_of(node))

    def _form(self, usage: Usage, access: tree.Expr) -> None:
        """Longer rows reach an access only if it picks a row, and then an element of that."""
        root, steps = access, []
        while isinstance(root, tree.Index):
            steps.append(root)
            root = tk.as_written(root.base)
        if (
            len(steps) < 2
            or not isinstance(steps[1].type, t.Array)
            or not isinstance(root.type, t.Array | t.Pointer)
        ):
            usage.shape = None
            return
        usage.subscripts += [self._subscript(s, len(t.dimensions(s.type)) + 1) for s in steps]
        effects = (self._analyses.effects.of(step.index) for step in steps)
        usage.is_direct &= not isinstance(access.type, t.Array)
        usage.is_direct &= isinstance(root, tree.Name) and isinstance(root.type, t.Array)
        usage.is_direct &= not any(each & (Effect.ASSIGNS | Effect.WRITES) for each in effects)

    def _subscript(self, step: tree.Index, rank: int) -> Subscript:
        lengths = _lengths(tk.as_written(step.base).type, self._analyses)
        return Subscript(step.index, lengths[0] if lengths else 0, rank)

    def _pointer(self, usage: Usage, pointer: tree.Expr) -> None:
        address, written = addresses.of_pointer(pointer), tk.as_written(pointer)
        self._consumed |= address.parts
        lengths = _lengths(addresses.pointee(pointer), self._analyses)
        fits = lengths and usage.shape and usage.shape[-len(lengths) :] == lengths
        usage.shape = usage.shape if fits and not isinstance(written, tree.Cast) else None
        usage.is_direct = False
        usage.fixed_rank = min(usage.fixed_rank, len(lengths))
        steps = [(term.node, self._analyses.constants.size(term.unit)) for term in address.terms]
        for count, size in (*steps, *_moves(pointer, self._analyses)):
            offset = size * _power_of_two_in(count, self._values) if count and size else 1
            usage.alignment = gcd(usage.alignment, offset)
            usage.elements |= {t.innermost(addresses.pointee(written)).plain} - {t.VOID}


def vector_length(call: tree.Expr | None) -> int:
    """The N of `vloadN` and `vstoreN`, and 0 for all else."""
    is_builtin = isinstance(call, tree.Call) and not call.callee
    found = re.fullmatch(r"v(?:load|store)(\d+)", getattr(call, "name", "") * is_builtin)
    return int(found[1]) if found else 0


def _is_in_member(step: tree.Index) -> bool:
    """As the `[j]` of `s[i].list[j]` is."""
    return pointers.is_inside_element(step) and isinstance(tk.as_written(step.base).type, t.Array)


def _is_mapped(subscripts: list[tree.Expr], analyses: tk.Analyses) -> bool:
    """Whether they are what this pass writes, so that a second run adds nothing."""
    calls = (call for each in subscripts for call in find(each, tree.Call))
    if any(_is_map(analyses.effects.definition(call)) for call in calls):
        return True
    last = tk.as_written(subscripts[-1]) if subscripts[1:] else None
    turn = tk.as_written(last.right) if isinstance(last, tree.Binary) and last.op == "^" else None
    return isinstance(turn, tree.Binary) and turn.op == "&"


def _is_map(function: tree.Function | None) -> bool:
    """Whether it gives its argument plus, or exclusive-or, something made of that one's row."""
    match function:
        case tree.Function(
            parameters=(index,),
            body=tree.Block(statements=(tree.Return(value=tree.Binary(op="+" | "^") as value),)),
        ):
            rows = (each for each in find(value.right, tree.Binary) if each.op in (">>", "/"))
            return isinstance(value.left, tree.Name) and any(
                index.symbol in tk.used(r) for r in rows
            )
    return False


def _moves(node: tree.Expr, analyses: tk.Analyses) -> Iterator[tuple[tree.Expr | None, int]]:
    if isinstance(node, tree.Increment):
        yield None, 0
    elif isinstance(node, tree.Assign) and node.op != "=":
        yield node.value, analyses.constants.size(addresses.pointee(node))


def _lengths(type_: t.Type, analyses: tk.Analyses) -> tuple[int, ...]:
    return tuple(analyses.constants.length(each) or 0 for each in t.dimensions(type_))


def _power_of_two_in(count: tree.Expr, values: tk.Values) -> int:
    """One that always divides it, however it wraps. 0 for 0 itself."""
    factors = []
    for each in values.evaluations.get(count, ()):
        plain, exact_bits = tk.unwrapped(each.value)
        factors += [gcd(n, 1 << exact_bits) for n in plain.terms.values()]
    return gcd(*factors) if values.is_followed(count) else 1
