"""A kernel's body, ready to ask the analyses about."""

from clang_oracle import module_of

from cltrans.analysis import Analyses
from cltrans.analysis.values import Values

PARAMETERS = "__global int *a, __global int *b, int n, uint u"


def values_of(body, helpers="", parameters=PARAMETERS, **launch):
    module = module_of(f"{helpers} __kernel void k({parameters}) {{ {body} }}")
    return Values(module.functions["k"], Analyses(module), **{"small_grid": True} | launch)


def accesses_to(name, values):
    return [each for each in values.accesses if each.object and each.object.name == name]
