import pytest
from clang_oracle import module_of

from cltrans.analysis.constants import Constants
from cltrans.analysis.intervals import Intervals
from cltrans.syntax import tree
from cltrans.syntax.visit import find

ANY = (-(2**31), 2**31 - 1)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("for (int i = 1; i < 32; i++) for (int j = i; j > 0 && n; j--) a[j - 1] = 0;", (0, 30)),
        ("int i = 0; while (i < 32) { i += 8; a[i] = 0; }", (8, 39)),
        ("int i = 0; do a[i] = 0; while (++i < 32);", ANY),
        ("for (int i = 0; i < 32; i++) { if (n) continue; if (i > 9) break; a[i] = 0; }", (0, 9)),
        ("if (n < 0 || n > 5) return; a[n] = 0;", (0, 5)),
        ("if (n < 5u) a[n] = 0;", ANY),  # the comparison is unsigned
        ("int i = 3, *p = &i; *p = n; a[i] = 0;", ANY),
        ("int i = 3; again: a[i] = 0; i++; if (n) goto again;", ANY),
        ("int i = 3; switch (n) { case 0: i = 50; default: a[i] = 0; }", ANY),
        ("uchar i = 250; i += 10; a[i + 0] = 0;", (0, 255)),
        ("int i = 1; n && (i = 40); a[i] = 0;", (1, 40)),
        ("a[(n & 7) * 2 + (int)get_local_id(1)] = 0;", (0, 17)),
    ],
)
def test_the_subscript_stays_within(body, expected):
    module = module_of(f"void f(__global int *a, int n) {{ {body} }}")
    function = module.functions["f"]
    (access,) = find(function, tree.Index)
    assert Intervals(function, Constants(module), (32, 4, 1)).of(access.index) == expected
