"""Running one work-group in lock-step, to see what it touches in local memory.

Where a branch depends on data, its lanes go both ways. Where it depends on an assumed argument,
they follow the assumption, but a side that nobody takes is still looked at.
"""

from dataclasses import dataclass, field

import numpy as np

from cltrans.analysis import Analyses, variables
from cltrans.analysis.effects import Effect
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.symbols import Symbol
from cltrans.syntax.visit import children

from .evaluation import Evaluator, is_local
from .trace import Trace
from .values import UNKNOWN, Lanes, Mask, chosen, converted, known

_ROUNDS, _UNCERTAIN_ROUNDS = 64, 12
_STEPS = 40_000  # after so many expressions, each loop gets one round
_LAST_STEP = 3 * _STEPS  # and after so many, calls are no longer followed


@dataclass
class _Jumps:
    """The lanes that have left the innermost loop, or wait for its next round."""

    broken: Mask
    continued: Mask
    is_uncertain: bool = False


@dataclass
class _Frame:
    loops: list[_Jumps] = field(default_factory=list)
    result: Lanes | None = None
    doubt: int = 0  # the branches around this point that depend on data


def simulate(
    kernel: tree.Function, analyses: Analyses, trace: Trace, assumed: dict[Symbol, int]
) -> Trace:
    simulation = _Simulation(analyses, trace)
    arguments = []
    for symbol in (parameter.symbol for parameter in kernel.parameters):
        guess = known(assumed[symbol], frozenset([symbol])) if symbol in assumed else UNKNOWN
        arguments.append(
            trace.start_of(symbol) if symbol in trace.blocks else converted(guess, symbol.type)
        )
    with np.errstate(all="ignore"):
        simulation.called(kernel, arguments)
    return trace


