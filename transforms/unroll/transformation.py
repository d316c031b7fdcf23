"""The pass: for each loop, innermost first, decide what becomes of it."""

from dataclasses import dataclass
from typing import TypeVar

from cltrans import toolkit as tk
from cltrans.toolkit import Obstacle, tree

from .copies import require_repeatable, written_out
from .trips import trips_of

_Node = TypeVar("_Node", bound=tree.Node)
_MOST_NODES = 2000  # that one loop may grow to, which is about 200 lines
_MOST_WORK = 20 * _MOST_NODES  # on one nest, whose inner loops are tried for each outer trip


@dataclass(frozen=True)
class Unroll(tk.Transformation):
    """Write out loops of up to `max_trips` trips, and have others unrolled by `factor`."""

    name = "unroll"
    search_rank = 40
    max_trips: int = 16
    factor: int | None = None

    def __post_init__(self) -> None:
        tk.require_choices(self, max_trips=range(1025), factor=range(1, 257))

    @classmethod
    def search_space(cls, target: tk.Target, launch: tk.Launch) -> tk.SearchSpace:
        return {
            "factor": (4, None, 8) if target.has_vector_registers else (8, 16, 4, 32, None),
            "max_trips": (64, 0),
        }

    def transform_function(self, function: tree.Function, context: tk.PassContext) -> tree.Function:
        if not any(tk.find(function, tree.For)):
            return function
        tk.require_readable(function, context.analyses)
        return _Unroller(self, function, context).result()


class _Unroller:
    """Unrolls the loops of one function, and remarks on each."""

    def __init__(self, options: Unroll, function: tree.Function, context: tk.PassContext) -> None:
        self._options, self._function, self._context = options, function, context
        self._spliced: set[tree.Node] = set()
        self._outcomes: dict[object, tuple[bool, str, tree.Node]] = {}  # by the loop's place
        self._work_left: int | None = None  # None outside a nest

    def result(self) -> tree.Function:
        function = self._unrolled(self._function, tk.variables.private(self._function))
        function = tk.rewrite(function, self._hinted) if self._options.factor else function
        applied = any(is_done for is_done, _, _ in self._outcomes.values())
        for is_done, message, at in self._outcomes.values():
            if is_done or not applied:
                self._context.remark(self._function, message, applied=is_done, at=at)
        return function

    def _unrolled(self, root: _Node, private: set[tk.Variable]) -> _Node:
        def change(node: tree.Node) -> tree.Node:
            if isinstance(node, tree.Block):
                flat = (
                    s
                    for each in node.statements
                    for s in (tk.body_of(each) if each in self._spliced else (each,))
                )
                return tk.update(node, statements=tuple(flat))
            return (
                self._loop(node, private) if isinstance(node, tree.For) and not node.hints else node
            )

        return tk.rewrite(root, change)

    def _hinted(self, node: tree.Node) -> tree.Node:
        """The compiler writes the loop for the trips that are left over."""
        if not isinstance(node, tree.For) or node.hints or any(tk.find(node.body, tree.Loop)):
            return node
        factor = self._options.factor
        self._outcomes[node.location or node] = True, f"a loop is unrolled by {factor}", node
        return tk.update(node, hints=(f"#pragma unroll {factor}",))

    def _loop(self, loop: tree.For, private: set[tk.Variable]) -> tree.Stmt:
        constants, place = self._context.analyses.constants.values, loop.location or loop
        try:
            trips = trips_of(loop, constants, private, self._options.max_trips)
            require_repeatable(loop, trips)
            shares_a_stack = self._context.target.runs_groups_on_one_thread
            if shares_a_stack and tk.array_bytes(loop.body, self._context.analyses):
                raise Obstacle("each trip's arrays would take room on a CPU's stack", loop)
            size = _size(loop.body) * len(trips.values)
            if size > min(_MOST_NODES, _MOST_NODES if self._work_left is None else self._work_left):
                raise Obstacle("written out, it would be too long to read", loop)
        except Obstacle as obstacle:
            self._outcomes.setdefault(
                place, (False, f"a loop stays, since {obstacle}", obstacle.at or loop)
            )
            return loop
        block, outcomes = tree.Block(tuple(written_out(loop, trips))), dict(self._outcomes)
        is_outermost = self._work_left is None
        self._work_left = (_MOST_WORK if self._work_left is None else self._work_left) - size
        # With the counter known, an inner loop's count may be too.
        again = self._unrolled(block, private | tk.variables.private(block))
        self._work_left = None if is_outermost else self._work_left
        if _size(again) <= _MOST_NODES:
            block = again
        else:
            self._outcomes = outcomes
        self._outcomes[place] = True, "a loop is written out", loop
        if tk.body_of(block):  # an empty one stays, since a label may stand before it
            self._spliced.add(block)
        return block


def _size(root: tree.Node) -> int:
    return sum(1 for _ in tk.walk(root))
