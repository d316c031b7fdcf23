import pytest

from cltrans.analysis import Analyses, variables
from cltrans.analysis.shapes import GLOBAL_ID, UNIFORM
from cltrans.analysis.uniformity import Uniformity
from cltrans.frontend.options import BuildOptions
from cltrans.frontend.unit import load, parse


@pytest.mark.parametrize(
    ("body", "stride"),
    [
        ("int x = n * 2 + a[n];", 0),
        ("int x = n - 3 * i;", -3),
        ("int x = place(n, i);", 1),
        ("__global int *x = a + i + n;", 1),
        ("int x = i * n;", None),
        ("int x = a[i];", None),
        ("uchar x = i;", None),
        ("long x = (uint)i - 1;", None),
        ("int x = 0; if (n) x = 1; a[i] = x;", 0),
        ("int x = 0; if (a[i]) x = 1; a[i] = x;", None),
        ("int x; if (a[i]) { x = 1; a[i] = x; }", 0),
        ("int x; for (x = 0; x < a[i]; x++) a[i] -= x;", 0),
        ("int x; for (x = 0; x < a[i]; x++) {} a[i] = x;", None),
        ("int x = 0; while (x < n) { if (a[i]) continue; x++; }", None),
        ("int x = 0; int *p = &x;", None),
    ],
)
def test_shape_of_x(body, stride):
    source = "int place(int row, int column) { return row * 64 + column; }"
    source += f"void f(__global int *a, int n, int i) {{ {body} }}"
    module = parse(load(source), BuildOptions(), {}).module
    function = module.functions["f"]
    shapes = Uniformity(function, (UNIFORM, UNIFORM, GLOBAL_ID), Analyses(module).effects)
    (x,) = (variable for variable in variables.declared(function) if variable.name == "x")
    assert shapes.of_variable(x).stride == stride
