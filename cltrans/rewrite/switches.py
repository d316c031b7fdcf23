"""Turning a `switch` without fall-through into a chain of `if`."""

from dataclasses import replace

from cltrans.analysis.jumps import body_of, exits
from cltrans.rewrite.templates import declare, expression
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.names import Names
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import walk

_Section = tuple[list[tree.Expr | None], list[tree.Stmt]]


def as_branches(switch: tree.Switch, names: Names) -> list[tree.Stmt] | None:
    """None if a section falls through, breaks early or shares a declaration."""
    sections = _sections(switch)
    if sections is None or not t.is_integer(switch.subject.type):
        return None
    subject = Variable(names.fresh("selector"), t.promoted(switch.subject.type))
    chain: tree.Stmt | None = None
    for labels, statements in sorted(sections, key=lambda section: None in section[0])[::-1]:
        tests = [_matches(subject, label) for label in labels if label]
        branch = tree.Block(tuple(statements))
        condition = tests[0] if tests else None
        for test in tests[1:]:
            condition = expression("$a || $b", a=condition or test, b=test)
        chain = branch if None in labels or not condition else tree.If(condition, branch, chain)
    first = replace(declare(subject, switch.subject), origin=switch.origin)
    return [first, chain] if chain else [first]


def _matches(subject: Variable, label: tree.Expr) -> tree.Expr:
    template = "$s == $label" if label.type in (subject.type, t.INT) else "$s == ($T)$label"
    return expression(template, s=subject, label=label, T=subject.type)


def _sections(switch: tree.Switch) -> list[_Section] | None:
    sections: list[_Section] = []
    for statement in body_of(switch.body):
        if isinstance(statement, tree.Case):
            if not sections or sections[-1][1]:
                sections.append(([], []))
            sections[-1][0].append(statement.value)
        elif not sections or isinstance(statement, tree.Declaration) or _holds_case(statement):
            return None
        else:
            sections[-1][1].append(statement)
    for section in sections:
        statements = section[1]
        if len(statements) == 1:
            statements[:] = body_of(statements[0])
        last = statements[-1] if statements else None
        if isinstance(last, tree.Break):
            statements.pop()
        elif section is not sections[-1] and not isinstance(last, tree.Return | tree.Continue):
            return None
        if any(isinstance(jump, tree.Break) for each in statements for jump in exits(each)):
            return None
    return sections


def _holds_case(statement: tree.Stmt) -> bool:
    nodes = walk(statement, lambda node: not isinstance(node, tree.Switch))
    return any(isinstance(node, tree.Case) for node in nodes)
