"""Other contents for a kernel's outputs.

An output full of zeros hides a lost store of 0, and a `+=` that should be `=`. So each version runs
a second time, with other numbers in its outputs.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from cltrans.launches.host import HostLaunch
from cltrans.plan.parameters import Parameter
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import builtin
from cltrans.syntax.symbols import Symbol
from cltrans.syntax.visit import children, find, walk
from cltrans.tuning.verify.elements import Array, fields

Holder = Symbol | str  # a variable with all that it points to, or a function's result
_PATTERN = np.random.default_rng(0).random(1021)  # a prime, so that rows differ
_ADDRESS_OR_LOOP = "an address or a loop"
_PATHS = (tree.Index, tree.Member, tree.Dereference, tree.AddressOf, tree.Cast, tree.Convert)
_JUMPS = (tree.Break, tree.Continue, tree.Return, tree.Goto)


def refill(contents: Array, results: Array, only_zeros: bool) -> None:
    """Fill `contents` with numbers other than 0, of a size that shows beside the `results`."""
    for field, result in zip(fields(contents), fields(results), strict=True):
        if field.dtype.kind == "f":
            size = np.abs(result)
            is_usable = (size >= np.finfo(size.dtype).tiny) & (size < np.finfo(size.dtype).max / 8)
            factors = np.resize((2 + _PATTERN).astype(size.dtype), field.shape)
            new = np.where(is_usable, size, 1) * factors
        elif field.dtype.kind in "iub":
            new = np.resize((1 + 60 * _PATTERN).astype(field.dtype), field.shape)
        else:
            continue
        np.copyto(field, new, where=(field == 0) if only_zeros else True)


def refillable(module: tree.Module, kernel: str, launch: HostLaunch) -> list[str]:
    """The writable arguments that can safely be given other contents."""
    symbols = [each.symbol for each in module.functions[kernel].parameters]
    by_name, steering = dict(zip(launch.arguments, symbols, strict=True)), _steering_holders(module)

    def is_safe(name: str) -> bool:
        given, symbol = launch.arguments[name], by_name[name]
        has_members = isinstance(given, np.ndarray) and bool(given.dtype.names)
        return symbol not in steering and (has_members or not _has_padding(symbol.type))

    safe = (block for block in launch.blocks if all(map(is_safe, block)))
    return [
        n for block in safe if any(Parameter.of(by_name[n]).writable for n in block) for n in block
    ]


def _steering_holders(module: tree.Module) -> set[Holder]:
    """The variables whose contents may decide an address or the end of a loop.

    Other numbers in such a buffer, a list of indices or a lock, could crash or hang the kernel.
    The answer errs on that side: it follows every assignment and call, in any order.
    """
    import networkx as nx  # slow to load, so only on use

    functions = [each for each in module.items if isinstance(each, tree.Function) and each.body]
    flows: nx.DiGraph[Holder] = nx.DiGraph()
    flows.add_node(_ADDRESS_OR_LOOP)
    for function in functions:
        for node in walk(function):
            flows.add_edges_from(_flows(node, function, functions))
            flows.add_edges_from(
                (each, _ADDRESS_OR_LOOP) for each in _named(*_steering(node, function))
            )
    return set(nx.ancestors(flows, _ADDRESS_OR_LOOP))


def _has_padding(type_: t.Type) -> bool:
    """Whether a struct has bytes that no member covers. A kernel may leave anything in those."""
    type_ = t.base_of(type_)
    if not isinstance(type_, t.Record):
        return False
    members = [member for _, member in type_.layout.fields or ()]
    return sum(each.size or 0 for each in members) != type_.size or any(
        _has_padding(each) or getattr(t.base_of(each), "length", 0) == 3 for each in members
    )


def _flows(
    node: tree.Node, function: tree.Function, functions: list[tree.Function]
) -> Iterator[tuple[Holder, Holder]]:
    """Pairs of where a value comes from, and where this node puts it."""
    match node:
        case tree.Assign():
            yield from _stored(node.value, _written(node.target), node.target.type)
        case tree.Declarator(initializer=tree.Expr() as value):
            yield from _stored(value, [node.symbol], node.symbol.type)
        case tree.Return(value=tree.Expr() as value):
            yield from _stored(value, [function.name], value.type)
        case tree.Call() if node.callee:
            for callee in (each for each in functions if each.name == node.name):
                for value, parameter in zip(node.arguments, callee.parameters, strict=False):
                    yield from _stored(value, [parameter.symbol], value.type)
        case tree.Call():
            targets = (h for a in node.arguments if not _is_number(a.type) for h in _written(a))
            yield from ((source, target) for target in targets for source in _named(node))
        case tree.If():
            changes = (n for n in walk(node) if isinstance(n, tree.Assign | tree.Increment))
            targets = (holder for each in changes for holder in _written(each.target))
            yield from ((source, target) for target in targets for source in _named(node.condition))


def _stored(
    value: tree.Expr, targets: Iterable[Holder], type_: t.Type
) -> Iterator[tuple[Holder, Holder]]:
    for target in targets:
        yield from ((source, target) for source in _named(value))
        if not _is_number(type_):  # what is written through a copied pointer reaches its origin
            yield from ((target, origin) for origin in _written(value))


def _steering(node: tree.Node, function: tree.Function) -> list[tree.Node]:
    """The operands with which this node chooses an address, or whether and how often to run."""
    match node:
        case tree.Index():
            return [node.index]
        case (
            tree.Binary(type=t.Pointer())
            | tree.Assign(type=t.Pointer())
            | tree.Cast(type=t.Pointer())
        ):
            return [e for e in children(node) if isinstance(e, tree.Expr) and _is_number(e.type)]
        case tree.Binary(op="/" | "%") if t.is_integer(t.element_of(node.type)):
            return [node.right]
        case tree.Loop(condition=tree.Expr() as condition) | tree.Switch(subject=condition):
            return [condition]
        case tree.If() | tree.Conditional() if _guards(node):
            return [node.condition]
        case tree.Opaque():
            return list(function.parameters)
        case tree.Call(name=name, arguments=arguments, callee=None):
            if name.startswith(("vload", "vstore")):
                return [arguments[-2]]
            if name.startswith("write_image"):
                return [arguments[1]]
            if name.startswith(("read_image", "async_")):
                return [each for each in arguments if _is_number(each.type)]
            return [] if builtin(name) else list(arguments)
    return []


def _guards(choice: tree.If | tree.Conditional) -> bool:
    """Whether its branches jump, call, or touch memory that its condition does not."""
    tested = _named(choice.condition)
    return any(
        isinstance(node, _JUMPS)
        or (isinstance(node, tree.Call) and (bool(node.callee) or "barrier" in node.name))
        or (isinstance(node, tree.Name) and not _is_number(node.type) and node.symbol not in tested)
        for node in walk(choice)
    )


def _named(*nodes: tree.Node) -> set[Holder]:
    found: set[Holder] = set()
    for node in nodes:
        found |= {n.symbol for n in walk(node) if isinstance(n, tree.Name | tree.Parameter)}
        found |= {call.name for call in find(node, tree.Call) if call.callee}
    return found


def _written(target: tree.Node) -> set[Holder]:
    """What a store to this expression may change: `a` for `a[i].x` and for `*(a + i)`."""
    while isinstance(target, _PATHS):
        target = children(target)[0]
    if isinstance(target, tree.Name):
        return {target.symbol}
    return {h for h in _named(target) if isinstance(h, str) or not _is_number(h.type)} | {
        holder for each in find(target, tree.AddressOf) for holder in _written(each.operand)
    }


def _is_number(type_: t.Type) -> bool:
    return isinstance(type_, t.Scalar | t.Vector)
