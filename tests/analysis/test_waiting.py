"""Which loops may wait for another work-item, and which volatile accesses may signal to one."""

import pytest

import cltrans

HELPERS = """
int try_lock(global int *lock) { return atomic_xchg(lock, 1) == 0; }
void try_into(global int *lock, int *got) { *got = try_lock(lock); }
void try_once(global int *lock, int *done) { if (!*done && try_lock(lock)) *done = 1; }
void push(global int *queue, int value) { queue[1 + atomic_inc(queue)] = value; }
void count(global int *bins, int *state) { *state += 1; atomic_inc(bins + *state); }
void settle(void) { mem_fence(CLK_GLOBAL_MEM_FENCE); }
int peek(volatile int *p) { return *p; }
"""


def remarks(body, options=""):
    source = f"""{HELPERS}
    kernel void k(global int *lock, global int *a, global int *ends, int n)
    {{ int i = get_global_id(0), got = 0; {body} a[i] = got * 3; }}"""
    return [
        cltrans.transform(source, [spec], target="gpu", options=options).remarks[0]
        for spec in ("widen:width=4", "group:size=64")
    ]


@pytest.mark.parametrize(
    "body",
    [
        "for (int t = 0; t < n && !got; t++) got = atomic_xchg(lock, 1) == 0;",
        "for (int t = 0; !got; t++) if (try_lock(lock)) got = 1;",
        "for (int t = 0; t < n; t++) if (try_lock(lock)) break;",
        "for (int t = 0; t < n; t++) { if (!try_lock(lock)) continue; return; }",
        "for (int t = 0; t < n; t++) t -= !try_lock(lock);",
        "for (int t = 0; t < n; t++) { int seen = got; got = try_lock(lock); if (seen) break; }",
        "for (int t = 0; t < n; t++) switch (try_lock(lock)) { case 1: t = n; }",
        "for (int t = 0; t < n; t++) for (int u = 0; u < 1; u++) n += !try_lock(lock);",
        "for (int t = 0; !got; t++) try_into(lock, &got);",
        "int *p = &got; for (int t = 0; !got; t++) *p = try_lock(lock);",
        "int *p = &got; for (int t = 0; !*p; t++) got = try_lock(lock);",
        "struct { int s[2]; } v = {{0}}; for (int t = 0; !v.s[1]; t++) v.s[1] = try_lock(lock);",
        "for (int t = 0; !a[i]; t++) a[i] = try_lock(lock);",
        "for (int t = 0; t < n; t++) if (!got) got = try_lock(lock);",
        "for (int t = 0; t < n; t++) { if (got) continue; got = try_lock(lock); }",
        "for (int t = 0; t < n; t++) got = got || try_lock(lock);",
        "for (int t = 0; t < n; t++) try_once(lock, &got);",
        "for (int t = 0; t < n && *lock != i; t++) atomic_add(lock, 0);",
        "for (int t = 0; t < n && *lock != i; t++) settle();",
        "while (lock[i] == 0) got++;",
    ],
)
def test_a_loop_that_may_wait_is_left_alone(body):
    for remark in remarks(body):
        assert not remark.applied and "may wait" in remark.message


@pytest.mark.parametrize(
    "body",
    [
        "for (int t = 0; t < n; t++) got += atomic_inc(lock);",
        "for (int t = 0; t < ends[i]; t++) { int at = atomic_inc(lock); if (at < n) a[at] = t; }",
        "for (int t = 0; t < n; t++) { int at = atomic_inc(lock); if (at >= n) continue; got++; }",
        "for (int t = 0; t < n; t++) if (!atomic_xchg(a + t, 1)) ends[atomic_inc(lock)] = t;",
        "for (int t = 0; t < ends[i]; t++) push(lock, t);",
        "for (int t = 0; t < n; t++) count(lock, &got);",
        "int t = i; while (t < n) { got += atomic_add(lock + ends[t], 1); t += 64; }",
        "do { got = try_lock(lock); } while (0);",
        "while (ends[got]) got++;",
        "volatile int v = i; v += 2; got = v;",
        "volatile int v[2] = {i, n}; got = v[n & 1] + peek(v) + *(volatile int *)&got;",
        "global int *volatile p = ends; got = p[i];",
    ],
)
def test_code_that_waits_for_nobody_is_transformed(body):
    for remark in remarks(body):
        assert remark.applied, remark


def test_a_group_may_count_and_stop_behind_a_barrier():
    body = """local int left;
        for (int t = 0; t < n; t++) { atomic_dec(&left); barrier(1); if (!left) break; }"""
    assert "may wait" not in remarks(body)[0].message


@pytest.mark.parametrize(
    ("body", "options"),
    [
        ("got = *(volatile global int *)lock;", ""),
        ("volatile global struct { int x; } *p = (global void *)lock; got = p->x;", ""),
        ("got = peek(lock);", "-cl-std=CL2.0"),
    ],
)
def test_a_volatile_access_to_shared_memory_is_left_alone(body, options):
    for remark in remarks(body, options):
        assert not remark.applied and "volatile access" in remark.message
