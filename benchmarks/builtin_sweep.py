"""Compare every operation that `widen` puts on vectors with the original, on hostile values.

    python benchmarks/builtin_sweep.py [--width 8] [--target nvidia] [TYPE ...]

Each lane meets huge, infinite, NaN and denormal neighbours, both active and masked. Results that
OpenCL leaves to the driver count too. Most operations on a type share one build.
"""

import argparse
import itertools
import re
import sys
import warnings
from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
import pyopencl as cl

import cltrans
from cltrans.syntax.builtins import table

INTEGERS = {
    "char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2",
    "int": "i4", "uint": "u4", "long": "i8", "ulong": "u8",
}  # fmt: skip
FLOATS = {"float": "f4", "double": "f8"}
TYPES = FLOATS | INTEGERS
# The error that OpenCL allows, in units of the last place. What is not listed must be exact.
ULPS = {
    name: ulps
    for ulps, names in {
        2: "cbrt log1p rsqrt degrees radians",
        3: "exp exp2 exp10 expm1 log log2 log10 sqrt",
        4: "acos acosh asin asinh cos cosh cospi hypot sin sinh sinpi",
        5: "acospi asinpi atan atanh atanpi tan tanh",
        6: "atan2 atan2pi tanpi",
        16: "erf erfc lgamma lgamma_r pow pown powr rootn tgamma",
    }.items()
    for name in names.split()
} | {"sincos": 4}
HALF_ULPS = 8192  # for `half_`, and here for `native_` too, where OpenCL sets no limit
RANDOM_VALUES = 16384
LEFT_ALONE = "left alone, as "


@dataclass(frozen=True)
class Operation:
    """A statement that sets `r` from `a`, `b` and `c` of the swept type, and the int `k`."""

    code: str
    result: str
    ulps: int = 0


def builtins(element):
    """One call for each name in cltrans's table of built-ins."""
    seen = set()
    for kind, elements, _, signature, names in table.ROWS:
        result, parameters = re.fullmatch(r"(.+)\((.*)\)", signature).groups()
        is_lanewise = kind is table.Kind.ELEMENTWISE or result == "R" or names == "select"
        is_lanewise |= kind is table.Kind.WRITES and result == "T"  # `sincos` and its kin
        if element not in [each.name for each in elements] or not is_lanewise:
            continue
        size = np.dtype(TYPES[element]).itemsize
        signed = {1: "char", 2: "short", 4: "int", 8: "long"}[size]
        wider = {1: "short", 2: "int", 4: "long"}.get(size)
        result = {"T": element, "U": f"u{signed}", "D": wider}.get(result, "int")
        forms = {"T": "{}", "intN": "k", "U": f"as_u{signed}({{}})", "I": f"as_{signed}({{}})"}
        forms |= {"T*": "&second", "intN*": "&exponent"}
        for name in (each for each in names.split() if each not in seen and each != "ctz"):
            seen.add(name)
            arguments = map(str.format, (forms[p] for p in parameters.split(",")), "abc")
            ulps = HALF_ULPS if name.startswith(("half_", "native_")) else ULPS.get(name, 0)
            yield Operation(f"r = {name}({', '.join(arguments)})", result, ulps)


def operators(element):
    signs = "+ - * / < <= == != &&" + " % << >> & ^" * (element in INTEGERS)
    for sign in signs.split():
        yield Operation(f"r = a {sign} b", element)
    for code in ("r = -a", "r = !a", "r = a < b ? a : b", "r = a != 0 ? b : c"):
        yield Operation(code, element)
    if element in INTEGERS:
        for code in ("r = a << k", "r = a; r >>= k", "r = a / -1", "r = a % 7"):
            yield Operation(code, element)
        for code in ("r = b ? a / b : c", "r = b ? a % b : c"):
            yield Operation(code, element)


