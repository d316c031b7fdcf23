"""A kernel in the plain form that the rest of the pass expects.

Its helpers are written in, its sums are in registers, and it has no `return` or `continue`. Each
variable has a name of its own, each loop declares its counter, and no parameter changes.
"""

from dataclasses import replace

from cltrans import toolkit as tk
from cltrans.toolkit import Effect, Obstacle, Variable, find, registers, symbols, tree

_Renaming = dict[symbols.Symbol, symbols.Symbol]


def prepared(
    kernel: tree.Function, analyses: tk.Analyses, names: tk.Names
) -> tuple[registers.Memory, list[tk.Value]]:
    """Also what the launch must meet."""
    kernel, requires = tk.without_groups(kernel, analyses, names)

    def asks_for_the_grid(_: tree.Call, helper: tree.Function) -> bool:
        calls = (x for f in analyses.call_graph.reachable(helper) for x in find(f, tree.Call))
        return any(tk.builtins.kind_of(each) is tk.builtins.Kind.WORK_ITEM for each in calls)

    kernel = tk.normalised(kernel, analyses.effects, names, asks_for_the_grid)
    memory = registers.prepared(kernel, analyses, names)
    for call in find(memory.kernel, tree.Call):
        if (helper := analyses.effects.definition(call)) and asks_for_the_grid(call, helper):
            raise Obstacle("this helper cannot be written into the kernel", call)
    requires += registers.buffers_apart(memory)
    kernel = registers.promoted(memory, analyses, names).memory.kernel
    pragmas, body = tk.blocks.split_pragmas(kernel)
    _require_movable(body)
    block = tree.Block(tuple(tk.without_returns(body, names)))
    block = tk.without_stale_hints(block, tk.declared(block))
    block = tk.rewrite(block, lambda node: _without_continue(node, names))
    block = _with_steady_parameters(_with_own_counters(block, analyses), kernel, names)
    block = tk.copied(block, _unique_names(block, kernel, names))
    kernel = tk.checked(replace(kernel, body=tree.Block((*pragmas, *block.statements))))
    return registers.Memory(kernel, analyses), requires


def _require_movable(body: list[tree.Stmt]) -> None:
    for node in (node for each in body for node in tk.walk(each)):
        is_fixed = isinstance(node, tree.Pragma | tree.Definition)
        is_fixed |= isinstance(node, tree.Declaration) and "typedef" in node.specifiers
        if isinstance(node, tree.Declarator):
            is_fixed = node.symbol.type.qualifiers.space == "constant"
        if is_fixed:
            raise Obstacle("this could not be moved with its code; put it at file scope", node)
    for target in (x for each in body for x in tk.variables.addressed(each)):
        if isinstance(tk.variables.outermost(target), tree.CompoundLiteral):
            raise Obstacle("this temporary could end too soon; store it in a variable", target)


def _without_continue(node: tree.Node, names: tk.Names) -> tree.Node:
    """To the body of a loop, `continue` is what `return` is to a function."""
    if not isinstance(node, tree.Loop):
        return node
    jumps = tk.exits(node.body)
    if not jumps or not all(isinstance(each, tree.Continue) for each in jumps):
        return node
    body = tk.replaced(node.body, {each: tree.Return() for each in jumps})
    return replace(node, body=tree.Block(tuple(tk.without_returns(tk.body_of(body), names))))


def _with_own_counters(body: tree.Block, analyses: tk.Analyses) -> tree.Block:
    """`int k; for (k = 0; ...)` becomes `for (int k = 0; ...)`, where no other code uses `k`."""
    starts: dict[tree.Stmt | None, tuple[symbols.Symbol, tree.Expr]] = {}
    mentions, covered = set(find(body, tree.Name)), set[tree.Name]()
    shared: set[symbols.Symbol] = set()
    for loop in find(body, tree.For):
        match loop.start:
            case tree.ExprStmt(expr=tree.Assign(op="=", target=tree.Name() as name) as write):
                is_plain = name.symbol not in tk.used(write.value)
                if is_plain and not analyses.effects.of(write.value) & Effect.ASSIGNS:
                    starts[loop.start] = name.symbol, write.value
                    shared |= {name.symbol} if name in covered else set()  # with an outer loop
                    covered |= {x for x in find(loop, tree.Name) if x.symbol is name.symbol}
    shared |= {each.symbol for each in mentions - covered}
    private = tk.variables.private(body)

    def declaring(node: tree.Node) -> tree.Node:
        if not isinstance(node, tree.For) or node.start not in starts:
            return node
        counter, first = starts[node.start]
        if counter in shared or counter not in private:
            return node
        own = Variable(counter.name, counter.type)
        start = tk.declare(own, first)
        return tk.visit.rebound(replace(node, start=start), {counter: own})

    changed = tk.rewrite(body, declaring)
    unused = tk.used(body) - tk.used(changed)
    declarations = (each for each in find(changed, tree.Declaration) if each.declarators)
    gone = {
        each
        for each in declarations
        if each.declarators[0].symbol in unused and analyses.effects.is_safe(each)
    }
    return tk.blocks.without_statements(changed, gone)


def _with_steady_parameters(body: tree.Block, kernel: tree.Function, names: tk.Names) -> tree.Block:
    changing = tk.assigned(body) | tk.escaping(body)
    copies = {
        each: Variable(names.fresh(f"own_{each.name}"), each.type.plain)
        for each in (parameter.symbol for parameter in kernel.parameters)
        if each in changing
    }
    first = [tk.declare(own, tk.expression("$v", v=given)) for given, own in copies.items()]
    renaming: _Renaming = dict(copies.items())
    return tree.Block((*first, *tk.visit.rebound(body, renaming).statements))


def _unique_names(body: tree.Block, kernel: tree.Function, names: tk.Names) -> _Renaming:
    own = tk.declared(body)
    taken = {each.symbol.name for each in find(body, tree.Name) if each.symbol not in own}
    taken |= {each.symbol.name for each in kernel.parameters}
    taken |= {each.name for each in find(body, tree.Call)} | {"min", "max", "barrier"}
    renamed: _Renaming = {}
    for each in own:
        if each.name in taken:
            renamed[each] = replace(each, name=names.fresh(each.name))
        taken.add(each.name)
    return renamed
