"""Kernels of the shapes that `tile` takes: products, streams, windows and turns.

Sizes are odd, and each buffer ends at the last element that the original may read, so that
Oclgrind sees a load too many.
"""

from random import Random

from ..case import Argument, Case, Kernel, Launch
from .cases import TARGETS
from .pipelines import tile_options

_PRELUDE = """#pragma OPENCL FP_CONTRACT OFF
typedef struct { short pad; uint value; } Cell;"""
_DTYPES = {
    "float": "float32", "double": "float64", "uint": "uint32", "uchar": "uint8", "short": "int16",
    "ulong": "uint64",
}  # fmt: skip
_SIDES = (1, 2, 3, 5, 7, 9, 13, 17, 19, 31, 33, 37, 65, 67)
_SIZES = ("nx", "ny", "nz", "nk", "flag")
_UPDATES = [
    "{s} += {p} * {q};", "{s} = {s} * 3 + ({p} - {q});", "if ({p} < {q}) {s} += {q};",
    "{{ {S} gap = {p} - {q}; {s} += gap * gap; }}", "{s} = {p} > {s} ? {p} : {s} + {q};",
    "if ({p} + {q} < {s}) {{ {s} = {p} + {q}; where = {k}; }}",
    "if ({k} & 1) continue; {s} -= {p} * {q};", "if (x + {k} > 3) {s} += {p}; else {s} -= {q};",
    "{s} += {p} * own + {q};", "{s} += {p} + 100 / (({p} > {q}) + 1u);",
    "{s} += {p} * marks[({q} > 1) * (nx * ny - 1)];", "own = {s}; {s} += {p}; {s} -= own * {q};",
    "for (int twice = 0; twice < 2; twice++) {s} += own; {s} += {p} - {q};",
    "{s} += {p} * marks[({k} & 1) * (nx - 1)] + {q};", "{s} += {p}; {s} += flag ? {q} : own;",
    "{s} += {p} * {q}; marks2[item] += {s} > 1;", "if ({p} > 5) break; {s} += {q};",
]  # fmt: skip


