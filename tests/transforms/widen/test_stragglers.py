"""Random loops and guards that few lanes stay in, with every way to leave them."""

import random

import numpy as np
import pytest
from harness import Pair


class Writer:
    def __init__(self, seed, gives_value):
        self.random, self.gives_value, self.count = random.Random(seed), gives_value, 0

    def test(self, counters):
        data = f"a[(i * 7 + {self.random.choice([*counters, 's', 'u'])}) & 1023]"
        return f"{data} {self.random.choice('<>')} {self.random.choice([5, 12, 50, 88, 95])}"

    def block(self, counters, depth):
        count = self.random.randint(1, 3)
        return "{ " + " ".join(self.statement(counters, depth) for _ in range(count)) + " }"

    def statement(self, counters, depth):
        choose, counter = self.random.choice, self.random.choice([*counters, "n"])
        kind = choose(["plain", "leave", "leave"] + ["loop", "loop", "if", "block"] * (depth < 3))
        if kind == "plain":
            simple = f"s = s * 31 + {counter};", f"u += {counter};", "at += 3;", "t[u & 1] += s;"
            return choose(
                [*simple, "o[i] += s;", f"s += {'u' if self.gives_value else 'f(a, o, i, n)'};"]
            )
        if kind == "leave":
            back = "return s + u + at;" if self.gives_value else "{ o[i] += s + u + at; return; }"
            ways = [back] + ["break;", "break;", "continue;"] * bool(counters)
            return f"if ({choose([self.test(counters)] * 5 + [f'{counter} == 5'])}) {choose(ways)}"
        if kind != "loop":
            head = f"if ({choose([self.test(counters), 'n > 2'])})" * (kind == "if")
            other = f" else {self.block(counters, depth + 1)}" * (kind == "if") * choose([0, 1])
            return f"{head} {self.block(counters, depth + 1)}{other}"
        self.count += 1
        j, end = f"j{self.count}", choose(["n", "n", "a[i] / 12"])
        body = self.block([*counters, j], depth + 1)
        return f"{{ int {j} = 0; " + choose([
            f"for (; {j} < {end}; {j}++) {body} s += {j};",
            f"for (int {j} = 0; {j} < {end}; {j}++) {body}",
            f"while ({j}++ < {end}) {body}",
            f"do {body.replace('continue', 'break')} while (++{j} < {end});",
            f"while ({j} < n && {self.test([j])}) {{ {j}++; {body} }} u += {j};",
        ]) + " }"  # fmt: skip

    def body(self):
        code = " ".join(self.statement([], 0) for _ in range(3))
        return f"uint s = i, u = 0, at = i, t[2] = {{1, 2}}; {code}"


def check(queue, seed, options=None):
    source = f"""uint f(__global const int *a, __global uint *o, int i, int n) {{
        {Writer(-seed - 1, True).body()} return s ^ u ^ at ^ t[0]; }}
    __kernel void k(__global const int *a, __global uint *o, int n) {{ int i = get_global_id(0);
        {Writer(seed, False).body()} o[i] += s + u + at + t[1] + f(a, o, i, n); }}"""
    pair = Pair(queue, source, [f"widen:width={(8, 8, 16)[seed % 3]}"], options, target="cpu")
    data = np.random.default_rng(seed).integers(0, 100, 1024, "i4")
    pair.check("k", (500,), [data, np.zeros(500, "u4"), np.int32(7)])
    return "bits_of" in pair.result.source


def test_a_few(queue):
    assert sum(check(queue, seed, ["-cl-opt-disable"]) for seed in range(5)) >= 3


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(5, 130))
def test_many(queue, seed):
    check(queue, seed, ["-cl-opt-disable"] * (seed % 4 > 0))
