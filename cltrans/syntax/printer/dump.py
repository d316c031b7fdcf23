"""A tree as text or as its nodes, for whoever writes a pass."""

from dataclasses import fields

from cltrans.syntax.printer.declarators import type_name
from cltrans.syntax.printer.statements import TreePrinter
from cltrans.syntax.tree import Expr, Node
from cltrans.syntax.types import Type


def as_text(node: Node) -> str:
    """As OpenCL C, with its macros expanded."""
    printer = TreePrinter()
    return printer.operand(node, 0, "") if isinstance(node, Expr) else printer.nested(node, "")


def dump(root: Node) -> str:
    """One line a node, with its fields and its type."""
    lines, pending = [], [(root, "", "")]
    while pending:
        node, indent, role = pending.pop()
        plain = (f.name for f in fields(node) if f.name not in (*node.child_fields, "origin"))
        shown = (f" {name}={_shown(v)}" for name in plain if (v := getattr(node, name)))
        lines.append(f"{indent}{role}{type(node).__name__}{''.join(shown)}")
        for name in reversed(node.child_fields):
            held = getattr(node, name)
            for child in reversed(held if type(held) is tuple else (held,) * bool(held)):
                pending.append((child, indent + "  ", f"{name}: "))
    return "\n".join(lines)


def _shown(value: object) -> str:
    return type_name(value) if isinstance(value, Type) else str(getattr(value, "name", value))
