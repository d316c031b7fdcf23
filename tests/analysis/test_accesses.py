import pytest
from analysed import accesses_to, values_of

from cltrans.analysis.aliases import Alias, alias

IDS = "int i = get_global_id(0), j = get_global_id(1);"
AT = "int at(int row, int column, int n) { return row * n + column; }"


@pytest.mark.parametrize(
    ("body", "strides"),
    [
        ("for (int k = 0; k < n; k++) a[(i + 1) * n + k] = 0;", "4*n, 0, 4"),
        ("for (int k = 0; k < n; k++) a[at(k, j, n)] = 0;", "0, 4, 4*n"),
        ("for (uint k = 0; k < u; k += 2) a[i * u + k] = 0;", "4*u, 0, 8"),
        ("for (size_t k = n; k > 0; k--) a[k * n + j] = 0;", "0, 4, - 4*n"),
        ("__global int *p = a + i; while (n--) { *p = 0; p += u; }", "4, 0, 4*u"),
        ("a += get_group_id(0) * get_local_size(0) + get_local_id(0); for (;;) *a++ = 0;", "4, 0, 4"),
        ("for (int k = 0; k < n; k++) a[b[k] + i] = 0;", "4, 0, None"),
        ("for (int k = 1; k < n; k *= 2) a[k + i * i] = 0;", "None, 0, None"),
        ("int2 p = (int2)(i, j); for (;;) a[p.y * n + p.x] = 0;", "4, 4*n, 0"),
        ("if (u > 99 || u < 1) return; for (;;) for (int k = 0; k < u; k++) *a++ = 0;", "0, 0, 4*u"),
    ],
)  # fmt: skip
def test_strides_in_two_dimensions_and_the_outer_loop(body, strides):
    values = values_of(IDS + body, AT)
    (access,) = accesses_to("a", values)
    along = [values.grid.neighbours(0), values.grid.neighbours(1), [values.loops[0].trip]]
    assert ", ".join(str(access.stride(*atoms)) for atoms in along) == strides


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("a[0] = 0;", True),
        ("if (u) b[0] = 0; a[0] = 0;", True),
        ("while (u) if (b[0]) break; a[0] = 0;", True),
        ("if (u) a[0] = 0;", False),
        ("u && a[0];", False),
        ("if (u) continue; a[0] = 0;", False),
        ("if (u) { if (b[0]) break; } a[0] = 0;", False),
        ("while (u) if (b[0]) return; a[0] = 0;", False),
        ("switch (u) { case 1: continue; } a[0] = 0;", False),
        ("for (int m = 0; m < u; m++) a[0] = 0;", False),
    ],
)
def test_whether_it_runs_on_every_trip(body, expected):
    values = values_of(f"for (int k = 0; k < n; k++) {{ {body} }}")
    (access,) = accesses_to("a", values)
    assert access.runs_on_every_trip(values.loops[0]) == expected


@pytest.mark.parametrize(
    ("header", "trips"),
    [
        ("int k = 0; k < 10; k += 3", "4"),
        ("int k = 9; k >= 0; k--", "10"),
        ("uint k = 0; k < u; k++", "u"),
        ("int k = 0; k < n; k++", "max(n, 0)"),
        ("__global int *p = a; p != a + u; p++", "u"),
        ("uint k = 0; k <= u; k++", "None"),  # it may never end
        ("int k = 0; k < a[0]; k++", "None"),
    ],
)
def test_the_number_of_trips(header, trips):
    assert str(values_of(f"for ({header});").loops[0].trips) == trips


@pytest.mark.parametrize(
    ("body", "dimensions"),
    [
        ("int x = n + b[0];", set()),
        ("int x = b[j];", {1}),
        ("int x = 0; if (b[i] > 0.5f) x = 1;", {0}),
        ("int x = 0; for (int k = 0; k < j; k++) x = x * 3 + 1;", {1}),
        ("int x = 0, y = 0, z = i; for (int k = 0; k < n; k++) { x = y; y = z; }", {0}),
        ("int x = 0; for (int k = 0; k < n; k++) { if (b[j]) break; x++; }", {1}),
        ("int x = atomic_inc(b);", {0, 1, 2}),
    ],
)
def test_the_dimensions_in_which_a_value_differs(body, dimensions):
    (access,) = accesses_to("a", values_of(f"{IDS} {body} a[x] = 0;"))
    assert access.offset.dimensions == dimensions


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("a[i * n + j] = 0; (a + j)[n * i] = 0;", Alias.ALWAYS),
        ("a[u] = 0; a[u + 1] = 0;", Alias.NEVER),
        ("a[2 * n] = 0; a[2 * u + 1] = 0;", Alias.NEVER),
        ("a[i] = 0; for (int k = 0; k < i; k++) a[k] = 0;", Alias.NEVER),
        ("a[i] = 0; for (int k = 0; k <= i; k++) a[k] = 0;", Alias.MAYBE),
        ("if (j < n) { a[i * n + j] = 0; for (int k = 0; k < i; k++) a[k * n + j] = 0; }", Alias.NEVER),
        ("a[i * n + j] = 0; for (int k = 0; k < i; k++) a[k * n + j] = 0;", Alias.MAYBE),  # n = 0
        ("a[(uchar)n] = 0; a[(uchar)(n + 256)] = 0;", Alias.ALWAYS),
        ("a[(uchar)n] = 0; a[n + 256] = 0;", Alias.MAYBE),
        ("a[1] = 0; ((__global short *)a)[3] = 0;", Alias.MAYBE),
        ("a[3] = 0; vstore4((int4)0, 0, a);", Alias.MAYBE),
        ("a[3] = 0; vstore4((int4)0, 1, a);", Alias.NEVER),
        ("a[0] = 0; b[0] = 0;", Alias.UNLESS_APART),
        ("a[0] = 0; (n ? a : b)[1] = 0;", Alias.MAYBE),
        ("a[0] = 0; for (;;) { __global int *p = a; a = b; b = p; a[1] = 0; }", Alias.MAYBE),
        ("a[0] = 0; barrier(CLK_GLOBAL_MEM_FENCE);", Alias.MAYBE),
        ("__local int t[4]; a[0] = 0; t[0] = 0;", Alias.NEVER),
        ("int t[4]; a[0] = 0; t[0] = 0;", Alias.NEVER),
    ],
)  # fmt: skip
def test_aliases(body, expected):
    first, second = values_of(IDS + body).accesses
    assert alias(first, second) == alias(second, first) == expected
