"""Sources of any size, in the shapes that code generators give them.

Every kernel has work for all three passes: a private table, a tile whose columns conflict, and
arithmetic on neighbouring elements. Each takes `(x, y, n)` and runs in groups of `GROUP`.
"""

from collections.abc import Callable

GROUP = 32
_ARRAYS = "const uint *table, __local const uint *tile, int l"


def kernel(body: str, name: str = "k") -> str:
    """`body` changes `v`, and may read `table`, `tile`, `i`, `l` and `n`."""
    return f"""
__kernel __attribute__((reqd_work_group_size({GROUP}, 1, 1)))
void {name}(__global const uint *x, __global uint *y, uint n)
{{
    __local uint tile[{GROUP} * 32];
    uint table[128];
    int i = get_global_id(0), l = get_local_id(0);
    uint v = x[i];
    for (int j = 0; j < 128; j++)
        table[j] = v * j;
    for (int j = 0; j < 32; j++)
        tile[l * 32 + j] = v + j;
    barrier(CLK_LOCAL_MEM_FENCE);
{body}
    y[i] = v + table[v & 127] + tile[(l ^ 1) * 32 + (n & 31)];
}}
"""


def plain_kernel(body: str) -> str:
    """With no arrays and no work-groups, which `widen` takes on a GPU too."""
    return f"""
__kernel void k(__global const uint *x, __global uint *y, uint n)
{{
    int i = get_global_id(0);
    uint v = x[i];
{body}
    y[i] = v;
}}
"""


def long_sum(terms: int, around: Callable[[str], str] = kernel) -> str:
    kinds = ("v * {}", "n", "(v >> {} % 7)", "x[i]", "i")
    return around(f"    v = {' + '.join(kinds[k % 5].format(k) for k in range(terms))};")


def array_sum(terms: int) -> str:
    kinds = ("table[(v + {}) & 127]", "tile[l * 32 + {} % 32]")
    return kernel(f"    v = {' + '.join(kinds[k % 2].format(k) for k in range(terms))};")


def arms(count: int, subject: str = "v", around: Callable[[str], str] = kernel) -> str:
    """On `v` the condition varies, on `n` it is uniform, and `x[i]` must be loaded."""
    each = (f"if ({subject} % {count + 1} == {k})\n        v = v * {k} + 1;" for k in range(count))
    return around("    " + "\n    else ".join([*each, "v = 7;"]))


def statements(count: int) -> str:
    kinds = (
        "uint a{k} = v * {k} + n;",
        "v ^= a{previous} + table[(v + {k}) & 127];",
        "if (v & {k}) v += tile[l * 32 + {k} % 32];",
        "for (int j = 0; j < 2; j++) v = v * 3 + j;",
    )
    lines = ("    " + kinds[k % 4].format(k=k, previous=k - 1) for k in range(count))
    return kernel("\n".join(lines))


def _helper(name: str, value: str, arrays: bool = True) -> str:
    if not arrays:
        return f"uint {name}(uint v, uint n)\n{{\n    return {value};\n}}\n"
    return (
        f"uint {name}(uint v, uint n, {_ARRAYS})\n{{\n"
        "    v += table[v & 127] + tile[l * 32 + 1];\n"
        f"    return {value};\n}}\n"
    )


def _call(name: str, value: str, arrays: bool = True) -> str:
    return f"{name}({value}, n{', table, tile, l' * arrays})"


def helpers(count: int) -> str:
    """That one kernel calls, one after the other."""
    functions = "".join(_helper(f"f{k}", f"v * {k} + n") for k in range(count))
    return functions + kernel("\n".join(f"    v = {_call(f'f{k}', 'v')};" for k in range(count)))


def kernels(count: int) -> str:
    """Each has a helper of its own."""
    return "".join(
        _helper(f"f{k}", f"v * {k} + n") + kernel(f"    v = {_call(f'f{k}', 'v')};", f"k{k or ''}")
        for k in range(count)
    )


def looping_chain(depth: int) -> str:
    """Each helper has a short loop."""
    return call_chain(depth).replace(
        "    return f", "    for (int j = 0; j < 2; j++)\n        v += j;\n    return f"
    )


def call_chain(depth: int, arrays: bool = True) -> str:
    functions = [_helper("f0", "v * 3 + n", arrays)]
    functions += [
        _helper(f"f{k}", f"{_call(f'f{k - 1}', f'v + {k}', arrays)} * 3", arrays)
        for k in range(1, depth)
    ]
    around = kernel if arrays else plain_kernel
    return "".join(functions) + around(f"    v = {_call(f'f{depth - 1}', 'v', arrays)};")


def diamonds(depth: int, arrays: bool = True) -> str:
    """There are 2 ** depth paths to the innermost function. Bits of `n` choose one of them."""
    functions = [_helper("f0", "v * 3 + n", arrays)]
    for k in range(1, depth + 1):
        left, right = (_call(f"{side}{k}", "v", arrays) for side in ("left", "right"))
        functions += [
            _helper(f"left{k}", _call(f"f{k - 1}", f"v + {k}", arrays), arrays),
            _helper(f"right{k}", _call(f"f{k - 1}", f"v ^ {k}", arrays), arrays),
            _helper(f"f{k}", f"n >> {k % 32} & 1 ? {left} : {right}", arrays),
        ]
    around = kernel if arrays else plain_kernel
    return "".join(functions) + around(f"    v = {_call(f'f{depth}', 'v', arrays)};")


def choices(count: int) -> str:
    each = "".join(f"v % {count + 1} == {k} ? v * {k} :\n        " for k in range(count))
    return plain_kernel(f"    v = {each}7;")


def conditions(count: int) -> str:
    tests = " && ".join(f"x[(i + {k}) & 31] != {k}" for k in range(count))
    return plain_kernel(f"    if ({tests})\n        v *= 3;")


def returns(count: int) -> str:
    """A helper that is one `switch`, whose every case returns."""
    cases = "".join(f"    case {k}: return v * {k} + n;\n" for k in range(count))
    helper = f"uint f(uint v, uint n)\n{{\n    switch (v % {count + 1}) {{\n{cases}    }}\n"
    return helper + "    return 7;\n}\n" + plain_kernel("    v = f(v, n);")


def variables(count: int) -> str:
    """All of them are live at once."""
    lines = [f"    uint a{k} = (v + {k}) & 1023;" for k in range(count)]
    lines += [f"    if (a{k} < n) v += a{k};" for k in range(count)]
    return kernel("\n".join(lines))
