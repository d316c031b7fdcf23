"""All that a pass of one's own needs. docs/writing-a-pass.md explains it."""

from cltrans.analysis import Analyses
from cltrans.analysis.effects import Effect
from cltrans.analysis.groups import array_bytes, requires_a_size, sees_groups
from cltrans.analysis.jumps import body_of, exits
from cltrans.analysis.obstacle import Obstacle
from cltrans.analysis.readable import copy_of, require_readable
from cltrans.analysis.variables import assigned, declared, escaping, used
from cltrans.analysis.waiting import scheduling_hazard
from cltrans.errors import UsageError
from cltrans.passes.context import PassContext
from cltrans.passes.options import names_option, require_choices, shape_option, sides_of
from cltrans.passes.transformation import Functions, SearchSpace, Transformation
from cltrans.plan.formula import Formula, Launch
from cltrans.plan.formula import apply as formula
from cltrans.plan.variants import HiddenArgument, Limit, Stage
from cltrans.rewrite.templates import call, expression, function, literal, statement, statements
from cltrans.syntax import symbols, tree, types
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.printer.dump import dump
from cltrans.syntax.visit import as_written, copied, find, rewrite, update, walk, written_type
from cltrans.target.faults import Fault
from cltrans.target.properties import CPU_GROUP_STACK_BYTES, Target

__all__ = [
    "CPU_GROUP_STACK_BYTES", "Analyses", "Effect", "Fault", "Formula", "Functions",
    "HiddenArgument", "Launch", "Limit", "Obstacle", "PassContext", "SearchSpace", "Stage",
    "Target", "Transformation", "UsageError", "array_bytes", "as_written", "assigned", "body_of",
    "call", "copied", "copy_of", "declared", "dump", "escaping", "exits", "expression", "find",
    "formula", "function", "integer_value", "literal", "names_option", "require_choices",
    "require_readable", "requires_a_size", "rewrite", "scheduling_hazard", "sees_groups",
    "shape_option", "sides_of", "statement", "statements", "symbols", "tree", "types", "update",
    "used", "walk", "written_type",
]  # fmt: skip
