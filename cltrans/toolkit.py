"""All that a pass needs, built in or not. docs/toolkit.md lists it."""

from cltrans import cost
from cltrans.analysis import (
    Analyses,
    addresses,
    constants,
    conversions,
    effects,
    groups,
    jumps,
    liveness,
    pointers,
    shapes,
    uniformity,
    variables,
    versions,
    waiting,
)
from cltrans.analysis.aliases import Alias, alias
from cltrans.analysis.effects import Effect
from cltrans.analysis.groups import array_bytes, requires_a_size, sees_groups
from cltrans.analysis.jumps import body_of, exits
from cltrans.analysis.obstacle import NothingToDo, Obstacle
from cltrans.analysis.readable import require_copyable, require_readable
from cltrans.analysis.symbolic import places, polynomials, ranges
from cltrans.analysis.symbolic.accesses import Access
from cltrans.analysis.symbolic.algebra import Algebra, unwrapped
from cltrans.analysis.symbolic.grid import LARGEST_GROUP
from cltrans.analysis.symbolic.polynomials import Polynomial
from cltrans.analysis.values import Values
from cltrans.analysis.variables import assigned, declared, escaping, used
from cltrans.analysis.waiting import scheduling_hazard
from cltrans.errors import SourceError, UsageError
from cltrans.location import Location
from cltrans.passes.context import PassContext
from cltrans.passes.options import names_option, require_choices, shape_option, sides_of
from cltrans.passes.per_kernel import KernelPass, Rewrite, kernel_by_kernel
from cltrans.passes.remark import BankPicture
from cltrans.passes.transformation import Functions, SearchSpace, Transformation
from cltrans.plan import formula as formulas
from cltrans.plan import requirements
from cltrans.plan.formula import Formula, Launch, Value, fold
from cltrans.plan.formula import apply as formula
from cltrans.plan.polynomials import as_formula, is_known_to_host
from cltrans.plan.upper_bounds import upper_bound
from cltrans.plan.variants import Grid, HiddenArgument, Limit, Stage, Variant
from cltrans.rewrite import boxes, registers, regrid
from cltrans.rewrite import statements as blocks
from cltrans.rewrite.branches import with_accesses_outside
from cltrans.rewrite.clone import Clone, clone_helper, copy_of, with_signature
from cltrans.rewrite.entry import new_entry, with_prologue
from cltrans.rewrite.grid import GRID_FUNCTIONS, answer, map_grid
from cltrans.rewrite.hints import vector_hint, without_stale_hints, without_warning
from cltrans.rewrite.normalise import normalised
from cltrans.rewrite.outermost import is_type_only, split_outermost
from cltrans.rewrite.placement import placed
from cltrans.rewrite.predication import predicable
from cltrans.rewrite.redefining import redefined
from cltrans.rewrite.returns import without_returns
from cltrans.rewrite.rows import Rows
from cltrans.rewrite.scalarise.splitting import scalarised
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
from cltrans.rewrite.tidy import without_dead_code
from cltrans.rewrite.ungroup import without_groups
from cltrans.suggest import unknown
from cltrans.syntax import arithmetic, builtins, symbols, tree, types, visit
from cltrans.syntax.check import checked, components, initializers, operators, typed
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.names import Names
from cltrans.syntax.printer.declarators import declaration_parts
from cltrans.syntax.printer.dump import as_text, dump
from cltrans.syntax.symbols import Variable
from cltrans.syntax.visit import (
    as_written,
    copied,
    find,
    map_children,
    replaced,
    rewrite,
    update,
    walk,
    written_type,
)
from cltrans.target.faults import Fault
from cltrans.target.properties import CPU_GROUP_STACK_BYTES, Target

__all__ = [
    "CPU_GROUP_STACK_BYTES", "GRID_FUNCTIONS", "LARGEST_GROUP", "Access", "Algebra", "Alias",
    "Analyses", "BankPicture", "Clone", "Effect", "Fault", "Formula", "Functions", "Grid",
    "HiddenArgument", "Hole", "KernelPass", "Launch", "Limit", "Location", "Names", "NothingToDo",
    "Obstacle", "PassContext", "Polynomial", "Rewrite", "Rows", "SearchSpace", "SourceError",
    "Stage", "Target", "Transformation", "UsageError", "Value", "Values", "Variable", "Variant",
    "addresses", "alias", "answer", "arithmetic", "array_bytes", "as_formula", "as_text",
    "as_written", "assigned", "blocks", "body_of", "boxes", "builtins", "call", "checked",
    "clone_helper", "components", "constants", "conversions", "copied", "copy_of", "cost",
    "declaration_parts", "declare", "declared", "dump", "effects", "escaping", "exits",
    "expression", "find", "fold", "formula", "formulas", "function", "groups", "initializers",
    "integer_value", "is_known_to_host", "is_type_only", "jumps", "kernel_by_kernel", "literal",
    "liveness", "map_children", "map_grid", "names_option", "new_entry", "normalised", "operators",
    "placed", "places", "pointers", "polynomials", "predicable", "ranges", "redefined", "registers",
    "regrid", "replaced", "require_choices", "require_copyable", "require_readable", "requirements",
    "requires_a_size", "rewrite", "scalarised", "scheduling_hazard", "sees_groups", "shape_option",
    "shapes", "sides_of", "split_outermost", "statement", "statements", "symbols", "tree", "typed",
    "types", "uniformity", "unknown", "unwrapped", "update", "upper_bound", "used", "variables",
    "vector_hint", "versions", "visit", "waiting", "walk", "with_accesses_outside", "with_prologue",
    "with_signature", "without_dead_code", "without_groups", "without_returns",
    "without_stale_hints", "without_warning", "written_type",
]  # fmt: skip
