"""Small kernels with barriers in loops and branches, and the results that they must give.

PoCL gets some of them wrong as written, so the driver cannot be the judge. Each kernel is written
twice, line for line: in OpenCL C, and as a Python generator that yields at each barrier.
"""

from contextlib import contextmanager
from dataclasses import replace
from math import prod
from random import Random

from ..case import Argument, Case, Kernel, Launch, arguments

_GROUPS = [(n,) for n in (4, 8, 8, 12, 16, 16, 24, 32, 32, 40, 48, 64, 64)] + [(8, 2), (16, 4)]
_ITEMS = 3 * 64
_ARGUMENTS = [Argument("data", "int32", _ITEMS)] * 2 + [Argument("scalar", "int32")]
_HEAD = """__kernel void {name}(__global const int *a, __global int *o, int m) {{
    __local int s[64];
    int l = {local_id}, size = {size}, g = get_group_id(0);
    int i = {global_id}, x = a[i] & 255, r = x;"""
_FLAT = {
    "local_id": "get_local_id(0)",
    "size": "get_local_size(0)",
    "global_id": "get_global_id(0)",
}
_SQUARE = {
    "local_id": "get_local_id(1) * get_local_size(0) + get_local_id(0)",
    "size": "get_local_size(0) * get_local_size(1)",
    "global_id": "g * size + l",
}
_HELPER = """int passed_on(__local int *s, int value, int from, int to) {
    s[from] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = s[to];
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}"""
# The last of the uniform ones are the same for a whole group, though no compiler can tell.
_UNIFORM_TESTS = ["m > 1", "m != 2", "g != 1", "(a[g] & 3) > 0", "i - l != size"]
_UNIFORM_COUNTS = ["m", "m", "2", "g + 1", "a[g] & 3", "((i - l) >> 4) & 3"]
_TESTS = ["(x & 1) == 0", "l > 0", "l < 3", "(r & 3) != 1", "x > 2", "(l & 4) == 0"]
_COUNTS = ["l & 3", "l", "x & 3", "m", "(l >> 2) + 1"]
_STEPS = ["(r * 3 + x) ^ (r >> 3)", "r * 17 + l", "r + (x ^ m)", "(r ^ 5) * (x & 7) + 1"]


def _passed_on(s, value, source, to):
    s[source] = value
    yield
    value = s[to]
    yield
    return value


