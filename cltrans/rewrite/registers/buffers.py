"""What a launch's buffers must meet, and the qualifiers that are then true of them."""

from collections.abc import Iterable
from dataclasses import replace

from cltrans.analysis.symbolic.accesses import Access
from cltrans.analysis.variables import root_variable
from cltrans.plan import requirements
from cltrans.plan.formula import Value
from cltrans.plan.formula import apply as formula
from cltrans.rewrite.clone import with_signature
from cltrans.rewrite.registers.memory import Memory, buffer_of
from cltrans.syntax import symbols, tree, types
from cltrans.syntax.visit import as_written, copied, find, walk

_ANY_SIZE = 1 << 62


def position(kernel: tree.Function, buffer: symbols.Symbol) -> int:
    return next(at for at, each in enumerate(kernel.parameters) if each.symbol is buffer)


def buffers_apart(memory: Memory) -> list[Value]:
    """Each written buffer from every other. Two that are only read may overlap."""
    kernel, used = (
        memory.kernel,
        {each.object for each in memory.shared if each.reads or each.writes},
    )
    buffers = [
        x.symbol
        for x in kernel.parameters
        if requirements.is_memory(x.symbol) and {x.symbol, None} & used
    ]
    pairs = [
        formula("apart", position(kernel, a), position(kernel, b))
        for at, a in enumerate(buffers)
        for b in buffers[at + 1 :]
        if {a, b, None} & memory.written
    ]
    return [requirements.IDS_FIT_AN_INT, *pairs]


def no_subscript_wraps(kernel: tree.Function, accesses: Iterable[Access]) -> list[Value]:
    """Neighbouring subscripts are neighbouring elements, unless the buffer is huge."""
    limits: dict[int, int] = {}
    for each in accesses:
        at = position(kernel, buffer_of(each))
        limits[at] = min(limits.get(at, _ANY_SIZE), each.exact_within)
    return [
        formula("<=", formula("buffer_size", at), n) for at, n in limits.items() if n < _ANY_SIZE
    ]


def with_true_qualifiers(kernel: tree.Function, memory: Memory) -> tree.Function:
    """`const` and `restrict` on buffers that are only read. `memory` is of an earlier version.

    On a written one, NVIDIA's compiler takes `restrict` to mean that no other work-item writes it,
    and that a pointer which steps through it never meets a subscript of it.
    """
    touched = [each for each in memory.shared if each.reads or each.writes]
    if any(each.object is None for each in touched):
        return kernel
    new: dict[symbols.Symbol, symbols.Symbol] = {}
    for buffer in {buffer_of(x) for x in touched if x.is_of_an_argument} - _alternatives(memory):
        type_ = buffer.type
        if not isinstance(type_, types.Pointer) or type_.space != "global" or type_.alias:
            continue
        if type_.target.qualifiers.volatile or buffer in memory.written:
            continue
        if _is_only_subscripted(buffer, kernel):
            type_ = replace(type_, target=type_.target.qualified(types.Qualifiers(const=True)))
        new[buffer] = replace(buffer, type=type_.qualified(types.Qualifiers(restrict=True)))
    parameters = [new.get(each.symbol, each.symbol) for each in kernel.parameters]
    return with_signature(copied(kernel, new), parameters=parameters)


def _alternatives(memory: Memory) -> set[symbols.Symbol | None]:
    """The buffers with a load that may stand in for one of a written buffer: `c ? out[i] : in[i]`.

    NVIDIA's compiler makes one load of the two, and then takes `restrict` to hold for both.
    """
    homes: dict[tree.Node, object] = {}  # the variable whose value a load is part of
    for node in walk(memory.kernel):
        if isinstance(node, tree.Declarator) and node.initializer:
            homes |= dict.fromkeys(walk(node.initializer), node.symbol)
        elif isinstance(node, tree.Assign) and node.op == "=":
            homes |= dict.fromkeys(walk(node.value), root_variable(node.target) or node)

    def may_merge(a: Access, b: Access) -> bool:
        guards = a.place.guard, b.place.guard
        are_rivals = (
            guards[0].shared_with(guards[1]) not in guards and a.place.loops == b.place.loops
        )
        share_a_home = guards[0] is not guards[1] and homes.get(a.node, a) is homes.get(b.node)
        return a.size == b.size and (are_rivals or share_a_home)

    loads = [each for each in memory.shared if each.reads]
    written = [each for each in loads if each.object in memory.written]
    return {own.object for own in loads if any(may_merge(own, other) for other in written)}


def _is_only_subscripted(buffer: symbols.Symbol, kernel: tree.Function) -> bool:
    """Then `const` changes the type of no other pointer."""
    fixed = {
        as_written(x.base)
        for x in find(kernel, tree.Index)
        if not isinstance(x.type, types.Array | types.Record)
    }
    for node in walk(kernel):
        inner = node.operand if isinstance(node, tree.AddressOf) else getattr(node, "target", None)
        while isinstance(inner, tree.Member | tree.Index):
            fixed.discard(inner := as_written(inner.base))
    return all(each in fixed for each in find(kernel, tree.Name) if each.symbol is buffer)
