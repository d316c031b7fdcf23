"""What the host can tell of a function's integers before the launch."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import reduce

from cltrans.analysis import Analyses, variables
from cltrans.analysis.effects import dimension
from cltrans.analysis.intervals import LARGEST_GROUP
from cltrans.plan.formula import Value, apply, fold, labelled
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check import components
from cltrans.syntax.symbols import Symbol
from cltrans.syntax.visit import as_written, find, per_node, walk, walk_with_bounds

from . import ranges
from .ranges import Range, constant, unknown

Arguments = tuple[Range, ...]
_LARGEST_GRID = 1 << 60
LARGEST_ID = 2**31 - 1
_MAX_CONTEXTS = 4096


def passed_by_host(function: tree.Function) -> Arguments:
    """The parameters as a launch gives them. A struct or a vector is all its bytes."""
    found = []
    for position, parameter in enumerate(function.parameters):
        raw, symbol = apply("argument", position), parameter.symbol
        is_known = t.is_integer(symbol.type) or isinstance(symbol.type, t.Vector | t.Record)
        found.append(_read(raw, symbol.type, symbol.name) if is_known else unknown(t.VOID, None))
    return tuple(found)


def _read(raw: Value, type_: t.Type, label: str) -> Range:
    if not t.is_integer(type_):
        return Range(0, 0, labelled(label, raw), exact=True)
    value = fold("signed" if type_.kind == "signed" else "unsigned", raw, type_.bits)
    return Range(*type_.limits, labelled(label, value), exact=True)


class Host:
    """The values of each function, for each way in which it is called."""

    def __init__(self, analyses: Analyses, ids_fit_int: bool = True) -> None:
        self.analyses = analyses
        self.largest_id = LARGEST_ID if ids_fit_int else _LARGEST_GRID
        self.small_ids: set[int] = set()  # the dimensions whose ids were taken to fit an `int`
        self._known: dict[tuple[tree.Function, Arguments], Values] = {}

    def values(self, function: tree.Function, arguments: Arguments) -> "Values":
        if (function, arguments) not in self._known:
            if len(self._known) > _MAX_CONTEXTS:  # helpers called in exponentially many ways
                arguments = tuple(unknown(p.symbol.type, p) for p in function.parameters)
            if (function, arguments) not in self._known:
                self._known[function, arguments] = Values(self, function, arguments)
        return self._known[function, arguments]


class Values:
    """A variable is taken to hold any of the values that it is ever given."""

    def __init__(self, host: Host, function: tree.Function, arguments: Arguments) -> None:
        self._host, self._function = host, function
        self._given = {p.symbol: a for p, a in zip(function.parameters, arguments, strict=True)}
        self._escaping = variables.escaping(function)
        self._writes: dict[Symbol, list[tree.Node]] = defaultdict(list)
        self._loops = {loop.step: loop for loop in find(function, tree.For)}
        self._variables: dict[Symbol, Range] = {}
        for node in walk(function):
            if isinstance(node, tree.Declarator) and node.initializer:
                self._writes[node.symbol].append(node)
            elif (target := variables.written_object(node)) and (
                variable := variables.root_variable(target)
            ):
                self._writes[variable].append(node)
        self._own = set(variables.declared(function))

    def of(self, expr: tree.Expr) -> Range:
        if (number := self._host.analyses.constants.value(expr)) is not None:
            return constant(number)
        found = self._of(expr) or unknown(expr.type, expr)
        return replace(found, cause=found.cause or expr) if found.high is None else found

    def _of(self, expr: tree.Expr) -> Range | None:
        type_ = expr.type
        if isinstance(expr, tree.Name):
            return self._variable(expr.symbol)
        if isinstance(expr, tree.Member) and not expr.arrow:
            return self._member(expr)
        if not t.is_integer(type_):
            return None
        match expr:
            case tree.Convert() | tree.Cast() if t.is_integer(expr.operand.type):
                return ranges.converted(self.of(expr.operand), type_)
            case tree.Unary() if t.is_integer(expr.operand.type):
                left, op = {"!": (0, "=="), "~": (-1, "-")}.get(expr.op, (0, expr.op))
                return ranges.binary(op, constant(left), self.of(expr.operand), type_)
            case tree.Binary(op=","):
                return self.of(expr.right)
            case tree.Binary() if t.is_integer(expr.left.type) and t.is_integer(expr.right.type):
                left_, right = self.of(expr.left), self.of(expr.right)
                if expr.op in ("&&", "||"):
                    left_, right = ranges.converted(left_, t.BOOL), ranges.converted(right, t.BOOL)
                    return ranges.binary(expr.op[0], left_, right, type_)
                return ranges.binary(expr.op, left_, right, type_)
            case tree.Conditional():
                return self._conditional(expr)
            case tree.SizeOf(op="sizeof") if size := t.innermost(expr.subject).size:
                lengths = [self.length(each) for each in t.dimensions(expr.subject)]
                return reduce(
                    lambda a, b: ranges.binary("*", a, b, t.LONG), lengths, constant(size)
                )
            case tree.Call():
                return self._call(expr, type_)
        return None

    def length(self, array: t.Array) -> Range:
        return (
            self.of(array.bound)
            if array.length is None and array.bound
            else constant(array.length or 0)
        )

    def truth(self, condition: tree.Expr) -> Value | None:
        """What is not 0 exactly when the condition holds, if the host can tell."""
        value = self.of(condition) if t.is_integer(condition.type) else None
        return value.high if value and value.exact else None

    def _conditional(self, expr: tree.Conditional) -> Range:
        then, otherwise = self.of(expr.then), self.of(expr.otherwise)
        both, test = ranges.either([then, otherwise]), self.truth(expr.condition)
        if test is not None and then.high is not None and otherwise.high is not None:
            high = fold("select", test, then.high, otherwise.high)
            return replace(both, high=high, exact=then.exact and otherwise.exact)
        compared = expr.condition
        if isinstance(compared, tree.Binary) and compared.op in ("<", "<=", ">", ">="):
            sides = compared.left, compared.right
            lesser, greater = sides if compared.op[0] == "<" else sides[::-1]
            if _is_same(lesser, expr.then) and _is_same(greater, expr.otherwise):
                return ranges.extreme("min", then, otherwise)
        return both

    def _member(self, expr: tree.Member) -> Range | None:
        whole, type_ = self.of(expr.base), expr.base.type
        start = None
        if isinstance(type_, t.Record):
            start = next((at for name, at, _ in type_.extents or () if name == expr.name), None)
        elif isinstance(type_, t.Vector) and isinstance(expr.type, t.Scalar):
            start = (components(expr.name, type_.length) or [0])[0] * type_.element.size
        if start is None or whole.high is None or not whole.exact:
            return unknown(expr.type, whole.cause)
        return _read(fold(">>", whole.high, 8 * start), expr.type, f"{whole.high}.{expr.name}")

    def _variable(self, symbol: Symbol) -> Range | None:
        if symbol not in self._own or symbol in self._escaping:
            return None
        if symbol not in self._variables:
            self._variables[symbol] = unknown(symbol.type, None)  # for a value that needs itself
            held = [self._given[symbol]] if symbol in self._given else []
            counted = self._counter(symbol)
            held += [counted] if counted else [self._written(w) for w in self._writes[symbol]]
            if held and (len(held) == 1 or t.is_integer(symbol.type)):
                self._variables[symbol] = ranges.either(held)
        return self._variables[symbol]

    def _written(self, write: tree.Node) -> Range:
        if isinstance(write, tree.Declarator) and write.initializer:
            return self.of(write.initializer)
        assert isinstance(write, tree.Assign | tree.Increment)
        if isinstance(write, tree.Assign) and write.op == "=" and type(write.target) is tree.Name:
            return self.of(write.value)
        return unknown(write.type, write)

    def _counter(self, symbol: Symbol) -> Range | None:
        """A variable that only counts in `for` loops, as their bodies see it."""
        writes, type_ = self._writes[symbol], symbol.type
        loops = [self._loops.get(step) for step in writes[1::2] if isinstance(step, tree.Expr)]
        if not t.is_integer(type_) or type_.bits < 32 or not loops or 2 * len(loops) != len(writes):
            return None
        found, inside = [], 0
        for first, loop in zip(writes[::2], loops, strict=True):
            if not (loop and loop.start and loop.condition and loop.step):
                return None
            is_started = any(node is first for node in walk(loop.start))
            # Calls in the head, and jumps into the body, would see values beyond the ends.
            head = loop.start, loop.condition, loop.step
            is_plain = not _has_calls(*head) and not any(find(loop, tree.Label))
            is_plain &= _mentions(loop.start)[symbol] == isinstance(first, tree.Assign)
            if not (is_started and is_plain and (counted := self._count(symbol, first, loop))):
                return None
            found.append(counted)
            inside += _mentions(loop)[symbol]
        return ranges.either(found) if inside == _mentions(self._function)[symbol] else None

    def _count(self, symbol: Symbol, first: tree.Node, loop: tree.For) -> Range | None:
        step, test, type_ = loop.step, loop.condition, symbol.type
        assert isinstance(step, tree.Assign | tree.Increment) and t.is_integer(type_)
        start, least, most = self._written(first), *type_.limits
        by = self.of(step.value).least if isinstance(step, tree.Assign) else 1
        compared = test if isinstance(test, tree.Binary) and _is_name(test.left, symbol) else None
        if compared and not t.is_integer(compared.right.type):
            compared = None
        cannot_wrap = type_.kind == "signed" or (
            step.op == "--" and compared and compared.op == ">"
        )
        falls = step.op in ("/=", ">>=") or (step.op in ("--", "-=") and cannot_wrap)
        if falls and by > 0 and start.high is not None:
            return Range(least, max(start.most, 0), fold("max", start.high, 0))
        if not compared or compared.op not in ("<", "<="):
            return None
        end = self.of(compared.right)
        high = None if end.high is None else fold("-", end.high, int(compared.op == "<"))
        rises = by > 0 and cannot_wrap and step.op in ("++", "+=")
        return Range(start.least if rises else least, most, high, cause=end.cause)

    def _call(self, call: tree.Call, type_: t.Scalar) -> Range | None:
        given = tuple([self.of(each) for each in call.arguments])
        if definition := self._host.analyses.effects.definition(call):
            inner = self._host.values(definition, given)
            results = [inner.of(r.value) for r in find(definition, tree.Return) if r.value]
            return ranges.either(results) if results else None
        if call.name in ("min", "max"):
            return ranges.extreme(call.name, *given)
        if call.name == "clamp":
            return ranges.extreme("min", ranges.extreme("max", *given[:2]), given[2])
        if call.name in ("mul24", "mad24"):
            product = ranges.binary("*", given[0], given[1], type_)
            return ranges.binary("+", product, given[2], type_) if given[2:] else product
        if call.name == "abs":
            negated = ranges.binary("-", constant(0), given[0], t.LONG_LONG)
            return replace(ranges.extreme("max", given[0], negated), least=0)
        if call.name == f"convert_{type_.name}" and t.is_integer(call.arguments[0].type):
            return ranges.converted(given[0], type_)
        along = dimension(call)
        if call.name in ("get_global_id", "get_group_id") and along is not None:
            self._host.small_ids.add(along)
        if along is None or along not in (0, 1, 2):
            return None
        return _grid_value(call.name, along, self._host.largest_id)


def _grid_value(name: str, along: int, largest_id: int) -> Range | None:
    size, group = apply("global_size", along), apply("local_size", along)
    offset = apply("global_offset", along)
    return {
        "get_local_size": Range(1, LARGEST_GROUP, group, exact=True),
        "get_global_size": Range(1, _LARGEST_GRID, size, exact=True),
        "get_num_groups": Range(1, _LARGEST_GRID, size // group, exact=True),
        "get_global_offset": Range(0, _LARGEST_GRID, offset, exact=True),
        "get_local_id": Range(0, LARGEST_GROUP, fold("-", group, 1)),
        "get_group_id": Range(0, largest_id, fold("-", size // group, 1)),
        "get_global_id": Range(0, largest_id, fold("-", offset + size, 1)),
    }.get(name)


def _has_calls(*parts: tree.Node) -> bool:
    return any(call.callee for part in parts for call in find(part, tree.Call))


@per_node
def _mentions(root: tree.Node) -> Counter[Symbol]:
    return Counter(node.symbol for node in walk_with_bounds(root) if isinstance(node, tree.Name))


def _is_name(expr: tree.Expr, symbol: Symbol) -> bool:
    expr = as_written(expr)
    return isinstance(expr, tree.Name) and expr.symbol is symbol


def _is_same(a: tree.Expr, b: tree.Expr) -> bool:
    """The same variable or literal in the same type, as in `n < 64 ? n : 64`."""
    if a.type != b.type:
        return False
    a, b = as_written(a), as_written(b)
    if isinstance(a, tree.Literal) and isinstance(b, tree.Literal):
        return a.value == b.value
    return isinstance(a, tree.Name) and _is_name(b, a.symbol)
