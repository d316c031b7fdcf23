"""All that a pass of one's own needs. docs/writing-a-pass.md explains it."""

from cltrans import cost
from cltrans.analysis import Analyses, effects, jumps, shapes, variables
from cltrans.analysis.accesses import Access
from cltrans.analysis.aliases import Alias, alias
from cltrans.analysis.effects import Effect
from cltrans.analysis.float_ranges import FloatRanges
from cltrans.analysis.groups import array_bytes, requires_a_size, sees_groups
from cltrans.analysis.jumps import body_of, comma_parts, continues, exits
from cltrans.analysis.obstacle import Obstacle
from cltrans.analysis.readable import require_copyable, require_readable
from cltrans.analysis.symbolic import polynomials, ranges
from cltrans.analysis.symbolic.algebra import unwrapped
from cltrans.analysis.symbolic.places import Loop
from cltrans.analysis.symbolic.polynomials import Polynomial
from cltrans.analysis.uniformity import Uniformity, new_value
from cltrans.analysis.values import Values
from cltrans.analysis.variables import assigned, declared, escaping, used
from cltrans.analysis.waiting import scheduling_hazard
from cltrans.errors import UsageError
from cltrans.passes.context import PassContext
from cltrans.passes.options import names_option, require_choices, shape_option, sides_of
from cltrans.passes.per_kernel import Rewrite, kernel_by_kernel
from cltrans.passes.transformation import Functions, SearchSpace, Transformation
from cltrans.plan import requirements
from cltrans.plan.formula import Formula, Launch, Value, fold
from cltrans.plan.formula import apply as formula
from cltrans.plan.polynomials import as_formula, is_known_to_host
from cltrans.plan.variants import HiddenArgument, Limit, Stage, Variant
from cltrans.rewrite import statements as blocks
from cltrans.rewrite.clone import Clone, clone_helper, copy_of, with_signature
from cltrans.rewrite.entry import new_entry, with_prologue
from cltrans.rewrite.grid import GRID_FUNCTIONS, map_grid
from cltrans.rewrite.normalise import normalised
from cltrans.rewrite.outermost import split_outermost
from cltrans.rewrite.placement import placed
from cltrans.rewrite.predication import predicable
from cltrans.rewrite.regrid import Axis, Regridding, axes_of
from cltrans.rewrite.returns import without_returns
from cltrans.rewrite.rows import Rows
from cltrans.rewrite.scalarise.splitting import scalarised
from cltrans.rewrite.statements import map_statements, negated
from cltrans.rewrite.templates import (
    Hole,
    call,
    declare,
    expression,
    function,
    literal,
    statement,
    statements,
)
from cltrans.rewrite.ungroup import without_groups
from cltrans.syntax import builtins, symbols, tree, types
from cltrans.syntax.check import checked, operators, typed
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.names import Names
from cltrans.syntax.printer.dump import dump
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import (
    as_written,
    children,
    copied,
    find,
    map_children,
    per_node,
    rebound,
    replaced,
    rewrite,
    update,
    walk,
    written_type,
)
from cltrans.target.faults import Fault
from cltrans.target.properties import CPU_GROUP_STACK_BYTES, Target

__all__ = [
    "CPU_GROUP_STACK_BYTES",
    "GRID_FUNCTIONS",
    "Access",
    "Alias",
    "Analyses",
    "Axis",
    "Clone",
    "Effect",
    "Fault",
    "FloatRanges",
    "Formula",
    "Functions",
    "HiddenArgument",
    "Hole",
    "Launch",
    "Limit",
    "Loop",
    "Names",
    "Obstacle",
    "PassContext",
    "Polynomial",
    "Regridding",
    "Rewrite",
    "Rows",
    "SearchSpace",
    "Stage",
    "Target",
    "Transformation",
    "Uniformity",
    "UsageError",
    "Value",
    "Values",
    "Variable",
    "Variant",
    "alias",
    "array_bytes",
    "as_formula",
    "as_written",
    "assigned",
    "axes_of",
    "blocks",
    "body_of",
    "builtins",
    "call",
    "checked",
    "children",
    "clone_helper",
    "comma_parts",
    "continues",
    "copied",
    "copy_of",
    "cost",
    "declare",
    "declared",
    "dump",
    "effects",
    "escaping",
    "exits",
    "expression",
    "find",
    "fold",
    "formula",
    "function",
    "integer_value",
    "is_known_to_host",
    "jumps",
    "kernel_by_kernel",
    "literal",
    "map_children",
    "map_grid",
    "map_statements",
    "names_option",
    "negated",
    "new_entry",
    "new_value",
    "normalised",
    "operators",
    "per_node",
    "placed",
    "polynomials",
    "predicable",
    "ranges",
    "rebound",
    "replaced",
    "require_choices",
    "require_copyable",
    "require_readable",
    "requirements",
    "requires_a_size",
    "rewrite",
    "scalarised",
    "scheduling_hazard",
    "sees_groups",
    "shape_option",
    "shapes",
    "sides_of",
    "split_outermost",
    "statement",
    "statements",
    "symbols",
    "tree",
    "typed",
    "types",
    "unwrapped",
    "update",
    "used",
    "variables",
    "walk",
    "with_prologue",
    "with_signature",
    "without_groups",
    "without_returns",
    "written_type",
]