def conversions(element):
    for result in TYPES:
        yield Operation(f"r = ({result})a", result)
        modes = ["", "_rte", "_rtn"] + ["_sat", "_sat_rte"] * (result in INTEGERS)
        for mode in modes if element in FLOATS or result in FLOATS else ["", "_sat"]:
            yield Operation(f"r = convert_{result}{mode}(a)", result)
        if element in FLOATS and result in INTEGERS:
            yield Operation("r = b", result)
            yield Operation("r = 3; r += c", result)


def operations(element, pattern=""):
    """Those whose code matches the regular expression."""
    found = *builtins(element), *operators(element), *conversions(element)
    return [operation for operation in found if re.search(pattern, operation.code)]


def source(element, chosen):
    """A loop of one trip feeds the values in, so that the driver leaves the original scalar."""
    lines = []
    for row, operation in enumerate(chosen):
        result = operation.result
        extra = f"{element} second; " * ("&second" in operation.code)
        extra += "int exponent; " * ("&exponent" in operation.code)
        held = result if result in FLOATS else "long"
        store = f"((global {held} *)(out + {row} * n))[i] = r"
        lines.append(f"{{ {result} r; {extra}{operation.code}; {store}; }}")
    body = "\n".join(lines)
    return f"""
    kernel void sweep(global const {element} *x, global const int *ks, global const int *on,
                      global long *out, int n, int rounds)
    {{
        int i = get_global_id(0), k = 0;
        if (i >= n) return;
        {element} a = 0, b = 0, c = 0;
        for (int round = 0; round < rounds; round++) {{
            int at = round * n;
            a = at ? a + x[at] : x[i], b = at ? b + x[at] : x[n + i];
            c = at ? c + x[at] : x[2 * n + i], k ^= ks[at + i];
        }}
        if (on[i]) {{ {body} }}
    }}"""


