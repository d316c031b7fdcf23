import pytest
from analysed import accesses_to, values_of

from cltrans.analysis import Analyses, variables
from cltrans.analysis.shapes import GLOBAL_ID, UNIFORM
from cltrans.analysis.uniformity import Uniformity
from cltrans.frontend.options import BuildOptions
from cltrans.frontend.unit import load, parse
from cltrans.syntax import tree
from cltrans.syntax.visit import find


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


@pytest.mark.parametrize(
    ("body", "dimensions"),
    [
        ("float v = n * 0.5f + a[n];", set()),
        ("float v = a[x];", {0}),
        ("float v = half_of(y) + half_of(n);", {1}),
        ("float v = 1; if (a[y]) v = 2;", {1}),
        ("float v = 0; for (int k = 0; k < x; k++) v += 1;", {0}),
        ("float v = 0; for (int k = 0; k < n; k++) v += a[k];", set()),
        ("float v = x; v = y;", {1}),
        ("float v = atomic_inc(a);", {0, 1, 2}),
    ],
)
def test_the_dimensions_in_which_v_differs(body, dimensions):
    start = "int x = get_global_id(0), y = get_global_id(1);"
    values = values_of(
        f"{start} {body} b[(int)v] = 0;", "float half_of(int k) { return k / 2.0f; }"
    )
    (access,) = accesses_to("b", values)
    assert values.dimensions(access.node.index) == dimensions


@pytest.mark.parametrize(
    "index", ["i", "n - 3 * i", "(i + n) * 4 - i", "~i", "(i << 2) + n", "n ? i : i + 1", "n * n"]
)
def test_a_shape_has_the_stride_of_its_polynomial(index):
    source = f"void f(__global char *a, int n, int i) {{ a[{index}] = 0; }}"
    module = parse(load(source), BuildOptions(), {}).module
    shapes = Uniformity(
        module.functions["f"], (UNIFORM, UNIFORM, GLOBAL_ID), Analyses(module).effects
    )
    (written,) = find(module, tree.Index)
    values = values_of(f"int i = get_global_id(0); a[{index}] = 0;", "", "__global char *a, int n")
    (access,) = values.accesses
    assert access.stride(*values.grid.neighbours(0)) == shapes.of(written.index).stride
