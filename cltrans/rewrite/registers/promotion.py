"""The whole rewrite: prepare a kernel, then move its cells into registers, round by round."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cltrans.analysis import Analyses
from cltrans.analysis.jumps import body_of, exits
from cltrans.analysis.obstacle import Obstacle
from cltrans.analysis.readable import require_readable
from cltrans.analysis.waiting import scheduling_hazard
from cltrans.rewrite import statements as blocks
from cltrans.rewrite.clone import copy_of
from cltrans.rewrite.normalise import normalised
from cltrans.rewrite.registers.cells import Cell, CellFinder
from cltrans.rewrite.registers.memory import Memory
from cltrans.rewrite.registers.moves import in_registers
from cltrans.syntax import tree
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.names import Names
from cltrans.syntax.visit import find, rewrite

_ROUNDS = 3  # a cell's subscript may hold another cell
_MOST_ACCESSES = 400  # each is compared with each


@dataclass
class Promotion:
    memory: Memory  # of the new kernel
    cells: list[tuple[Cell, Memory]] = field(default_factory=list)  # each in its own round
    obstacles: list[Obstacle] = field(default_factory=list)  # for the cells that stay in memory


def promoted(memory: Memory, analyses: Analyses, names: Names) -> Promotion:
    """Right only for launches that meet `buffers_apart(memory)`."""
    done = Promotion(memory)
    for _ in range(_ROUNDS):
        finder = CellFinder(done.memory)
        cells = finder.find()
        # Once the others are in registers, these may no longer need their flag.
        cells = [each for each in cells if each.entered_if is not None] or cells
        if not cells:
            break
        done.cells += [(each, done.memory) for each in cells]
        done.memory = Memory(in_registers(cells, done.memory, names), analyses)
    done.obstacles = list({str(each): each for each in finder.obstacles.values()}.values())
    return done


def prepared(kernel: tree.Function, analyses: Analyses, names: Names) -> Memory:
    """In normal form, with the helpers written in that reach global memory."""
    require_readable(kernel, analyses)
    reached = analyses.call_graph.reachable

    def takes_a_buffer(_: tree.Call, helper: tree.Function) -> bool:
        parameters = (each.symbol.type for each in helper.parameters)
        return any(getattr(each, "space", None) in ("global", "generic") for each in parameters)

    for function in reached(kernel):
        if hazard := scheduling_hazard(function, analyses.effects):
            raise Obstacle(*hazard)
    normal = normalised(kernel, analyses.effects, names, takes_a_buffer)
    normal = rewrite(normal, _without_macro_loops)
    memory = Memory(copy_of(normal, kernel.name), analyses)
    if memory.values.has_labels:
        raise Obstacle("it has a goto", next(find(kernel, tree.Label), None))
    if len(memory.shared) > _MOST_ACCESSES:
        raise Obstacle(f"it has more than {_MOST_ACCESSES} accesses to global memory")
    return memory


def _without_macro_loops(node: tree.Node) -> tree.Node:
    """`do { ... } while (0)`, which makes a macro one statement, would hide what it holds."""

    def unwrapped(each: tree.Stmt) -> Sequence[tree.Stmt]:
        if not isinstance(each, tree.DoWhile) or exits(each.body) != exits(each):
            return [each]
        if not each.condition or integer_value(each.condition) != 0:
            return [each]
        body = body_of(each.body)
        needs_braces = any(isinstance(x, tree.Declaration | tree.Pragma) for x in body)
        return [each.body] if needs_braces else body

    return blocks.map_statements(node, unwrapped) if isinstance(node, tree.Stmt) else node