def inputs(element):
    """Three rows: every triple of special values, then ordinary ones with special ones between."""
    rng, dtype = np.random.default_rng(0), np.dtype(TYPES[element])
    shape = 3, RANDOM_VALUES
    if element in FLOATS:
        limits = np.finfo(dtype)
        sizes = [0, limits.smallest_subnormal, limits.tiny, 1e-4, 0.5, 1, 2.5, 128, 300, 7e4]
        sizes += [2.0**23, 2.0**31, 2.0**32, 2.0**63, 1e20, limits.max, np.inf]
        special = np.array([*sizes, *(-size for size in map(float, sizes)), np.nan], dtype)
        ordinary = (rng.normal(size=shape) * 10 ** rng.uniform(-6, 3, shape)).astype(dtype)
        ordinary[:, ::2] = rng.uniform(0, 100, ordinary[:, ::2].shape)
    else:
        limits = np.iinfo(dtype)
        sizes = [0, 1, 2, 7, 8, 31, 32, 33, 64, 255, 2**23, 2**24 + 1, limits.max // 2 + 1]
        sizes += [-size for size in sizes] + [limits.min, limits.max]
        special = np.unique(np.array([size % 2**64 for size in sizes], "u8").astype(dtype))
        ordinary = rng.integers(limits.min, limits.max, shape, dtype)
        ordinary >>= rng.integers(0, limits.bits, shape).astype(dtype)
    mixed = np.where(rng.random(shape) < 0.1, rng.choice(special, shape), ordinary)
    triples = rng.permutation(np.array(list(itertools.product(special, repeat=3)), dtype)).T
    values = np.hstack([triples, mixed, ordinary, np.abs(ordinary) % dtype.type(100)])
    return np.ascontiguousarray(values[:, : values.shape[1] // 64 * 64])


def differing(operation, want, got):
    """Where two rows of output disagree by more than both may err."""
    if operation.result in INTEGERS:
        return want != got
    dtype = np.dtype(FLOATS[operation.result])
    want, got = (as_result(operation, row) for row in (want, got))
    same = (want == got) & (np.signbit(want) == np.signbit(got)) | np.isnan(want) & np.isnan(got)
    if operation.ulps:
        step = np.maximum(np.abs(want) * np.finfo(dtype).eps, np.finfo(dtype).smallest_subnormal)
        same |= np.isfinite(want) & (np.abs(got - want) <= 2 * operation.ulps * step)
    return ~same


def as_result(operation, row):
    """Integers stay as they were stored, since a driver may leave stray bits above their type."""
    if operation.result in INTEGERS:
        return row
    return row.view(FLOATS[operation.result])[: len(row)]


def batches(element, chosen):
    """On a CPU, `widen` declines a kernel with two unbounded conversions to the same type."""
    found, earlier = defaultdict(list), Counter()
    for operation in chosen:
        narrows = element in FLOATS and operation.result in INTEGERS
        is_unbounded = narrows and operation.result not in ("int", "long", "ulong")
        is_unbounded &= "_sat" not in operation.code
        found[earlier[operation.result] * is_unbounded].append(operation)
        earlier[operation.result] += is_unbounded
    return found.values()


def sweep(queue, element, chosen, width=8, target=None):
    """A line for each operation that is left alone, or whose widened form differs."""
    parts = batches(element, chosen)
    return [line for batch in parts for line in _compare(queue, element, batch, width, target)]


def _compare(queue, element, chosen, width, target):
    text, values = source(element, chosen), inputs(element)
    count, rng = values.shape[1], np.random.default_rng(1)
    ks = rng.choice([0, 1, 2, 3, -1, -2, 5, 31, 32, 65, 200, -200, 2**31 - 1, -(2**31)], count)
    passes = [f"widen:width={width}"]
    program = cltrans.Program(queue.context, text, passes, target=target).build("-w")
    if not (remark := program.result.remarks[0]).applied:
        if len(chosen) == 1:
            return [f"{element}: {chosen[0].result} {chosen[0].code}: {LEFT_ALONE}{remark.message}"]
        halves = chosen[: len(chosen) // 2], chosen[len(chosen) // 2 :]
        return [line for each in halves for line in _compare(queue, element, each, width, target)]
    original = cl.Program(queue.context, text).build("-w").sweep
    found = {}
    for on in (np.ones(count), rng.random(count) < 0.7):
        arrays = values, ks.astype("i4"), on.astype("i4"), np.zeros((len(chosen), count), "i8")
        want, got = (_run(queue, kernel, arrays) for kernel in (original, program.sweep))
        for operation, wanted, given in zip(chosen, want, got, strict=True):
            with np.errstate(all="ignore"):
                wrong = np.flatnonzero(differing(operation, wanted, given))
            examples = "; ".join(
                f"{' '.join(map(str, values[:, at]))} k={ks[at]}: "
                f"{as_result(operation, wanted)[at]!s} became {as_result(operation, given)[at]!s}"
                for at in wrong[[0, len(wrong) // 2, -1] if len(wrong) else []]
            )
            if examples:
                line = f"{element}: {operation.result} {operation.code}: {len(wrong)} differ"
                found.setdefault(operation, f"{line}, as {examples}")
    return list(found.values())


def _run(queue, kernel, arrays):
    flags = cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(queue.context, flags, hostbuf=array) for array in arrays]
    out = np.empty_like(arrays[-1])
    kernel(queue, out.shape[1:], (64,), *buffers, np.int32(out.shape[1]), np.int32(1))
    cl.enqueue_copy(queue, out, buffers[-1])
    return out


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("types", nargs="*", default=list(TYPES), metavar="TYPE")
    parser.add_argument("--width", type=int, default=8)
    parser.add_argument("--target")
    options = parser.parse_args()
    warnings.simplefilter("ignore", cl.CompilerWarning)
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    print(queue.device.platform.version, queue.device.name)
    failures = 0
    for element in options.types:
        chosen = operations(element)
        lines = sweep(queue, element, chosen, options.width, options.target)
        count = sum(LEFT_ALONE not in each for each in lines)
        print(*lines, f"{element}: {count} of {len(chosen)} operations differ", sep="\n")
        failures += count
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
