"""Random subscripts are run on a driver, and each claim of the analysis is held against them."""

import itertools
import random

import numpy as np
import pyopencl as cl
import pytest
from analysed import accesses_to, values_of
from harness import launch

from cltrans.analysis.aliases import Alias, alias
from cltrans.analysis.symbolic.polynomials import Argument, GridValue, Trip

PARAMETERS = "__global long *out, __global char *a, int n, uint u, int probe"
SUBSCRIPTS, TRIPS, GRID = 12, 6, (8, 3)
NOT_RUN = np.int64(0x5A5A5A5A5A5A5A5A)
LOOPS = (
    "for (int k = 0; k < n; k++)",
    "for (int k = n; k >= i; k -= 2)",
    "for (uint k = u; k != 7; k += 3)",
    "for (uchar k = 250; ; k += 2)",
    "for (size_t k = j; k < u; k += n)",
)


def small(rng, depth):
    """An `int` that cannot overflow."""
    if not depth:
        return rng.choice(["i", "j", "n", "n", "(char)k", "(short)k", "1", "2", "4", "-3"])
    x, y = small(rng, depth - 1), small(rng, rng.randrange(min(depth, 2)))
    forms = "X + Y; X + Y; X - Y; (X) * n; (X) * 4; (X) / 4; (X) % 8; (X) & 7; (X) >> 1; ~(X); "
    forms += "min((int)(X), (int)(Y)); clamp((int)(X), 0, 5); (X) < (Y) ? X : Y; (X) / (n | 1); "
    forms += "(j * n + i) / max(n, 1); (j * 8 + i) % 8; (X) == (Y); !(X); (X) ^ (Y); (X) && (Y)"
    return "(" + rng.choice(forms.split("; ")).replace("X", x).replace("Y", y) + ")"


def wrapping(rng, depth):
    if not depth:
        return rng.choice(["u", "k", "get_global_id(0)", "4294967295u", small(rng, 1)])
    x, y = (f"({rng.choice(['uint', 'uint', 'ulong'])})({wrapping(rng, depth - 1)})" for _ in "xy")
    forms = (
        "X + Y; X + Y; X - Y; X * Y; X << 30; X >> 3; X / 3; X % 16; X & 15; (uchar)(X); (int)(X); "
    )
    forms += "(short)(X + Y); (int)(X) << 4; X << Y; abs((short)(X)); X > Y; X | Y"
    return "(" + rng.choice(forms.split("; ")).replace("X", x).replace("Y", y) + ")"


def random_body(rng, first):
    subscripts = []
    while len(subscripts) < SUBSCRIPTS:
        one = rng.choice([small, wrapping])(rng, rng.randrange(1, 4))
        subscripts += [one, f"{one} + {rng.choice(['1', '1u', 'i', 'j + 1', '256'])}u".replace("uu", "u").replace("iu", "(uint)i")]  # fmt: skip
    guard = rng.choice(["1", "i < n", "i < n && j > 0", f"{small(rng, 1)} < {small(rng, 1)}"])
    lines = "".join(
        f"mine[{first} + trip * {SUBSCRIPTS} + {at}] = {each}; if (probe) a[{each}] = 0;"
        for at, each in enumerate(subscripts)
    )
    return f"{{ int trip = -1; {rng.choice(LOOPS)} {{ if (++trip == {TRIPS}) break; if ({guard}) {{ {lines} }} }} }}"


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 40))])  # fmt: skip
def test_polynomials_ranges_and_aliases_hold_in_a_run(queue, seed):
    rng, blocks = random.Random(seed), 10
    each = blocks * TRIPS * SUBSCRIPTS
    body = "int i = get_global_id(0), j = get_global_id(1);"
    body += f"__global long *mine = out + (j * {GRID[0]} + i) * {each};"
    body += "".join(random_body(rng, n * TRIPS * SUBSCRIPTS) for n in range(blocks))
    source = f"__kernel void k({PARAMETERS}) {{ {body} }}"
    kernel = cl.Kernel(cl.Program(queue.context, source).build("-w -cl-opt-disable"), "k")
    values = values_of(body, parameters=PARAMETERS)
    accesses = np.array(accesses_to("a", values)).reshape(blocks, SUBSCRIPTS)
    ranges = {access: values.range(access.node.index) for access in accesses.flat}
    pairs = list(itertools.combinations(range(SUBSCRIPTS), 2))
    claims = [{(x, y): alias(row[x], row[y]) for x, y in pairs} for row in accesses]
    checked = 0
    for n, u in (5, 3), (9, 2**32 - 4), (0, 2**31), (-2, 40):
        out = np.full((GRID[1], GRID[0], blocks, TRIPS, SUBSCRIPTS), NOT_RUN)
        arguments = [out, np.zeros(1, "i1"), np.int32(n), np.uint32(u), np.int32(0)]
        out = launch(queue, kernel, GRID, arguments, (1, 1))[0]
        for j, i, block, trip in np.argwhere(out[..., 0] != NOT_RUN).tolist():
            leaves = {
                Argument: lambda a, n=n, u=u: {"n": n, "u": u}[a.name],
                Trip: lambda _, t=trip: t,
            }
            leaves[GridValue] = lambda a, ids=(i, j): ids[a.dimension]
            seen = out[j, i, block, trip].tolist()
            for access, number in zip(accesses[block], seen, strict=True):
                index = access.node.index
                number %= 2**64 if index.type.name == "ulong" else 2**200
                number -= 2**200 * (number > 2**100)
                assert ranges[access][0] <= number <= ranges[access][1], index.location
                polynomial = values.of(index)
                if all(type(atom) in leaves for atom in polynomial.leaves()):
                    assert polynomial.evaluated(lambda a, f=leaves: f[type(a)](a)) == number
                    checked += 1
            for (x, y), claim in claims[block].items():
                assert claim is not (Alias.NEVER if seen[x] == seen[y] else Alias.ALWAYS)
    assert checked > 5000
    assert sum(claim is Alias.NEVER for row in claims for claim in row.values()) > 20
