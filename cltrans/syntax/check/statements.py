"""Checking that every jump has a target and every condition is a scalar."""

from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.printer.declarators import type_name
from cltrans.syntax.visit import children


def check_statements(body: tree.Block) -> None:
    labels: set[str] = set()
    gotos: list[tree.Goto] = []
    pending: list[tuple[tree.Node, bool, bool]] = [(body, False, False)]
    while pending:
        node, in_loop, in_switch = pending.pop()
        match node:
            case tree.ExprStmt() | tree.Declaration() | tree.Expr():
                continue
            case tree.Break() if not (in_loop or in_switch):
                raise node.error("this 'break' is outside any loop or switch")
            case tree.Continue() if not in_loop:
                raise node.error("this 'continue' is outside any loop")
            case tree.Case() if not in_switch:
                raise node.error("this label is outside any switch")
            case tree.Label(name=name):
                if name in labels:
                    raise node.error(f"the label '{name}' is defined twice")
                labels.add(name)
            case tree.If(condition=test) | tree.Loop(condition=test) | tree.Switch(subject=test):
                if test and (isinstance(test.type, t.Vector | t.Record) or test.type == t.VOID):
                    raise test.error(f"this must be a scalar, not '{type_name(test.type.plain)}'")
            case tree.Goto():
                gotos.append(node)
        in_loop |= isinstance(node, tree.Loop)
        in_switch |= isinstance(node, tree.Switch)
        pending += [(child, in_loop, in_switch) for child in reversed(children(node))]
    for goto in gotos:
        if goto.label not in labels:
            raise goto.error(f"this function has no label '{goto.label}'")
