"""Compile-time checks that the output is built with the macros it was made for.

A rewrite bakes in what macros meant when it ran: a type, a stride, the taken side of an `#if`.
Building it with other `-D` options, or on a device that predefines others, must fail loudly.
"""

from cltrans.emit.reliance import Reliance
from cltrans.errors import SourceError
from cltrans.frontend.preprocess.conditions import holds
from cltrans.frontend.preprocess.directives import Test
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
_NUMERIC_WORDS = {"signed", "unsigned"} | {
    name
    for name, type_ in TYPE_NAMES.items()
    if t.element_of(type_) in (*t.INTEGERS, t.FLOAT, t.DOUBLE)
}


def guarded(text: str, unit: Unit, reliance: Reliance, names: Names) -> str:
    conditions, by_value = [], [name for name in reliance.macros if name not in UNGUARDED]
    for test in reliance.tests:
        consulted = [name for name in sorted(test.outside) if not is_standard_macro(name, ())]
        if not test.inside and len(consulted) == len(test.outside):
            conditions.append(_failure(test))
        else:
            by_value += consulted
    checks = []
    for name in dict.fromkeys(by_value):
        macro = unit.preprocessed.outside.get(name)
        if macro is None:
            conditions.append(f"defined({name})")
        elif _is_integer(macro):
            value = spelled(macro.body) if len(macro.body) == 1 else f"({spelled(macro.body)})"
            conditions.append(f"!defined({name}) || ({name}) != {value}")
        else:
            conditions.append(f"!defined({name})")
            checks += _check(macro, names.fresh(f"cltrans_expects_{name}"), unit)
    lines = [line for condition in dict.fromkeys(conditions) for line in _refusal(condition)]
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


def _failure(test: Test) -> str:
    """The condition under which the test would have come out the other way."""
    if not test.outcome:
        return test.text
    lone = test.text.count("(") == 1 and test.text.endswith(")")
    if lone and test.text.startswith("!defined("):
        return test.text[1:]
    return f"!{test.text}" if lone and test.text.startswith("defined(") else f"!({test.text})"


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
            same = f"({name}) == ({value}) && sizeof({name}) == sizeof({value})"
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
    # Where the error is switched off, as by -w, the whole file keeps the old definition.
    return [
        "#pragma clang diagnostic push",
        '#pragma clang diagnostic error "-Wmacro-redefined"',
        f"#define {macro.definition} // cltrans transformed this file for this definition",
        "#pragma clang diagnostic pop",
    ]
