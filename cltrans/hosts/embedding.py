"""A source with its headers written in, so that it builds where they are not installed."""

from dataclasses import replace

from cltrans.emit.guards import guarded
from cltrans.emit.output import expanded
from cltrans.emit.reliance import reliance, with_what_they_name
from cltrans.frontend.inlining import inlined
from cltrans.frontend.preprocess.conditionals import Condition
from cltrans.frontend.unit import Unit
from cltrans.syntax.depth import deep_recursion
from cltrans.syntax.names import Names
from cltrans.syntax.types import Pointer

_ASKS_FOR_FILE = frozenset({"__has_include"})
_SEES_FILES = _ASKS_FOR_FILE | {"__LINE__", "__FILE__"}


def self_contained(unit: Unit) -> str:
    """The unit's text with its headers written in.

    Its guards refuse macros that would change a parameter's type, which the C launchers fix.
    """
    module = unit.module
    with deep_recursion():
        if _SEES_FILES & module.reserved:  # which would give other answers there
            found = reliance(unit, module.items)
            relied_on = replace(found, conditions=list(map(_with_files_settled, found.conditions)))
            return guarded(expanded(module), unit, relied_on, Names.of(module))
        every = (each for kernel in module.kernels for each in kernel.parameters)
        values = [each for each in every if not isinstance(each.symbol.type, Pointer)]
        relied_on = reliance(unit, with_what_they_name(module, values))
        return guarded(inlined(unit.file, unit.preprocessed), unit, relied_on, Names.of(module))


def _with_files_settled(test: Condition) -> Condition:
    asked = test.outside & _ASKS_FOR_FILE
    return replace(test, outside=test.outside - asked, inside=test.inside | asked)
