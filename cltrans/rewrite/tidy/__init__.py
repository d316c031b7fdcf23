"""Tidying the code that a pass made, so that no pass has to be neat itself.

    size_t y_1 = y + 1;                      int row = y + 1;
    int row = y_1, unused = a[0];            float a_0 = a[row + 7];
    sum += a[row - 1 + 8] * p;      gives    sum += a_0 * p;
    total += a[row - 1 + 8] * q;             total += a_0 * q;

Text that no pass touched stays as it is. No floating-point expression changes its shape, since
compilers fuse products and sums by shape. Nothing `volatile` is moved or dropped.
"""

from collections.abc import Container
from dataclasses import replace
from functools import cache

from cltrans.analysis.effects import Effects
from cltrans.rewrite.tidy.comments import without_repeated_comments
from cltrans.rewrite.tidy.copies import without_copies
from cltrans.rewrite.tidy.dead_code import without_dead_variables
from cltrans.rewrite.tidy.facts import Facts
from cltrans.rewrite.tidy.folding import folded
from cltrans.rewrite.tidy.loads import with_shared_loads
from cltrans.syntax import tree
from cltrans.syntax.check import checked
from cltrans.syntax.names import Names
from cltrans.syntax.visit import find


def tidied(module: tree.Module, finished: Container[tree.Stmt] = ()) -> tree.Module:
    """With every changed function tidied, but for the `finished` ones. It must be typed."""
    facts, names = Facts(Effects(module)), cache(lambda: Names.of(module))

    def tidy(item: tree.Stmt) -> tree.Stmt:
        if item in finished or not isinstance(item, tree.Function) or not item.body:
            return item
        if not facts.is_new(item.body) or any(find(item, tree.Opaque)):
            return item
        new = folded(item, facts)
        if not any(find(new, tree.Label)):  # a `goto` may pass over a declaration
            new = without_copies(new, facts)
            new = without_dead_variables(new, facts)
            new = with_shared_loads(new, facts, names)
        new = without_repeated_comments(new)
        return item if new is item else checked(new)

    return replace(module, items=tuple([tidy(item) for item in module.items]))


def without_dead_code(function: tree.Function, effects: Effects) -> tree.Function:
    """For a pass that must know which variables are left before it goes on."""
    return without_dead_variables(function, Facts(effects))
