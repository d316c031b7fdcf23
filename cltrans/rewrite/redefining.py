"""A copy of a kernel, and of all that it names, as it reads with other values of some macros."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from cltrans.analysis.lasting import lasting_use
from cltrans.analysis.obstacle import Obstacle
from cltrans.emit.output import expanded
from cltrans.frontend.inlining import inlined
from cltrans.frontend.narrowing import items_behind
from cltrans.frontend.unit import Unit
from cltrans.plan.parameters import Parameter
from cltrans.syntax import tree
from cltrans.syntax.names import Names, declared_names
from cltrans.syntax.visit import find, rewrite

_WORD = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|\d[\w.]*|\w+""")  # or a literal


def redefined(
    unit: Unit, kernel: tree.Function, values: Mapping[str, int], names: Names
) -> tuple[list[tree.Stmt], dict[str, int]]:
    """The new items, the kernel last, and the macros' old values where those are plain numbers.

    They belong at the end of the module.
    """
    if unknown := values.keys() - unit.module.reserved:
        raise Obstacle(f"the source has no macro {min(unknown)}")
    pragmas = (each for each in unit.module.items if isinstance(each, tree.Pragma))
    if any("EXTENSION" not in x.text for x in pragmas) or lasting_use(unit.module, kernel.name):
        raise Obstacle("a copy would miss a pragma of the file, or a variable that lasts")
    other = unit.reread(_text_with(unit, values)).module
    if kernel.name not in other.functions or _takes(other.functions[kernel.name]) != _takes(kernel):
        raise Obstacle("with these values, it would take other arguments")
    items = [x for x in items_behind(other, kernel.name) if not isinstance(x, tree.Pragma)]
    text = expanded(replace(other, items=tuple(items)))
    own = [x for x in items_behind(unit.module, kernel.name) if not isinstance(x, tree.Pragma)]
    if text == expanded(replace(other, items=tuple(own))):
        raise Obstacle("these values change nothing in it")
    renamed = {name: names.fresh(f"{name}_varied") for name in sorted(_declared(items))}
    text = _WORD.sub(lambda found: renamed.get(found[0], found[0]), text)
    copies = unit.reread(f"{unit.file.text}\n\n{text}").module.items[len(unit.module.items) :]
    origins = {renamed.get(name): each.origin for name, each in unit.module.functions.items()}
    made = [
        replace(
            rewrite(each, lambda node: replace(node, origin=None)),
            origin=origins.get(each.name) if isinstance(each, tree.Function) else None,
        )
        for each in copies
    ]
    made.sort(
        key=lambda x: (
            isinstance(x, tree.Function) and bool(x.body) and x.name == renamed[kernel.name]
        )
    )
    return made, _numbers(unit, values)


def _text_with(unit: Unit, values: Mapping[str, int]) -> str:
    text, state = inlined(unit.file, unit.preprocessed), unit.preprocessed
    for name, value in values.items():
        definition = rf"(?m)^[ \t]*#[ \t]*define[ \t]+{name}(?![\w(])(?:\\\r?\n|(?!/\*).)*"
        text, count = re.subn(definition, f"#define {name} {value} ", text)
        if name in state.outside or not count:
            text = f"#undef {name}\n#define {name} {value}\n#line 1\n{text}"
    return text


def _numbers(unit: Unit, values: Mapping[str, int]) -> dict[str, int]:
    state, found = unit.preprocessed, {}
    bodies = {words[0].text: words[1:] for words in state.definitions if words}
    for name in values:
        body = state.outside[name].body if name in state.outside else bodies.get(name, [])
        with suppress(ValueError):
            found[name] = int("".join(each.text for each in body).strip("()uUlL"), 0)
    return found


def _takes(kernel: tree.Function) -> list[Parameter]:
    return [Parameter.of(each.symbol) for each in kernel.parameters]


def _declared(items: list[tree.Stmt]) -> set[str]:
    found = {each.name for each in items if isinstance(each, tree.Function)}
    for each in (each for each in items if isinstance(each, tree.Declaration)):
        found |= declared_names(each) | {x.tag for x in find(each, tree.Definition) if x.tag}
    return found
