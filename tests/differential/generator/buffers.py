"""A kernel's arguments. Inputs are never written, and each output element has one owner."""

from dataclasses import replace

from ..case import Argument
from . import declarations, places, scalars
from . import types as t
from .scope import Object, fixed

_MARGIN = 24  # elements after an output, which must come back untouched


class Signature:
    def __init__(self, scope, grid):
        self._scope, self._items = scope, grid.items
        self.parameters, self.arguments = [], []

    def add(self, parameter, argument):
        self.parameters.append(parameter)
        self.arguments.append(argument)

    def _buffer(self, parameter, type_, length):
        element = t.element_of(type_)
        count = length * type_.size // element.size
        self.add(parameter, Argument("data", f"{element.kind}{element.size}", count))

    def scalars(self):
        """In the order of a launch's `scalars`."""
        scope, type_ = self._scope, self._scope.scalar_type()
        for name in "nmw":
            self.add(f"int {name}", Argument("scalar", "i4"))
        self.add(f"{type_.name} u", Argument("scalar", f"{type_.kind}{type_.size}"))
        scope.objects.append(Object("u", type_, is_writable=scope.chance(0.3)))

    def checksums(self):
        self._buffer("__global uint *sums", t.UINT, self._items + _MARGIN)

    def input(self, name):
        scope, type_ = self._scope, element_type(self._scope)
        length = self._items * scope.pick((1, 2, 5, 5)) + 320
        is_constant = length * type_.size < 16 << 10 and scope.chance(0.15)
        space = "constant" if is_constant else "global"
        made = Object(name + "[{}]", type_, (fixed(length),), space, is_writable=False)
        self._buffer(
            places.pointer_type(made) + "restrict " * scope.chance(0.2) + name, type_, length
        )
        if scope.has("idioms") and scope.chance(0.2):
            scope.emit(f"{name} += {scope.pick('i m x')};")
            made = replace(made, lengths=(fixed(length - self._items - 4),))
            if made.lengths[0].least < self._items:
                scope.objects.append(made)
                return
        scope.objects.append(made)
        # Most accesses in real kernels are the plainest one.
        scope.objects.append(replace(made, template=f"{name}[i]", lengths=()))

    def output(self, name):
        scope, type_, items = self._scope, element_type(self._scope), self._items
        each = scope.between(2, 4)
        forms = {"i": 4, f"i + {each}": 2, f"{items - 1} - i": 1, f"i * {each} + {{}}": 2}
        forms |= {f"{{}} * {items} + i": 2, f"order_{name}[i]": 2 * scope.has("gathers")}
        index = scope.pick(forms)
        if index.startswith("order"):
            self.add(f"__global const int *order_{name}", Argument("permutation", "i4", items))
        lengths = (fixed(each),) * ("{}" in index)
        made = Object(
            f"{name}[{index}]", type_, lengths, "global", is_contiguous=index.endswith("{}")
        )
        self._buffer(places.pointer_type(made) + name, type_, items * each + _MARGIN)
        scope.objects.append(made)
        if scope.chance(0.15) and not scope.has("rows"):  # which some launches must keep apart
            self.add(
                f"{places.pointer_type(made)}same_{name}",
                Argument("alias", "", len(self.arguments) - 1),
            )
            scope.objects.append(replace(made, template="same_" + made.template))

    def counters(self):
        """Atomics of one kind commute, so the order of the work-items does not show."""
        scope = self._scope
        self._buffer("__global uint *counters", t.UINT, 8)
        counters = Object("counters[{}]", t.UINT, (fixed(8),), "global")
        scope.atomics = ((atomic(scope), counters),)

    def flag(self):
        """A store to one address, by the one work-item that passes a test."""
        scope = self._scope
        self._buffer("__global uint *flag", t.UINT, 8)
        scope.emit(f"if (i == {scope.pick('n m 0 7')}) flag[m] += {scalars.integer(scope, 1)};")

    def halves(self):
        """`half` as a storage format, which needs no extension."""
        self.add("__global half *halves", Argument("data", "f2", self._items + _MARGIN))
        self._scope.objects.append(Object("vload_half(i, halves)", t.FLOAT, is_writable=False))


def store_half(scope):
    value = scalars.without_nan(scalars.exactly(scope, t.FLOAT, 1))
    scope.emit(f"vstore_half{scope.pick(['', '_rtz'])}({value}, i, halves);")


def atomic(scope):
    return scope.pick("atomic_add atomic_add atomic_xor atomic_max atomic_min")


def element_type(scope):
    """A type with no padding, so that every byte of a buffer is defined."""
    forms = {
        scope.scalar_type: 6,
        lambda: scope.vector_type(lengths=(2, 2, 4, 4, 8)): 3 * scope.has("vectors"),
        lambda: declarations.record(scope, for_buffer=True): 2 * scope.has("structs"),
    }
    return scope.pick(forms)()
