"""A function's body, with its arrays taken from the stack and the stack passed to its callees."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

from cltrans import toolkit as tk
from cltrans.toolkit import Effect, Obstacle, Variable, expression, find, tree, walk
from cltrans.toolkit import types as t

from ..homes import Pooled, mentioned
from ..scopes import has_labels, taken_at_entry
from .expressions import Expressions
from .initializers import Initializers
from .state import EntryState


@dataclass
class _Scope:
    stacks: dict[
        tk.symbols.Symbol, tk.symbols.Symbol
    ]  # for each stack argument, the copy that is current
    own: set[tk.symbols.Symbol] = field(default_factory=set)  # the copies that this block made


class Body:
    def __init__(self, version: Pooled, state: EntryState) -> None:
        self.names = state.names.fork()
        self._version, self._state, self._function = version, state, version.function
        self._constants = state.analyses.constants
        self._expressions = Expressions(version, state)
        self._expressions.passing = lambda variable: self._scope.stacks.get(variable, variable)
        self._initializers = Initializers(state, self._expressions, self.names)
        self._scope = _Scope({})
        self._early = taken_at_entry(version, self._constants)
        self._has_labels = has_labels(self._function)
        nodes = list(tk.visit.walk_with_bounds(self._function))
        symbols = {
            n.symbol for n in nodes if isinstance(n, tree.Name | tree.Declarator | tree.Parameter)
        }
        self._spellings = Counter(
            [s.name for s in symbols] + [*{n.name for n in nodes if isinstance(n, tree.Call)}]
        )
        self._changing = tk.variables.assigned(self._function) | tk.variables.escaping(
            self._function
        )
        wholes = [n.operand for n in nodes if isinstance(n, tree.SizeOf | tree.AddressOf)]
        self._measured = {each.symbol for each in wholes if isinstance(each, tree.Name)}
        for symbol in tk.variables.declared(self._function):
            if (new := self._retyped(symbol)) is not symbol:
                self._expressions.symbols[symbol] = new

    def rewritten(self) -> tuple[tuple[tree.Parameter, ...], tree.Block]:
        function, symbols = self._function, self._expressions.symbols
        assert function.body
        parameters = tuple(
            tk.update(p, symbol=symbols.get(p.symbol, p.symbol)) for p in function.parameters
        )
        statements = function.body.statements
        is_preamble = [
            isinstance(each, tree.Pragma) or tk.is_type_only(each) for each in statements
        ]
        start = [*is_preamble, False].index(False)
        if not self._state.decision.has_original:
            parameters = tuple(self._without_bound(each) for each in parameters)
        first = [*statements[:start]]
        first += [line for p in function.parameters for line in self._captures(p.symbol)]
        later = (x for each in statements[start:] for x in tk.find(each, tree.Definition))
        if (late := next(later, None)) and any(map(_is_of_records, self._early)):
            raise Obstacle("a jump may pass this type's arrays; define it at file scope", late)
        for array in self._early:
            first += self._taking(array, tree.Declaration(()), tree.Declarator(array))
        rest = self._sequence(statements[start:])
        return parameters, tk.update(function.body, statements=(*first, *rest))

    def _without_bound(self, parameter: tree.Parameter) -> tree.Parameter:
        """Compilers reject `float a[n]` too, although it declares only a pointer."""
        is_plain = parameter.bound is None or self._constants.is_fixed(parameter.bound)
        return parameter if is_plain else tree.Parameter(parameter.symbol)

    def _retyped(self, symbol: Variable) -> tk.symbols.Symbol:
        state, type_ = self._state, symbol.type
        if home := self._version.home_of(symbol):
            element = state.element(type_, home)
            # A named table is filled through this pointer.
            element = replace(element, qualifiers=replace(element.qualifiers, const=False))
            is_unique = symbol not in self._early or self._spellings[symbol.name] == 1
            return Variable(
                symbol.name if is_unique else self.names.fresh(symbol.name), t.Pointer(element)
            )
        if home := self._version.pointed_into(symbol):
            return replace(symbol, type=state.pointer(type_, home))
        return symbol

    def _sequence(self, statements: Sequence[tree.Stmt]) -> list[tree.Stmt]:
        found: list[tree.Stmt] = []
        for statement in statements:
            if isinstance(statement, tree.Declaration):
                found += self._declaration(statement)
            else:
                found.append(self._statement(statement))
        return found

    def _statement(self, node: tree.Stmt) -> tree.Stmt:
        if isinstance(node, tree.Function):  # a prototype
            return node
        outer = self._scope
        self._scope = _Scope(dict(outer.stacks))
        if isinstance(node, tree.Block):
            node = tk.update(node, statements=tuple(self._sequence(node.statements)))
        elif isinstance(node, tree.For) and isinstance(node.start, tree.Declaration):
            start = self._declaration(node.start)
            loop = tk.map_children(replace(node, start=None), self._child)
            if len(start) != 1 or not _has_one_base_type(start[0]):
                node = tree.Block((*start, loop))
            else:
                node = tk.update(
                    node, start=start[0], condition=loop.condition, step=loop.step, body=loop.body
                )
        else:
            node = tk.map_children(node, self._child)
        self._scope = outer
        return node

    def _child(self, node: tree.Node) -> tree.Node:
        if isinstance(node, tree.Expr):
            return self._expressions.of(node)
        assert isinstance(node, tree.Stmt)
        return self._statement(node)

    def _declaration(self, node: tree.Declaration) -> list[tree.Stmt]:
        """Declarators stay together unless one needs statements of its own."""
        found: list[tree.Stmt] = []
        shell, group = node, list[tree.Declarator]()

        def close() -> None:
            nonlocal shell
            if group:
                found.append(tk.update(shell, declarators=tuple(group)))
                shell = tree.Declaration((), node.specifiers)
                group.clear()

        for declarator in node.declarators:
            symbol = declarator.symbol
            if self._version.home_of(symbol) and symbol not in mentioned(self._function):
                continue
            if captures := self._captures(symbol):
                close()
                found += captures
            if home := self._version.home_of(symbol):
                close()
                if symbol not in self._early:
                    found += self._taking(symbol, replace(shell, specifiers=()), declarator)
                    shell = tree.Declaration((), node.specifiers)
                found += self._initializers.filling(declarator, home)
                continue
            value = declarator.initializer and self._expressions.of(declarator.initializer)
            symbol = self._expressions.symbols.get(symbol, symbol)
            group.append(tk.update(declarator, symbol=symbol, initializer=value))
        close()
        return found if node.declarators else [node]

    def _captures(self, symbol: tk.symbols.Symbol) -> list[tree.Stmt]:
        """A run-time length is fixed where it is declared, whatever its variables do later."""
        if not self._constants.is_run_time(symbol.type):
            return []
        if symbol not in self._expressions.symbols:
            message = f"'{symbol.name}' has rows of a run-time length, but is not pooled"
            raise Obstacle(f"{message}; subscript a plain pointer", t.open_bounds(symbol.type)[0])
        bounds = t.open_bounds(symbol.type)
        own = [name for bound in bounds for name in find(bound, tree.Name)]
        is_hidden = any(name.symbol.name == symbol.name for name in own)
        if isinstance(symbol.type, t.Array) and symbol not in self._measured and not is_hidden:
            bounds = [bound for bound in bounds if bound is not symbol.type.bound]
        found: list[tree.Stmt] = []
        for bound in bounds:
            if not self._constants.is_fixed(bound) and not self._is_stable(bound):
                type_ = t.INT if bound.type == t.INT else t.LONG
                kept = Variable(
                    self.names.fresh(f"{symbol.name}_length"),
                    type_.qualified(t.Qualifiers(const=True)),
                )
                found.append(tk.declare(kept, self._expressions.of(bound)))
                self._expressions.lengths[bound] = expression("$n", n=kept)
        return found

    def _is_stable(self, bound: tree.Expr) -> bool:
        """Whether its text means the same wherever the array is in scope."""
        is_pure = not self._state.analyses.effects.of(bound) & ~(Effect.DIVIDES | Effect.WORK_ITEM)
        is_pure &= not any(each.callee for each in find(bound, tree.Call))
        names = [node.symbol for node in walk(bound) if isinstance(node, tree.Name)]
        return is_pure and all(
            s not in self._changing and self._spellings[s.name] == 1 for s in names
        )

    def _taking(
        self, array: tk.symbols.Symbol, shell: tree.Declaration, old: tree.Declarator
    ) -> list[tree.Stmt]:
        state, scope, home = self._state, self._scope, self._version.home_of(array)
        assert home
        stack = state.decision.stacks.of(array, home)
        given, found = state.stacks[stack], list[tree.Stmt]()
        # After a backward `goto`, a declaration must find the stack as it did the first time.
        if scope.stacks.get(given) not in scope.own or (
            self._has_labels and array not in self._early
        ):
            own = Variable(
                self.names.fresh(state.label(state.support.options.stack_local, stack)), given.type
            )
            found.append(tk.declare(own, expression("$s", s=scope.stacks.get(given, given))))
            scope.stacks[given] = own
            scope.own.add(own)
        pointer, checked = self._expressions.symbols[array], stack in state.decision.checked
        take = state.support.take(state.space, stack.interleaved, checked)
        state.failing |= {take.name} if checked else set()
        arguments = [
            expression("&$s", s=scope.stacks[given]),
            self._count(array.type),
            expression("sizeof(*$p)", p=pointer),
            *([] if stack.interleaved else [expression(str(stack.alignment))]),
            *([expression("$s", s=state.status)] if checked else []),
        ]
        new = replace(old, symbol=pointer, initializer=tk.call(take, *arguments))
        return [*found, replace(shell, declarators=(new,))]

    def _count(self, type_: t.Type) -> tree.Expr:
        lengths = [self._expressions.length(each) for each in t.dimensions(type_)]
        if len(lengths) > 1 and self._constants.is_run_time(type_):
            # Two negative lengths must not make a size, nor two large ones overflow.
            lengths = [tk.call(self._state.support.extent, each) for each in lengths]
        return reduce(lambda a, b: expression("$a * $b", a=a, b=b), lengths)


def _has_one_base_type(node: tree.Stmt) -> bool:
    """Only then can a declaration start a `for`."""
    if not isinstance(node, tree.Declaration):
        return False
    return len({tk.declaration_parts(each.symbol.type, "")[0] for each in node.declarators}) == 1


def _is_of_records(array: tk.symbols.Symbol) -> bool:
    return isinstance(t.innermost(array.type), t.Record)