class _Writer:
    def __init__(self, random, has_array):
        self.c, self.python = [], []
        self._random, self._pick, self._has_array = random, random.choice, has_array
        self._depth, self._loops = 1, 0

    def line(self, c, python=None):
        """The two languages spell most statements alike."""
        self.c.append("    " * self._depth + c)
        self.python.append("    " * self._depth + (c if python is None else python))

    @contextmanager
    def block(self, c, python, end="}"):
        self.line(c + " {", python + ":")
        self._depth += 1
        yield
        self._depth -= 1
        self.line(end, "")

    def branch(self, test):
        return self.block(f"if ({test})", f"if {test}")

    def loop(self, count):
        self._loops += 1
        t, form = f"t{self._loops}", self._pick(["for", "for", "for", "while", "do"])
        python = f"for {t} in range({count})"
        if form == "for":
            return self.block(f"for (int {t} = 0; {t} < ({count}); {t}++)", python)
        self.line(f"int {t} = 0;", "")
        if form == "while":
            return self.block(f"while ({t}++ < ({count}))", python)
        return self.block(
            "do", f"for {t} in range(max({count}, 1))", f"}} while (++{t} < ({count}));"
        )

    def jump(self, test, word):
        self.line(f"if ({test}) {word};", f"if {test}: {word}")

    def barrier(self):
        self.line("barrier(CLK_LOCAL_MEM_FENCE);", "yield")

    def together(self, depth, in_loop=False):
        """Code with a barrier, which a whole group reaches or skips."""
        if self._random.random() < 0.4:
            self.apart(1)
        form = self._pick(["loop", "loop", "if", "if else"]) if depth else "wait"
        if self._random.random() < 0.15:
            word = self._pick(["return", *["break", "continue"] * in_loop])
            self.jump(self._pick(["g == 1", "m == 1", "i - l == size"]), word)
        if form == "wait":
            self._wait()
        elif form == "loop":
            with self.loop(self._pick(_UNIFORM_COUNTS)):
                self.together(depth - 1, in_loop=True)
        else:
            with self.branch(self._pick(_UNIFORM_TESTS)):
                self.together(depth - 1, in_loop)
            if form == "if else":
                with self.block("else", "else"):
                    self.together(0, in_loop) if self._random.random() < 0.5 else self.apart(0)
        if self._random.random() < 0.3:
            self.apart(1)

    def _wait(self):
        form, other = self._random.randrange(5), self._pick(["0", "size - 1 - l", "l ^ 1"])
        if form == 0:
            self.barrier()
        elif form == 1:
            call = f"passed_on(s, r, l, {other})"
            self.line(f"r ^= {call} >> 1;", f"r ^= (yield from {call}) >> 1")
        else:
            self.line("s[l] = r;")
            self.barrier()
            self.line(f"r = (r + s[{other}]) & 65535;")
            self.barrier()

    def apart(self, depth):
        """Code with no barrier, in which each work-item goes its own way."""
        form = self._pick(["step", "if", "if", "loop", "loop"]) if depth >= 0 else "step"
        if form == "if":
            with self.branch(self._pick(_TESTS)):
                self.apart(depth - 1) if self._random.random() < 0.5 else self.line(
                    "o[i] ^= r + 1;"
                )
        elif form == "loop":
            with self.loop(self._pick(_COUNTS)):
                self.apart(depth - 1 - self._random.randrange(2))
                if self._random.random() < 0.15:
                    self.jump(self._pick(_TESTS), "break")
        elif self._has_array and self._random.random() < 0.5:
            self.line("own[r & 3] = (own[x & 3] + r) & 65535;")
        else:
            self.line(f"r = ({self._pick(_STEPS)}) & 65535;")

    def body(self):
        if self._has_array:
            self.line("int own[4] = {x, l, m, 7};", "own = [x, l, m, 7]")
        self.together(self._pick([1, 1, 2]))
        if self._random.random() < 0.3:
            self.jump(self._pick(_TESTS), "return")
        self.line("o[i] ^= r + own[l & 3];" if self._has_array else "o[i] ^= r;")


def _answer(work_item, kernel, launch):
    """The buffers as the launch must leave them."""
    *buffers, m = arguments(kernel, launch)
    (a, o), size = (each.tolist() for each in buffers), prod(launch.local)
    for g in range(prod(launch.grid) // size):
        s = [None] * size
        items = [work_item(a, o, int(m), s, n, size, g, g * size + n) for n in range(size)]
        while items:
            items = [each for each in items if next(each, "ended") is None]
    return [a, o]


def _kernel(random, name, width, has_array):
    writer = _Writer(random, has_array)
    writer.body()
    first = random.choice([each for each in _GROUPS if each[0] % width == 0])
    groups = [first, random.choice([each for each in _GROUPS if len(each) == len(first)])]
    launches = [
        Launch([3 * x, *y], [x, *y], None, [m], random.randrange(9999))
        for m, (x, *y) in zip((3, random.randint(1, 2)), groups, strict=True)
    ]
    text = "\n".join([_HEAD.format(name=name, **(_SQUARE if first[1:] else _FLAT)), *writer.c, "}"])
    head = "def work_item(a, o, m, s, l, size, g, i):\n    r = x = a[i] & 255"
    exec("\n".join([head, *writer.python]), names := {"passed_on": _passed_on})
    kernel = Kernel(name, _ARGUMENTS, launches)
    answers = [_answer(names["work_item"], kernel, each) for each in launches]
    return text, replace(kernel, answers=answers)


def numbered(seed, number, kernels, **_):
    """Of eight cases, three have the standard passes, four a given width and one a GPU's pool."""
    random, width = Random(f"barriers {seed} {number}"), (1, 2, 1, 4, 8, 1, 16, 1)[number % 8]
    passes, target = [f"widen:width={width}"] if width > 1 else None, None
    if is_pooled := number % 8 == 7:
        passes, target = [f"pool:min_bytes=0,placement={random.choice(['local', 'global'])}"], "gpu"
    made = [
        _kernel(random, f"kernel{n}", width if passes else 8, is_pooled) for n in range(kernels)
    ]
    source = "\n\n".join([_HELPER, *(text for text, _ in made)])
    return Case(source, [kernel for _, kernel in made], passes, target, 1, [])