class _Simulation(Evaluator):
    def __init__(self, analyses: Analyses, trace: Trace) -> None:
        super().__init__(analyses, trace)
        self._frame = _Frame()
        self._relevant: dict[tree.Node, bool] = {}
        self._nobody = np.zeros_like(self.active)

    def called(self, function: tree.Function, arguments: list[Lanes]) -> Lanes:
        gives_index = isinstance(function.symbol.type, t.Pointer) or t.is_integer(
            t.element_of(function.symbol.type)
        )
        if self.steps > _LAST_STEP or not (gives_index or self._touches_local(function)):
            return UNKNOWN
        outer, active, self._frame = self._frame, self.active, _Frame()
        self.variables |= {p.symbol: a for p, a in zip(function.parameters, arguments, strict=True)}
        self._run(function.body)
        result, self._frame, self.active = self._frame.result, outer, active
        return result or UNKNOWN

    def _touches_local(self, root: tree.Node) -> bool:
        if root not in self._relevant:
            type_ = root.type if isinstance(root, tree.Expr) else t.VOID
            inner = [self._touches_local(child) for child in children(root)]
            own = is_local(type_.target if isinstance(type_, t.Pointer) else type_)
            self._relevant[root] = own or any(inner)
        return self._relevant[root]

    def _run(self, node: tree.Stmt | None) -> None:
        if node is None or not self.active.any():
            return
        match node:
            case tree.Declaration():
                for each in node.declarators:
                    value = each.initializer and self.value(each.initializer)
                    self.variables[each.symbol] = value or UNKNOWN
            case tree.If():
                self._if(node)
            case tree.Loop():
                self._loop(node)
            case tree.Switch():
                self.value(node.subject)
                self._frame.loops.append(_Jumps(self._nobody, self._nobody))
                self._perhaps(node.body, self.active)
                self._frame.loops.pop()
            case tree.Return() | tree.Break() | tree.Continue():
                self._jump(node)
            case _:
                for child in children(node):
                    if isinstance(child, tree.Stmt):
                        self._run(child)
                    elif isinstance(child, tree.Expr):
                        self.value(child)

    def _jump(self, jump: tree.Return | tree.Break | tree.Continue) -> None:
        frame = self._frame
        if isinstance(jump, tree.Return):
            if jump.value:
                value = self.value(jump.value)
                self._returned(UNKNOWN if frame.doubt else value)
        elif isinstance(jump, tree.Continue):
            frame.loops[-1].continued = frame.loops[-1].continued | self.active
        else:
            frame.loops[-1].broken = frame.loops[-1].broken | self.active
        self.active = self._nobody

    def _returned(self, value: Lanes) -> None:
        earlier = self._frame.result
        if earlier is not UNKNOWN:
            is_lost = earlier is None or value is UNKNOWN
            self._frame.result = (
                value if earlier is None or is_lost else chosen(self.active, value, earlier)
            )

    def _if(self, node: tree.If) -> None:
        test, outer = self.value(node.condition), self.active
        sides = list(zip(self.split(test), (node.then, node.otherwise), strict=True))
        if (outer & ~test.known).any():
            for mask, side in sides:
                self._perhaps(side, mask)
            return
        arrived = self._nobody
        for mask, side in sides:
            if test.guessed and not mask.any() and side and self._touches_local(side):
                state, result = dict(self.variables), self._frame.result
                self._perhaps(side, outer)
                self.variables, self._frame.result = state, result
            self.active = mask
            self._run(side)
            arrived = arrived | self.active
        # An assumption that sends every lane away is more likely wrong than the rest is dead.
        is_emptied = test.guessed and not arrived.any() and not self._frame.loops
        self.active = outer if is_emptied and self._frame.result is None else arrived

    def _perhaps(self, node: tree.Stmt | None, mask: Mask) -> None:
        """Run it for lanes that may not get there. They all go on afterwards."""
        if node is None:
            return
        outer, self.active, loops = self.active, mask, self._frame.loops
        state = dict(self.variables)
        loops.append(_Jumps(self._nobody, self._nobody))
        self._frame.doubt += 1
        is_switch = isinstance(node, tree.Block) and any(
            isinstance(s, tree.Case) for s in node.statements
        )
        for part in children(node) if is_switch else [node]:
            self.active = mask if isinstance(part, tree.Case) else self.active
            assert isinstance(part, tree.Stmt)
            self._run(part)
        self._frame.doubt -= 1
        if loops.pop().broken.any() and loops:
            loops[-1].is_uncertain = True
        self.active, self.variables = mask, state
        self._forget(node)
        self.active = outer

    def _forget(self, node: tree.Node) -> None:
        for variable in variables.assigned(node):
            self.assign(variable, UNKNOWN)

    def _loop(self, loop: tree.Loop) -> None:
        self._run(loop.start if isinstance(loop, tree.For) else None)
        if not self._touches_local(loop) and self.analyses.effects.of(loop) & Effect.READS:
            self._forget(loop)
            return
        jumps = _Jumps(self._nobody, self._nobody)
        self._frame.loops.append(jumps)
        is_guessed = False
        for done in range(_ROUNDS):
            if loop.condition and (done or not isinstance(loop, tree.DoWhile)):
                test = self.value(loop.condition)
                jumps.is_uncertain |= bool((self.active & ~test.known).any())
                staying = self.split(test)[0]
                is_guessed |= bool(test.guessed)
                staying = self.active if is_guessed and not done and not staying.any() else staying
                jumps.broken, self.active = jumps.broken | (self.active & ~staying), staying
            is_long = (jumps.is_uncertain or is_guessed) and done >= _UNCERTAIN_ROUNDS
            if not self.active.any() or is_long or (done and self.steps > _STEPS):
                break
            self._run(loop.body)
            self.active, jumps.continued = self.active | jumps.continued, self._nobody
            if isinstance(loop, tree.For) and loop.step:
                self.value(loop.step)
        self._frame.loops.pop()
        self.active = self.active | jumps.broken
        if jumps.is_uncertain:
            self._forget(loop)
