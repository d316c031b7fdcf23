"""All that a pass of one's own needs. docs/writing-a-pass.md explains it."""

from cltrans.analysis import Analyses
from cltrans.analysis.effects import Effect
from cltrans.analysis.groups import array_bytes, requires_a_size, sees_groups
from cltrans.analysis.jumps import body_of, exits
from cltrans.analysis.obstacle import Obstacle
from cltrans.analysis.readable import require_readable
from cltrans.analysis.variables import assigned, declared, escaping, used
from cltrans.analysis.waiting import scheduling_hazard
from cltrans.errors import UsageError
from cltrans.passes.context import PassContext
from cltrans.passes.options import names_option, require_choices, shape_option, sides_of
from cltrans.passes.transformation import Functions, SearchSpace, Transformation
from cltrans.plan.formula import Formula, Launch
from cltrans.plan.formula import apply as formula
from cltrans.plan.variants import HiddenArgument, Limit, Stage
from cltrans.rewrite.clone import Clone, clone_helper, copy_of, with_signature
from cltrans.rewrite.entry import new_entry, with_prologue
from cltrans.rewrite.grid import GRID_FUNCTIONS, map_grid
from cltrans.rewrite.normalise import normalised
from cltrans.rewrite.outermost import split_outermost
from cltrans.rewrite.returns import without_returns
from cltrans.rewrite.statements import map_statements, negated
from cltrans.rewrite.templates import (
    call,
    declare,
    expression,
    function,
    literal,
    statement,
    statements,
)
from cltrans.syntax import symbols, tree, types
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.printer.dump import dump
from cltrans.syntax.visit import as_written, copied, find, rewrite, update, walk, written_type
from cltrans.target.faults import Fault
from cltrans.target.properties import CPU_GROUP_STACK_BYTES, Target

__all__ = [
    "CPU_GROUP_STACK_BYTES",
    "GRID_FUNCTIONS",
    "Analyses",
    "Clone",
    "Effect",
    "Fault",
    "Formula",
    "Functions",
    "HiddenArgument",
    "Launch",
    "Limit",
    "Obstacle",
    "PassContext",
    "SearchSpace",
    "Stage",
    "Target",
    "Transformation",
    "UsageError",
    "array_bytes",
    "as_written",
    "assigned",
    "body_of",
    "call",
    "clone_helper",
    "copied",
    "copy_of",
    "declare",
    "declared",
    "dump",
    "escaping",
    "exits",
    "expression",
    "find",
    "formula",
    "function",
    "integer_value",
    "literal",
    "map_grid",
    "map_statements",
    "names_option",
    "negated",
    "new_entry",
    "normalised",
    "require_choices",
    "require_readable",
    "requires_a_size",
    "rewrite",
    "scheduling_hazard",
    "sees_groups",
    "shape_option",
    "sides_of",
    "split_outermost",
    "statement",
    "statements",
    "symbols",
    "tree",
    "types",
    "update",
    "used",
    "walk",
    "with_prologue",
    "with_signature",
    "without_returns",
    "written_type",
]  # fmt: skip
