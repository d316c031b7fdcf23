import pytest
from analysed import accesses_to, values_of

ANY = (-(2**31), 2**31 - 1)
NATURAL = (0, 2**31 - 1)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("for (int i = 1; i < 32; i++) for (int j = i; j > 0 && n; j--) a[j - 1] = 0;", (0, 30)),
        ("int i = 0; while (i < 32) { i += 8; a[i] = 0; }", (8, 32)),
        ("int i = 0; do a[i] = 0; while (++i < 32);", NATURAL),
        ("for (int i = 0; i < 32; i++) { if (n) continue; if (i > 9) break; a[i] = 0; }", (0, 9)),
        ("if (n < 0 || n > 5) return; a[n] = 0;", (0, 5)),
        ("if (n >= 5u) a[n] = 0;", ANY),  # the comparison is unsigned
        ("int i = 3, *p = &i; *p = n; a[i] = 0;", ANY),
        ("int i = 3; again: a[i] = 0; i++; if (n) goto again;", ANY),
        ("int i = 3; if (n) goto in; for (i = 0; u; ) { in: a[i] = 0; }", ANY),
        ("int i = 3; switch (n) { case 0: i = 50; default: a[i] = 0; }", (3, 50)),
        ("int i = 3; switch (n) { case 0: i = 9; for (; u; ) { case 1: a[i] = 0; } }", ANY),
        ("uchar i = 250; i += 10; a[i + 0] = 0;", (4, 4)),
        ("int i = 1; n && (i = 40); a[i] = 0;", (1, 40)),
        ("a[(n & 7) * 2 + (int)get_local_id(1)] = 0;", (0, 17)),
        ("int l = get_local_id(0); for (int s = 16; s > 0; s >>= 1) if (l < s) a[l + s] = 0;", (1, 31)),
        ("for (int s = 1; s < 32; s <<= 1) a[s] = 0;", (1, 31)),
        ("for (int i = 0; i < 8; i++) for (int j = 0; j <= i; j++) a[i - j] = 0;", (0, 7)),
        ("int c = 0; for (int i = 0; i < n; i++) if (b[i]) c++; a[c] = 0;", NATURAL),
        ("int i = 0; for (; i < 10; i += 3); a[i] = 0;", (12, 12)),
        ("if (n > 9) n = 9; if (n < 2) n = 2; a[n] = 0;", (2, 9)),
        ("a[b[0] % 4] = 0;", (-3, 3)),
        ("int j = 9; while (j > 0 && b[j]) j--; a[j] = 0;", (0, 9)),
        ("int j = 9; while (j > 0 && b[j]) j -= 2; a[j] = 0;", (ANY[0], 9)),
        ("int2 p = (int2)(n & 3, 1) * 2 + (int2)(1, 0); a[p.x] = 0;", (1, 7)),
        ("char2 p = (char2)(100, 1); p += p; a[p.x + 0] = 0;", (-56, -56)),
        ("int2 p = (int2){n, n & 3}, q = {p.y + 1, 0}; a[q.x] = 0;", (1, 4)),
        ("int2 p; p.x = n & 3; p.y = n; a[p.x] = 0;", (0, 3)),
        ("int m = n & 3; short t[m][2]; m = 9; a[(int)sizeof t] = 0;", (0, 12)),
        ("const float f = 0.7f; a[(int)(f * 10)] = 0;", (7, 7)),
        ("a[(int)(0.7f * 10 - 1)] = 0;", (6, 6)),
        ("a[(int)(0.7f * 10 - 6)] = 0;", ANY),  # fused, it is 0
        ("a[(int)1e10f] = 0;", ANY),
    ],
)  # fmt: skip
def test_the_subscript_stays_within(body, expected):
    values = values_of(body, group=(32, 4, 1))
    (access,) = accesses_to("a", values)
    assert values.range(access.node.index) == expected


def test_a_bound_on_the_group_bounds_its_ids_and_sizes():
    values = values_of("for (int r = 0; r < 32; r += 8) a[r + (int)get_local_id(1)] = 0;")
    (access,) = accesses_to("a", values)
    assert values.range(access.node.index, (32, 8, 1)) == (0, 31)
    assert values.range(access.node.index, (32, 9, 1)) == (0, 32)


def test_a_helper_has_the_ranges_of_all_its_calls():
    helper = "void set(__global int *p, int i) { p[i] = 0; }"
    values = values_of("set(a, 3); set(a, clamp(n, 5, 8));", helper)
    assert {values.range(each.node.index) for each in values.accesses} == {(3, 8)}


def test_calls_that_double_at_each_level_are_not_all_followed():
    helpers = "void f0(__global int *p, int i) { p[i] = 0; }" + "".join(
        f"void f{n + 1}(__global int *p, int i) {{ f{n}(p, i); f{n}(p, i + 1); }}" for n in range(25)
    )  # fmt: skip
    values = values_of("f25(a, 0);", helpers)
    assert values.range(values.accesses[0].node.index) == ANY
    assert values.accesses[-1].object is None and values.accesses[-1].writes
