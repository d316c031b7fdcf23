"""What code may do, which variables it leaves live, and where its pointers may lead."""

import re

import pytest

import cltrans
from cltrans.analysis import Analyses
from cltrans.analysis.effects import Effect
from cltrans.analysis.liveness import Liveness
from cltrans.analysis.pointers import Use, flows
from cltrans.analysis.repeated_reads import certain_reads
from cltrans.analysis.variables import declared
from cltrans.syntax import tree
from cltrans.syntax.visit import find

HELPERS = """
int twice(int x) { x *= 2; return x; }
void put(global int *to) { *to = 1; }
int *same(int *p) { return p; }
int undefined(int x);
"""


def kernel_with(body):
    source = f"{HELPERS} kernel void k(global int *a, int n, float f) {{ {body} }}"
    module = cltrans.transform(source).trees().module
    return module.functions["k"], Analyses(module)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("twice(n) / 4 + f / f + sizeof(a[n++]) + get_global_id(1);", Effect.NONE),
        ("n++;", Effect.ASSIGNS),
        ("a[n];", Effect.READS),
        ("put(a);", Effect.READS | Effect.WRITES),
        ("local int shared; shared = 1;", Effect.READS | Effect.WRITES),
        ("4 % n;", Effect.DIVIDES),
        ("n / -1;", Effect.DIVIDES),
        ("while (n) {}", Effect.LOOPS),
        ("get_global_id(n);", Effect.WORK_ITEM),
        ("atomic_inc(a);", Effect.READS | Effect.WRITES | Effect.ATOMIC),
        ("barrier(0);", Effect.READS | Effect.WRITES | Effect.COLLECTIVE),
        ("undefined(n);", ~Effect.ASSIGNS),
    ],
)
def test_effects(body, expected):
    kernel, analyses = kernel_with(body)
    assert analyses.effects.of(kernel.body) == expected


@pytest.mark.parametrize(
    ("rest", "is_live"),
    [
        ("a[0] = x;", True),
        ("x = 2; a[0] = x;", False),
        ("x += 2;", True),
        ("if (n) x = 2; a[0] = x;", True),
        ("if (n) x = 2; else x = 3; a[0] = x;", False),
        ("while (n--) x = 2; a[0] = x;", True),
        ("do x = 2; while (n--); a[0] = x;", False),
        ("do { if (n) break; x = 2; } while (0); a[0] = x;", True),
        ("for (;; a[0] = x) { if (n) continue; x = 2; }", True),
        ("return; a[0] = x;", False),
    ],
)
def test_liveness(rest, is_live):
    kernel, _ = kernel_with(f"int x = 1; {rest}")
    first, liveness = kernel.body.statements[0], Liveness(kernel.body)
    assert bool(liveness.after[first] & liveness.bit(declared(first)[0])) == is_live


def test_a_value_for_the_next_trip_is_live():
    kernel, _ = kernel_with("int x = 1; while (n--) { a[n] = x; x = n; }")
    last, liveness = next(find(kernel, tree.While)).body.statements[-1], Liveness(kernel.body)
    assert liveness.after[last] & liveness.bit(declared(kernel.body)[0])


def region_of_s(body):
    kernel, analyses = kernel_with(f"int s[4], t[4]; {body}")
    flow = flows(analyses.call_graph.reachable(kernel), "private")["k"]
    return flow.place(declared(kernel.body)[0])


@pytest.mark.parametrize(
    ("body", "names"),
    [
        ("int *p = s, *q = t;", "s"),
        ("int *p = same(s), *q = same(t);", "s"),
        ("int *p = n ? s : t;", "st"),
        ("int *p = same(s + 1); p = t;", "st"),
    ],
)
def test_a_region_holds_what_one_pointer_may_reach(body, names):
    assert sorted(each.name for each in region_of_s(body).objects) == list(names)


@pytest.mark.parametrize(
    ("body", "use"),
    [
        ("*same(s) = 1;", Use.WRITTEN),
        ("int *kept[1] = {s};", Use.ESCAPES),
        ("a[0] = *(char *)s;", Use.RETYPED),
        ("a[0] = (size_t)s;", Use.NUMBERED),
        ("frexp(f, s);", Use.ELEMENT_BUILTIN),
        ("vload4(0, s);", Use.RANGE_BUILTIN),
    ],
)
def test_a_region_knows_its_uses(body, use):
    assert use in region_of_s(body).uses
    assert use not in region_of_s(re.sub(r"\bs\b", "t", body)).uses


@pytest.mark.parametrize(
    ("test", "count"),
    [
        ("a[0] > a[1]", 2),
        ("a[0] && a[1]", 1),
        ("n > 3 || a[1]", 0),
        ("(n ? a[0] : a[1]) > 2", 0),
        ("sizeof a[0] > n", 0),
        ("&a[0] < a + n", 0),
    ],
)
def test_a_read_is_certain_only_where_every_path_makes_it(test, count):
    kernel, _ = kernel_with(f"if ({test}) n = 0;")
    assert len([*certain_reads(next(find(kernel, tree.If)).condition)]) == count