class _Writer:
    def __init__(self, random, name, has_double):
        self._random, self._pick, self._name = random, random.choice, name
        self.form = self._pick(["product"] * 4 + ["stream"] * 2 + ["window"] * 3 + ["turn"])
        self.is_flat = self.form == "stream" or (self.form == "window" and self._maybe(0.25))
        self.sizes = {name: self._pick(_SIDES) for name in _SIZES}
        self.sizes["ny"] = 1 if self.is_flat else self.sizes["ny"]
        self.sizes["nz"], self.sizes["flag"] = self._pick([1, 1, 1, 2, 3]), self._pick([0, 1, 1])
        if self.form == "window":
            self.sizes["nk"] = self._pick([0, 1, 1, 2, 3, 5])
        self.element = self._pick([x for x in _DTYPES if has_double or x != "double"])
        self.sum = self.element if self.element in ("float", "double", "ulong") else "uint"
        self.is_record = self.element == "uint" and self._maybe(0.4)
        self.lengths, self.helpers = {"a": 1, "b": 1}, []
        self.axes = ["x", *["y"] * (not self.is_flat), *["z"] * (self.sizes["nz"] > 1)]
        random.shuffle(self.axes)
        self.guard = self._pick(["none", "if", "if", "return", "return", "returns", "else"])

    def _maybe(self, share):
        return self._random.random() < share

    def text(self):
        id_type, size_type = self._pick(["int"] * 4 + ["uint", "size_t", "long"]), "int"
        if self.form == "window":
            id_type = "int"
        elif self._maybe(0.3):
            size_type = "uint"
        lines = [f"{id_type} {v} = get_global_id({d});" for d, v in enumerate(self.axes)]
        lines += [f"const int {v} = 0;" for v in "yz" if v not in self.axes]
        body = getattr(self, f"_{self.form}")()
        sum_ = "out[item]" if self._maybe(0.3) else "sum"
        body = [
            f"{self.sum} own = marks[{self._pick(['x', 'y', '0', 'y * nx + x'])}] & 7;",
            "int where = -1;",
            self._pick(["{S} sum = 0;", "{S} sum = out[item];", "{S} sum = own;"]),
            *self._masked(body),
            "marks2[item] += where;",
            *["out[item] = sum + own;"] * (sum_ == "sum"),
        ]
        order = self._pick(["(z * ny + y) * nx + x", "(z * nx + x) * ny + ny - 1 - y"])
        body = [
            f"size_t item = {order};",
            *(x.replace("{S}", self.sum).replace("{s}", sum_) for x in body),
        ]
        held = "Cell" if self.is_record else self.element
        head = f"""__kernel void {self._name}(__global const {held} *a, __global {held} *b,
        __global const int *marks, __global uint *marks2, __global {self.sum} *out,
        {", ".join(f"{size_type} {each}" for each in _SIZES)}) {{"""
        return "\n\n".join(
            [*self.helpers, "\n    ".join([head, *lines, *self._guarded(body)]) + "\n}"]
        )

    def _guarded(self, body):
        inside = [f"{v} < n{v}" for v in self.axes]
        outside = [f"{v} >= n{v}" for v in self.axes]
        return {
            "none": body,
            "if": [f"if ({' && '.join(inside)}) {{", *body, "}"],
            "else": [f"if ({' || '.join(outside)}) {{", "} else {", *body, "}"],
            "return": [f"if ({' || '.join(outside)}) return;", *body],
            "returns": [*(f"if ({each}) return;" for each in outside), *body],
        }[self.guard]

    def _masked(self, body):
        tests = ["x >= y", "x > 0", "y + 2 < ny", "flag", "marks[y * nx + x] > 0", "marks[x] < 3"]
        test, form = (
            self._pick([*tests, "x != 0", "(x ^ y) & 1", "z == 0"]),
            self._random.randrange(10),
        )
        if form == 0:
            return [f"if ({test}) {{ out[item] = 7; return; }}", *body]
        if form == 1:
            return [f"if ({test}) {{", *body, "} else {s} += 3;"]
        if form == 2:
            return [f"if (!({test})) return;", *body]
        if form == 3 and self.form != "turn":
            return ["for (int round = 0; round < 2; round++) {", "{s} += round;", *body, "}"]
        return body

    def _load(self, buffer, *parts):
        """Each part is a subscript and the name of its size, in any order and direction."""
        parts, index, length = list(parts), "0", 1
        self._random.shuffle(parts)
        for at, size in [*[("z", "nz")] * self._maybe(0.7), *parts]:
            at = f"({size} - 1 - {at})" if self._maybe(0.15) else at
            index = f"({index}) * {size} + {at}" if index != "0" else at
            length *= self.sizes[size]
        if self._maybe(0.15):
            index, length = f"({index}) * 2 + 1", 2 * length
        self.lengths[buffer] = max(self.lengths[buffer], length)
        return self._read(f"{buffer}[{index}]")

    def _read(self, place):
        return f"({self.sum}){place}{'.value' * self.is_record}"

    def _update(self, p, q, k, has_step=False):
        choices = [x for x in _UPDATES if not (has_step and "continue" in x)]
        return self._pick(choices[:6] if self._maybe(0.5) else choices).format(
            p=p, q=q, k=k, s="{s}", S="{S}"
        )

    def _product(self):
        lines = []
        for _ in range(self._pick([1, 1, 1, 2])):
            other = self._pick([("y", "ny")] * 5 + [("x", "nx")]) if not self.is_flat else None
            p = self._load("a", ("x", "nx"), ("k", "nk"))
            q = self._load(self._pick("bba"), *filter(None, [other]), ("k", "nk"))
            lines += ["{", *self._loop(p, q), "}"]
        return lines

    _stream = _product

    def _loop(self, p, q):
        counter, form = self._pick(["int", "int", "uint", "size_t"]), self._random.randrange(9)
        update = self._update(p, q, "k", has_step=form in (0, 1))
        if form == 0:
            return [f"{counter} k = 0;", f"while (k < nk) {{ {update} k++; }}"]
        if form == 1:
            self.lengths["a"] = max(self.lengths["a"], self.sizes["nx"] * self.sizes["nk"])
            update = self._update(self._read("(*walk)"), q, "k", has_step=True)
            held = "Cell" if self.is_record else self.element
            start, step = self._pick([("x * nk", "1"), ("x", "nx")])
            return [
                f"__global const {held} *walk = a + {start};",
                f"for (int k = 0; k != nk; k++) {{ {update} walk += {step}; }}",
            ]
        if form == 2:
            return ["int k;", f"for (k = nk - 1; k >= 0; k--) {{ {update} }}"]
        if form == 3:
            return [f"for ({counter} k = 1; k < nk; k += {self._pick([1, 2, 3])}) {{ {update} }}"]
        if form == 4:
            name, held = (
                f"helper{self._name[6:]}{len(self.helpers)}",
                "Cell" if self.is_record else self.element,
            )
            self.helpers.append(
                f"""{self.sum} {name}(__global const {held} *a, __global const {held} *b,
        int x, int y, int z, int nx, int ny, int nz, int nk) {{
    {self.sum} total = 1;
    for (int k = 0; k < nk; k++) total += {p} * {q};
    return total;
}}"""
            )
            return [f"{{s}} += {name}(a, b, x, y, z, nx, ny, nz, nk);"]
        if form == 5:
            return ["int k;", f"for (k = 0; k <= (int)nk - 1; ++k) {{ {update} }}", "where += k;"]
        return [f"for ({counter} k = 0; k < nk; k++) {{ {update} }}"]

    def _turn(self):
        p, q = (self._load(each, ("x", "nx"), ("y", "ny")) for each in "ab")
        return ["do {", self._update(p, q, "y"), "} while (0);"]

    def _window(self):
        axes = (
            ["x"]
            if self.is_flat
            else self._pick([["y", "x"], ["y", "x"], ["x", "y"], ["x"], ["y"]])
        )
        edges = self._pick(["clamp", "clamp", "guard", "continue", "choice", "interior", "wrap"])
        edges = self._pick(["mirror", "around"]) if self._maybe(0.15) else edges
        at, opening, tests, weight = {"x": "x", "y": "y"}, [], [], "0"
        for v in axes:
            form = self._random.randrange(4)
            head, moved, trip = [
                (f"int d{v} = -nk; d{v} <= nk; d{v}++", f"{v} + d{v}", f"d{v} + nk"),
                (f"int d{v} = 0; d{v} < 2 * nk + 1; d{v}++", f"{v} + nk - d{v}", f"d{v}"),
                (f"int d{v} = {v} - nk; d{v} <= {v} + nk; d{v}++", f"d{v}", f"d{v} - {v} + nk"),
                (f"int d{v} = nk; d{v} >= -nk; d{v}--", f"{v} + d{v}", f"d{v} + nk"),
            ][form]
            inside = f"{v}{v} >= 0 && {v}{v} < n{v}"
            opening += [f"for ({head}) {{", f"int {v}{v} = {moved};"]
            opening += [f"if (!({inside})) continue;"] * (edges == "continue")
            tests.append(f"{v} >= nk && {v} < n{v} - nk" if edges == "interior" else inside)
            weight = f"({weight}) * (2 * nk + 1) + {trip}"
            at[v] = {
                "clamp": f"clamp({v}{v}, 0, n{v} - 1)",
                "wrap": f"({v}{v} + 5 * n{v}) % n{v}",
                "mirror": f"min({v}{v} < 0 ? -{v}{v} : {v}{v}, n{v} - 1)",
                "around": f"({v}{v} < 0 ? n{v} - 1 : {v}{v} >= n{v} ? 0 : {v}{v})",
            }.get(edges, f"{v}{v}")
        p, q = self._load("a", (at["x"], "nx"), (at["y"], "ny")), self._read(f"b[{weight}]")
        self.lengths["b"] = (2 * self.sizes["nk"] + 1) ** len(axes)
        test = " && ".join(tests)
        update = self._update(
            f"({test} ? {p} : own)" if edges == "choice" else p, q, f"d{axes[-1]}"
        )
        update = f"if ({test}) {{ {update} }}" if edges == "guard" else update
        loops = [*opening, update, "}" * len(axes)]
        return [f"if ({test}) {{", *loops, "}"] if edges == "interior" else loops

    def kernel(self):
        items = self.sizes["nx"] * self.sizes["ny"] * self.sizes["nz"]
        dtype, scale = _DTYPES[self.element], 1 + self.is_record
        arguments = [Argument("data", dtype, self.lengths[each] * scale) for each in "ab"]
        arguments += [Argument("data", "int32", self.sizes["nx"] * self.sizes["ny"])]
        arguments += [Argument("data", each, items) for each in ("uint32", _DTYPES[self.sum])]
        arguments += [Argument("scalar", "int32")] * len(_SIZES)
        return Kernel(self._name, arguments, [self._launch(n) for n in range(3)])

    def _launch(self, number):
        sizes = [self.sizes[f"n{v}"] for v in self.axes]
        offset = [self._random.randrange(min(n, 4)) for n in sizes] if number == 2 else None
        grid = [n - first for n, first in zip(sizes, offset or [0, 0, 0], strict=False)]
        if number:
            spare = (-2, -1, 0) if self.guard == "none" else (-1, 0, 3, 40)
            grid = [max(n + self._pick(spare), 1) for n in grid]
        # PoCL compiles a kernel again for each shape of group.
        return Launch(
            grid, [1] * len(grid), offset, [*self.sizes.values()], self._random.randrange(9999)
        )


def numbered(seed, number, kernels, has_double=True, **_):
    random = Random(f"blocks {seed} {number}")
    options = ",".join(f"{k}={v}" for k, v in tile_options(random).items() if v)
    before = random.choice([[]] * 6 + [["reorder:force=true"], ["promote:ahead=1"]])
    writers = [_Writer(random, f"kernel{n}", has_double) for n in range(kernels)]
    source = "\n\n".join([_PRELUDE, *(each.text() for each in writers)])
    made = [each.kernel() for each in writers]
    return Case(source, made, [*before, f"tile:{options}"], random.choice(TARGETS), None, [])
