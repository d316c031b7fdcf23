"""`Fault.MERGED_BITS` inside the driver's own functions: two floats are rounded as four.

    convert_int2_rtn(v)    ->    convert_int2(floor(v.xyxy).lo)

PoCL rounds a pair in scalar code that ends in a merge. Longer vectors take other code.
"""

import re

from cltrans.analysis import Analyses
from cltrans.analysis.obstacle import Obstacle
from cltrans.rewrite.templates import expression
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.visit import rewrite, walk
from cltrans.workarounds.workaround import Cured, Setting, throughout

_CONVERSION = re.compile(r"(convert_u?(?:char|short|int|long)2(?:_sat)?)_rt([enp])")
_BY_MODE = {"e": "rint", "n": "floor", "p": "ceil"}
_ROUNDERS, _SPLITTERS = (*_BY_MODE.values(), "round", "trunc"), ("fract", "modf")


def rounds_a_pair(functions: list[tree.Function], _: Analyses) -> bool:
    return any(_rounds_a_pair(node) for each in functions for node in walk(each))


def as_four(entry: tree.Function, setting: Setting) -> Cured:
    def change(node: tree.Node) -> tree.Node:
        if not (isinstance(node, tree.Call) and _rounds_a_pair(node)):
            return node
        if node.name in _SPLITTERS:
            raise Obstacle(f"'{node.name}' has no other form", node)
        if found := _CONVERSION.fullmatch(node.name):
            text = f"{found[1]}({_BY_MODE[found[2]]}($v.xyxy).lo)"
        else:
            text = f"{node.name}($v.xyxy).lo"
        return expression(text, v=node.arguments[0])

    return throughout(entry, setting, lambda function: rewrite(function, change), "rounded")


def _rounds_a_pair(node: tree.Node) -> bool:
    if not isinstance(node, tree.Call) or node.callee:
        return False
    rounds = node.name in (*_ROUNDERS, *_SPLITTERS) or _CONVERSION.fullmatch(node.name)
    return bool(rounds) and node.arguments[0].type.plain == t.Vector(t.FLOAT, 2)
