"""All that a pass of one's own needs. docs/writing-a-pass.md explains it."""

from cltrans.analysis import Analyses
from cltrans.analysis.effects import Effect
from cltrans.analysis.groups import sees_groups
from cltrans.analysis.jumps import body_of, exits
from cltrans.analysis.variables import assigned, declared, escaping, used
from cltrans.analysis.waiting import may_wait
from cltrans.core.formula import Formula, Launch
from cltrans.core.formula import apply as formula
from cltrans.core.hooks import Hooked as Transformation
from cltrans.core.obstacle import Obstacle
from cltrans.core.plan import HiddenArgument, Limit, Stage
from cltrans.core.readable import require_readable
from cltrans.core.target import Target
from cltrans.core.transformation import PassContext
from cltrans.errors import UsageError
from cltrans.frontend.templates import expression, function, statement, statements
from cltrans.syntax import symbols, tree, types
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.names import Names
from cltrans.syntax.visit import as_written, copied, find, rewrite, update, walk, written_type

__all__ = [
    "Analyses", "Effect", "Formula", "HiddenArgument", "Launch", "Limit", "Names", "Obstacle",
    "PassContext", "Stage", "Target", "Transformation", "UsageError", "as_written", "assigned",
    "body_of", "copied", "declared", "escaping", "exits", "expression", "find", "formula",
    "function", "integer_value", "may_wait", "require_readable", "rewrite", "sees_groups",
    "statement", "statements", "symbols", "tree", "types", "update", "used", "walk", "written_type",
]  # fmt: skip
