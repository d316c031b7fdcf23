"""Dropping the variables whose values reach nothing, with the loads that fed them."""

import re
from collections import defaultdict

from cltrans.analysis import variables
from cltrans.analysis.jumps import body_of
from cltrans.rewrite.statements import map_statements, without_statements
from cltrans.rewrite.tidy.facts import Facts, is_volatile
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.symbols import Symbol, Variable
from cltrans.syntax.visit import (
    children,
    find,
    rewrite,
    update,
    walk,
    walk_with_bounds,
    written_type,
)


def without_dead_variables(function: tree.Function, facts: Facts) -> tree.Function:
    """In the user's own function, a variable that was dead already is the user's business."""
    dead = _dead_writes(function, facts, kept=set())
    original = function.origin and function.origin.parsed
    if dead and isinstance(original, tree.Function) and original.name == function.name:
        kept = _dead_writes(original, facts, kept=set()).keys() & dead.keys()
        dead = _dead_writes(function, facts, kept) if kept else dead
    if not dead:
        return function
    writes = {write for each in dead.values() for write in each}
    gone = {each for each in writes if isinstance(each, tree.Stmt)}
    declarations = find(function, tree.Declaration)
    gone |= {d for d in declarations if d.declarators and writes.issuperset(d.declarators)}

    def cleaned(node: tree.Node) -> tree.Node:
        if isinstance(node, tree.Declaration):
            return update(node, declarators=tuple(d for d in node.declarators if d not in writes))
        if isinstance(node, tree.Block):
            return map_statements(node, lambda each: [] if _is_idle(each, facts) else [each])
        return node

    return rewrite(without_statements(function, gone), cleaned)


def _dead_writes(
    function: tree.Function, facts: Facts, kept: set[Symbol]
) -> dict[Symbol, list[tree.Node]]:
    """For each dead variable, its declarator and the statements that assign to it."""
    writes: dict[Symbol, list[tree.Node]] = defaultdict(list)
    for block in find(function, tree.Stmt):
        starts_a_loop = block.start if isinstance(block, tree.For) else None
        for node in children(block):
            if node is not starts_a_loop:
                for variable, write in _plain_writes(node, facts):
                    writes[variable].append(write)
    droppable = {v for v, own in writes.items() if any(type(w) is tree.Declarator for w in own)}
    writes = {variable: writes[variable] for variable in droppable - kept}
    skipped = {write for each in writes.values() for write in each}

    pending: list[Symbol] = []
    words: set[str] = set()  # a hint or an attribute is text, and may name a variable
    for node in walk(function, lambda node: node not in skipped):
        if isinstance(node, tree.Name):
            pending.append(node.symbol)
        elif isinstance(node, tree.Loop):
            words.update(re.findall(r"\w+", " ".join(node.hints)))
        elif isinstance(node, tree.Declarator):
            words.update(re.findall(r"\w+", " ".join(node.symbol.attributes)))
        if node not in skipped:
            bounds = t.open_bounds(written_type(node) or t.VOID)
            pending += [name.symbol for bound in bounds for name in find(bound, tree.Name)]
    pending += [variable for variable in writes if variable.name in words]
    while pending:
        for write in writes.pop(pending.pop(), ()):
            pending += [n.symbol for n in walk_with_bounds(write) if isinstance(n, tree.Name)]
    return writes


def _plain_writes(node: tree.Node, facts: Facts) -> list[tuple[Symbol, tree.Node]]:
    """The parts of a statement that do nothing but give one of the function's variables a value."""
    match node:
        case tree.Declaration(specifiers=(), definition=None):
            return [
                (each.symbol, each)
                for each in node.declarators
                if _is_own(each.symbol) and facts.is_pure(each)
            ]
        case tree.ExprStmt(expr=tree.Assign() | tree.Increment() as write):
            variable = variables.root_variable(write.target)
            if variable and all(facts.is_pure(each) for each in children(write)):
                return [(variable, node)]
    return []


def _is_own(symbol: Symbol) -> bool:
    """Local ones count: some builds of PoCL 5 abort on one that nothing uses."""
    is_plain = isinstance(symbol, Variable) and not is_volatile(symbol.type)
    is_plain &= not t.open_bounds(symbol.type)
    return is_plain and symbol.type.qualifiers.space in (None, "private", "local")


def _is_idle(node: tree.Stmt, facts: Facts) -> bool:
    """An `if` or a counted loop that has lost all its statements."""
    if isinstance(node, tree.For) and not body_of(node.body) and facts.is_new(node):
        match node.start, node.step:
            case tree.Declaration(declarators=(own,)), tree.Increment(target=tree.Name() as name):
                is_plain = node.condition and facts.is_pure(node.condition) and facts.is_pure(own)
                return bool(is_plain) and name.symbol is own.symbol
    if not isinstance(node, tree.If) or body_of(node.then) or body_of(node.otherwise):
        return False
    return facts.is_new(node) and facts.is_pure(node.condition)
