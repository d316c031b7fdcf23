from dataclasses import replace

import pytest

from cltrans.frontend.options import BuildOptions
from cltrans.frontend.unit import load, parse
from cltrans.syntax.names import Names

SOURCE = """
typedef struct tag { int member; } Alias;
enum { CONSTANT };
void function(int parameter) { int variable; goto label; label: ; }
"""


@pytest.mark.parametrize(
    "name", ["tag", "member", "Alias", "CONSTANT", "function", "parameter", "variable", "label"]
)
def test_a_name_that_an_earlier_pass_made_is_taken(name):
    module = parse(load(SOURCE), BuildOptions(), {}).module
    generated = replace(module, reserved=frozenset())  # as if no word stood in the source
    assert Names.of(generated).fresh(name) == f"{name}2"
