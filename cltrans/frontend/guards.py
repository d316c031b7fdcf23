"""Compile-time checks that the output is built with the macros it was made for.

A rewrite bakes in what macros meant when it ran: a type, a stride, the taken side of an `#if`.
Building it with other `-D` options, or on a device that predefines others, must fail loudly.
"""

from collections.abc import Iterator

from cltrans.frontend.preprocess.directives import Conditional, Test
from cltrans.frontend.preprocess.lexer import spelled
from cltrans.frontend.preprocess.macros import Macro
from cltrans.frontend.preprocess.predefined import is_standard_macro
from cltrans.frontend.unit import Unit
from cltrans.location import Span
from cltrans.syntax import tree
from cltrans.syntax.builtins import TYPE_NAMES
from cltrans.syntax.literals import read_number
from cltrans.syntax.names import Names
from cltrans.syntax.visit import find, walk

_TYPE_WORDS = frozenset({"signed", "unsigned", "struct", "union", "enum", *TYPE_NAMES})


def guarded(text: str, unit: Unit, module: tree.Module, everything: bool = False) -> str:
    """`text` with its guards. `everything` says that no macro is left in it."""
    items = list(unit.module.items) if everything else _relied_on(unit.module, module)
    origins = [item.origin for item in items if item.origin]
    tokens = [token for origin in origins for token in origin.tokens]
    calls = dict.fromkeys(token.expansion for token in tokens if token.expansion)
    used = {pair: None for call in calls for pair in call.macros.items()}
    outside = unit.preprocessed.outside
    by_value = [n for n, place in used if n in outside and outside[n].name.spelling == place]
    words = {name for name, _ in used} | {token.text for token in tokens}
    spared = [f for f in unit.module.functions.values() if f not in set(items)]

    conditions, checks = [], []
    for test in _tests(unit, words, [f.origin.span for f in spared if f.origin]):
        if not test.inside and not any(is_standard_macro(n, ()) for n in test.outside):
            conditions.append(_failure(test))
        else:
            by_value += [name for name in sorted(test.outside) if not is_standard_macro(name, ())]
    names = Names.of(module)
    for name in dict.fromkeys(by_value):
        condition, check = _value_guard(name, outside.get(name), names, unit)
        conditions.append(condition)
        checks += [check] if check else []
    return _assembled(text, unit, list(dict.fromkeys(conditions)), checks)


def _assembled(text: str, unit: Unit, conditions: list[str], checks: list[tuple[str, str]]) -> str:
    head: list[str] = []
    tail: list[str] = []
    for condition in conditions:
        quoted = condition.replace("\\", "").replace('"', "'")
        message = f'#error "cltrans did not transform this file for: {quoted}"'
        head += [f"#if {condition}", message, "#endif"]
    for place, check in checks:
        (head if place == "head" else tail).append(check)
    newline, start = unit.file.newline, unit.file.start
    if head:
        head = [
            "// The code below holds for these macros only. For others, run cltrans again.",
            *head,
        ]
        text = text[:start] + newline.join([*head, "", text[start:]])
    return newline.join([text, *tail, ""]) if tail else text


def _relied_on(original: tree.Module, module: tree.Module) -> list[tree.Stmt]:
    """The original items that the changes were derived from."""
    kept = set(original.items)
    changed = [item for item in module.items if item not in kept]
    owner = {node.origin: item for item in original.items for node in walk(item) if node.origin}
    found = {
        owner[n.origin] for item in changed for n in walk(item) if n.origin in owner and n.origin
    }
    found |= kept - set(module.items)
    pending = [*changed, *found]
    called: set[str] = set()
    while pending:
        for name in {call.name for call in find(pending.pop(), tree.Call)} - called:
            called.add(name)
            pending += [original.functions[name]] if name in original.functions else []
    return [
        item
        for item in original.items
        if item in found or not isinstance(item, tree.Function) or item.name in called
    ]


def _tests(unit: Unit, words: set[str], spared: list[Span]) -> Iterator[Test]:
    """The conditions on outside macros that decided what those items say."""
    pending = [c for c in unit.preprocessed.conditionals if not _is_include_guard(c, words)]
    relevant: list[Conditional] = []
    while found := [c for c in pending if c.defines & words or _decides_code(c, spared)]:
        relevant += found
        pending = [c for c in pending if c not in found]
        words = words.union(*(test.inside | test.outside for c in found for test in c.tests))
    return (test for c in relevant for test in c.tests if test.outside)


def _decides_code(conditional: Conditional, spared: list[Span]) -> bool:
    at = conditional.opening.spelling
    return conditional.has_code and not any(
        span.file is at.file and span.start <= at.start < span.end for span in spared
    )


def _is_include_guard(conditional: Conditional, words: set[str]) -> bool:
    if conditional.opening.text != "ifndef" or conditional.has_else or not conditional.tests:
        return False
    (name,) = conditional.tests[0].outside | conditional.tests[0].inside
    return conditional.has_code and name in conditional.defines and name not in words


def _failure(test: Test) -> str:
    """The condition under which the test would have come out the other way."""
    if not test.outcome:
        return test.text
    lone = test.text.count("(") == 1 and test.text.endswith(")")
    if lone and test.text.startswith("!defined("):
        return test.text[1:]
    return f"!{test.text}" if lone and test.text.startswith("defined(") else f"!({test.text})"


def _value_guard(
    name: str, macro: Macro | None, names: Names, unit: Unit
) -> tuple[str, tuple[str, str] | None]:
    """An `#if` condition that rejects another value, and a check for what `#if` cannot see."""
    if macro is None:
        return f"defined({name})", None
    undefined, body, value = f"!defined({name})", macro.body, spelled(macro.body)
    if macro.parameters is not None or not body:
        return undefined, None
    numbers = [read_number(token.text) for token in body if token.kind == "number"]
    operators = all(token.text in "+-*/%()<<>>&|^~" for token in body if token.kind != "number")
    check = names.fresh(f"cltrans_expects_{name}")
    if numbers and operators and None not in numbers:
        if all(number and isinstance(number[0], int) for number in numbers):
            expected = value if len(body) == 1 else f"({value})"
            return f"{undefined} || ({name}) != {expected}", None
        same = f"({name}) == ({value}) && sizeof({name}) == sizeof({value})"
        return undefined, ("head", f"enum {{ {check} = 1 / ({same}) }};")
    typedefs = {d.symbol.name for d in _file_typedefs(unit.module)}
    if body[0].text in _TYPE_WORDS | typedefs:
        # Two prototypes conflict unless their types are the same.
        place = "head" if all(t.text in TYPE_NAMES or "signed" in t.text for t in body) else "tail"
        return undefined, (place, f"void {check}({name} *); void {check}({value} *);")
    if len(body) == 1 and body[0].kind == "name" and value not in unit.preprocessed.outside:
        lines = [
            f"#define {check}_is_{value} 1",
            f"#define {check}_paste(word) {check}_is_##word",
            f"#define {check}(word) {check}_paste(word)",
            f"#if !{check}({name})",
            f'#error "cltrans transformed this file for {name}={value}"',
            "#endif",
        ]
        is_macro = is_standard_macro(value, unit.preprocessed.outside)
        return undefined, None if is_macro else ("head", unit.file.newline.join(lines))
    return undefined, None


def _file_typedefs(module: tree.Module) -> list[tree.Declarator]:
    declarations = [item for item in module.items if isinstance(item, tree.Declaration)]
    return [d for each in declarations if "typedef" in each.specifiers for d in each.declarators]
