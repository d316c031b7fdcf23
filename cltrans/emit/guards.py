"""Compile-time checks that the output is built with the macros it was made for.

A rewrite bakes in what macros meant when it ran: a type, a stride, the taken side of an `#if`.
Building it with other `-D` options, or on a device that predefines others, must fail loudly.
"""

from itertools import accumulate, pairwise

from cltrans.emit.reliance import Reliance
from cltrans.errors import SourceError
from cltrans.frontend.preprocess.arithmetic import holds
from cltrans.frontend.preprocess.lexer import spelled
from cltrans.frontend.preprocess.macros import Macro
from cltrans.frontend.preprocess.predefined import UNGUARDED, is_standard_macro
from cltrans.frontend.unit import Unit
from cltrans.location import SourceFile
from cltrans.syntax import types as t
from cltrans.syntax.builtins import TYPE_NAMES, is_builtin_name
from cltrans.syntax.literals import read_number
from cltrans.syntax.names import Names

_HEADING = "// The code below holds for these macros only. For others, run cltrans again."
# Compilers before clang 13 pass over an `#elifdef`, and so read the original otherwise.
_NEEDS_ELIFDEF = (
    "#if 0",
    "#elifdef __LINE__",
    "#else",
    '#error "cltrans did not transform this file for: a compiler without #elifdef"',
    "#endif",
)
_NUMERIC_WORDS = {"signed", "unsigned"} | {
    name
    for name, type_ in TYPE_NAMES.items()
    if t.element_of(type_) in (*t.INTEGERS, t.FLOAT, t.DOUBLE)
}


def guarded(text: str, unit: Unit, reliance: Reliance, names: Names) -> str:
    """The text, after lines that fail to compile unless what it relies on still holds."""
    conditions, by_value = [], [name for name in reliance.macros if name not in UNGUARDED]
    for each in reliance.conditions:
        if not each.inside:
            conditions.append(_failure(each.text, each.outcome))
            continue
        # The source's own macros are not yet defined where the guards stand.
        by_value += [name for name in sorted(each.outside) if not is_standard_macro(name, ())]
        conditions += [
            _failure(test, answer)
            for test, answer in each.features
            if test.partition("(")[0] in each.outside
        ]
    checks = []
    for name in dict.fromkeys(by_value):
        macro = unit.preprocessed.outside.get(name)
        if macro is None:
            conditions.append("!" * (name in unit.preprocessed.opaque) + f"defined({name})")
        elif _is_integer(macro):
            value = spelled(macro.body) if len(macro.body) == 1 else f"({spelled(macro.body)})"
            conditions.append(f"!defined({name}) || ({name}) != {value}")
        else:
            conditions.append(f"!defined({name})")
            checks += _check(macro, names.fresh(f"cltrans_expects_{name}"), unit)
    lines = [line for condition in dict.fromkeys(conditions) for line in _refusal(condition)]
    if reliance.needs_elifdef:
        lines += _NEEDS_ELIFDEF
    if not lines:
        return text
    start = SourceFile("", text).start
    return text[:start] + unit.file.newline.join(
        [_HEADING, *lines, *checks, "#line 1", text[start:]]
    )


def _refusal(condition: str, about: str | None = None) -> list[str]:
    quoted = (about or condition).replace("\\", "").replace('"', "'")
    return [
        f"#if {condition}",
        f'#error "cltrans did not transform this file for: {quoted}"',
        "#endif",
    ]


def _failure(test: str, outcome: bool) -> str:
    """The condition under which the test would have come out the other way."""
    if not outcome:
        return test
    lone = test.count("(") == 1 and test.endswith(")")
    if lone and test.startswith("!defined("):
        return test[1:]
    return f"!{test}" if lone and test.startswith("defined(") else f"!({test})"


def _is_integer(macro: Macro) -> bool:
    if macro.parameters is not None or any(token.kind == "name" for token in macro.body):
        return False
    try:
        holds(macro.name, macro.body)
    except SourceError:
        return False
    return True


def _check(macro: Macro, check: str, unit: Unit) -> list[str]:
    """Lines that compile only while a macro that `#if` cannot evaluate stays the same."""
    name, value, words = macro.name.text, spelled(macro.body), [w.text for w in macro.body]
    if macro.parameters is None and words:
        number = read_number(value.strip("()-"))
        if number and number[1] in (t.FLOAT, t.DOUBLE):
            # `&&` between constants draws a warning, which `-Werror` would make an error.
            same = f"(({name}) == ({value})) & (sizeof({name}) == sizeof({value}))"
            return [f"enum {{ {check} = 1 / ({same}) }};"]
        if _NUMERIC_WORDS.issuperset(words):
            # Two prototypes conflict unless their types are the same.
            return [f"void {check}({name} *); void {check}({value} *);"]
        outside = unit.preprocessed.outside
        # Drivers may define their built-ins' names as macros, which pasting would expand.
        if (
            value.isidentifier()
            and value in unit.module.reserved - outside.keys()
            and not is_builtin_name(value)
        ):
            return [
                f"#define {check}_is_{value} 1",
                f"#define {check}_paste(word) {check}_is_##word",
                f"#define {check}(word) {check}_paste(word)",
                *_refusal(f"!{check}({name})", f"{name} other than {value}"),
            ]
    return _same_expansion(macro, check)


def _same_expansion(macro: Macro, check: str) -> list[str]:
    """Lines that compare what a macro expands to, before and after it is defined as it was.

    Two assembly labels for one function must be equal. Unlike a changed definition, which draws
    only a warning, that error survives `-w`.
    """
    call, lines = macro.name.text, []
    if macro.parameters is not None:
        # Digits can be pasted to any name or number, but not to an operator.
        pairs = (pair for pair in pairwise(macro.body) if "##" in (pair[0].text, pair[1].text))
        is_free = all(t.kind in ("name", "number") or t.text in "##,." for p in pairs for t in p)
        numbers = range(101, 101 + len(macro.parameters) + macro.variadic)
        call += f"({', '.join(str(number) * is_free for number in numbers)})"
    depths = [0, *accumulate((word == "(") - (word == ")") for word in macro.words)]
    if opens := -min(depths):
        lines.append(f"#define {check}_open {'(' * opens}")
        call = f"{check}_open {call}"
    if closes := depths[-1] + opens:
        lines.append(f"#define {check}_close {')' * closes}")
        call = f"{call} {check}_close"
    label = f'void {check}(void) __asm__("cltrans: " {check}_text({call}));'
    return [
        *lines,
        f"#define {check}_quote(...) #__VA_ARGS__",
        f"#define {check}_text(...) {check}_quote(__VA_ARGS__)",
        label,
        f"#undef {macro.name.text}",
        f"#define {macro.definition}",
        f"{label} // cltrans transformed this file for the definition above",
    ]
