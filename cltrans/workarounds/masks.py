"""Finding where constant masks may merge the bits of two values. It errs towards finding one."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property, reduce
from operator import or_

from cltrans.analysis import Analyses
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.evaluate import integer_value
from cltrans.syntax.printer.dump import as_text
from cltrans.syntax.visit import as_written, walk
from cltrans.workarounds import flows, hidden_zero

_ANY, _WORD = -1, 0xFFFFFFFF  # a mask that is not known; what two masks must cover
_MERGERS = ("|", "&", "^", "+", "-")
_UNDONE_BY = {"<<": (">>", "/"), "*": (">>", "/"), ">>": ("<<", "*"), "/": ("<<", "*")}


class Masks:
    """Which values a compiler may write as `x & CONSTANT`, whatever the order of statements."""

    def __init__(self, functions: list[tree.Function], analyses: Analyses, zero: str) -> None:
        """`zero` is the text of the hidden zero, which hides a mask."""
        self._functions, self._analyses, self._zero = functions, analyses, zero
        runs = hidden_zero.is_worked_out_at_run_time
        self._nodes = [node for each in functions for node in walk(each, runs)]
        self._known: dict[object, int] = {}  # only masks, and they only grow
        self._visited: set[object] = set()

    def merges(self) -> set[tree.Node]:
        while True:  # a variable's mask may follow from its own
            before, self._visited = dict(self._known), set()
            found = {x for x in self._nodes if isinstance(x, tree.Expr) and self._is_merge(x)}
            if self._known == before:
                return {*found}

    def _is_merge(self, node: tree.Expr) -> bool:
        if isinstance(node, tree.Call) and not node.callee:
            is_chosen = node.name == "bitselect" and not self._is_data(node.arguments[2])
            return (is_chosen or node.name == "copysign") and t.element_of(node.type).size in (4, 8)
        op, sides = operation(node)
        if op not in _MERGERS or not t.is_integer(element := t.element_of(node.type)):
            return False
        if not t.is_integer(t.element_of(sides[1].type)):
            return False
        if self._is_hidden(node) or self._is_hidden(sides[1]):  # it is cured already
            return False
        masks = [self._mask(each) for each in sides]
        may_join = op != "-" and (op != "&" or all(self._comes_from(x, "|") for x in sides))
        is_merge = may_join and all(masks) and (masks[0] | masks[1]) & _WORD == _WORD
        is_merge = is_merge or (op in "^+-" and any(map(self._is_masked_difference, sides)))
        return is_merge and element.size in (4, 8) and self._value(node) is None

    def _is_masked_difference(self, value: tree.Expr) -> bool:
        """As `(a ^ b) & 255` and `(a & 255) - (b & 255)` are. With `b`, they make a merge."""
        for each in self._origins(value):
            op, sides = operation(each)
            if op == "&" and self._mask(each) and any(self._comes_from(x, "^") for x in sides):
                return True
            if op in ("-", "^") and all(map(self._mask, sides)):
                return True
        return False

    def _mask(self, value: tree.Expr) -> int:
        """The bits that it keeps of another value, or 0 if it is not masked."""
        key = flows.holder(value) if self._is_held(value) else value
        if key not in self._visited:
            self._visited.add(key)
            given = self._sources[key] if self._is_held(value) else None
            masks = [self._own_mask(value)] if given is None else [self._mask(x) for x in given]
            if mask := reduce(or_, masks, 0):
                old = self._known.get(key, mask)
                self._known[key] = mask if mask == old else _ANY
        return self._known.get(key, 0)

    def _own_mask(self, value: tree.Expr) -> int:
        if operand := _converted(value):
            new, old = t.element_of(value.type), t.element_of(operand.type)
            size, mask = new.size or 8, self._mask(operand)
            is_cut = t.is_integer(new) and t.is_integer(old) and size < min(old.size or 0, 4)
            return (mask or _ANY) & ((1 << 8 * size) - 1) if is_cut else mask
        if choices := _choices(value):
            return self._mask(choices[0]) | self._mask(choices[1])
        if isinstance(value, tree.Call):
            is_passed_on = value.name in ("min", "max", "clamp", "abs")
            masks = [self._mask(each) for each in value.arguments if is_passed_on]
            return _ANY if value.name == "fabs" or any(masks) else 0
        if isinstance(value, tree.Unary) and value.op in ("~", "-"):
            return _ANY if self._mask(value.operand) else 0
        if isinstance(value, tree.Member | tree.Index):
            return self._mask(value.base)
        op, sides = operation(value)
        is_on_integers = sides and t.is_integer(t.element_of(value.type))
        if not is_on_integers or self._is_hidden(value):
            return 0
        return self._mask_of_operation(op, sides)

    def _mask_of_operation(self, op: str, sides: tuple[tree.Expr, ...]) -> int:
        left, right, number = self._mask(sides[0]), self._mask(sides[1]), self._value(sides[1])
        if op == "&":
            constants = [self._value(x) or _ANY for x in sides if not self._is_data(x)]
            return (left or right or _ANY) & constants[-1] if constants else 0
        if op in ("|", "+", "^") and left and right:
            return left | right
        if op == "|":  # a mask in disguise, as in `(b | 255) - 255`
            return _ANY if self._is_data(sides[0]) != self._is_data(sides[1]) else 0
        if op in ("+", "-", "^"):  # as in `b - (b & 255)`
            return _ANY if (left or right) and (op != "+" or (left or right) == _ANY) else 0
        if not self._is_shift_or_cut(op, sides):
            return 0
        if op == "%":
            return number - 1 if number else _ANY
        if left and op == "<<" and number is not None:
            return _ANY if left == _ANY else left << (number & 63)
        earlier = map(operation, self._origins(sides[0]))
        is_undone = any(x in _UNDONE_BY[op] and self._is_shift_or_cut(x, y) for x, y in earlier)
        return _ANY if left or is_undone else 0

    def _is_shift_or_cut(self, op: str, sides: tuple[tree.Expr, ...]) -> bool:
        """By a constant. `*`, `/` and `%` count where that may be a power of two."""
        if op not in ("%", *_UNDONE_BY) or self._is_data(sides[1]):
            return False
        number = self._value(sides[1]) or 0
        return op in ("<<", ">>") or not number & (number - 1)

    def _is_hidden(self, value: tree.Expr) -> bool:
        """Whether it has the hidden zero as its right operand."""
        while operand := _converted(value):
            value = operand
        name = as_written(value.right) if isinstance(value, tree.Binary) else None
        given = self._sources[name.symbol] if isinstance(name, tree.Name) else []
        return [as_text(each) for each in given if isinstance(each, tree.Unary)] == [self._zero]

    def _comes_from(self, value: tree.Expr, op: str) -> bool:
        return any(operation(each)[0] == op for each in self._origins(value))

    def _origins(self, value: tree.Expr) -> Iterator[tree.Expr]:
        """Behind conversions, choices, variables and helpers."""
        pending, seen = [value], {value}
        while pending:
            yield (each := pending.pop())
            given = (
                self._sources[flows.holder(each)]
                if self._is_held(each)
                else [_converted(each), *_choices(each)]
            )
            new = [x for x in given if x and x not in seen]
            pending, seen = pending + new, seen | {*new}

    def _is_held(self, value: tree.Expr) -> bool:
        return isinstance(value, tree.Name) or (isinstance(value, tree.Call) and bool(value.callee))

    def _value(self, value: tree.Expr) -> int | None:
        while isinstance(value.type, t.Vector) and (operand := _converted(value)):
            value = operand
        return integer_value(value, self._analyses.constants.values)

    @cached_property
    def _sources(self) -> flows.Sources:
        """With `b &= 255` as a whole."""
        updates = {x.value: x for x in self._nodes if isinstance(x, tree.Assign) and x.op != "="}
        found = flows.sources(self._nodes)
        return defaultdict(list, {k: [updates.get(x, x) for x in v] for k, v in found.items()})

    @cached_property
    def _is_data(self) -> Callable[[tree.Expr], bool]:
        """Whether no compiler can know a value. It may know a helper's parameter in one call."""
        *helpers, entry = self._functions
        arguments = {each.symbol for each in entry.parameters}
        parameters = {each.symbol for helper in helpers for each in helper.parameters}
        sources = flows.sources(self._nodes)

        def is_start(node: tree.Node) -> bool:
            is_id = isinstance(node, tree.Call) and node.name.endswith("_id") and not node.callee
            return is_id or flows.holder(node) in arguments

        while True:
            is_data = flows.forward(sources, walk, is_start)
            known = [x for x in parameters & sources.keys() if not all(map(is_data, sources[x]))]
            if not known:
                return is_data
            for each in known:
                del sources[each]


def operation(node: tree.Expr) -> tuple[str, tuple[tree.Expr, ...]]:
    if isinstance(node, tree.Binary):
        return node.op, (node.left, node.right)
    if isinstance(node, tree.Assign) and node.op != "=":
        return node.op[:-1], (node.target, node.value)
    return "", ()


def _converted(value: tree.Expr) -> tree.Expr | None:
    """The operand of any kind of conversion."""
    match value:
        case tree.Convert(operand=x) | tree.Cast(operand=x) | tree.VectorLiteral(parts=(x,)):
            return x
        case tree.Call(callee=None, arguments=(x,)) if value.name.startswith(("convert_", "as_")):
            return x
    return None


def _choices(value: tree.Expr) -> tuple[tree.Expr, ...]:
    if isinstance(value, tree.Conditional):
        return value.then, value.otherwise
    return value.arguments[:2] if isinstance(value, tree.Call) and value.name == "select" else ()
