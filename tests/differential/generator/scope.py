"""What the code being written can see, and the lines written so far."""

from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from random import Random
from typing import NamedTuple

from ..case import NEEDED
from . import types as t

# The passes use these names in new code, so they must cope with a kernel that does too.
_CONTESTED_NAMES = """lane first begin end taken others live active value index each result p
    stack top free_stack pool slot skewed swizzled chosen holds before stored id row
    has_trips row_new row_last feed_block flat_id id_x size_x end_x given_m""".split()
_LIKELY_SCALARS = [*t.INTEGERS, t.INT, t.INT, t.UINT, t.UCHAR, t.FLOAT, t.FLOAT, t.FLOAT, t.DOUBLE]


class Length(NamedTuple):
    text: str
    least: int


def fixed(length):
    return Length(str(length), length)


@dataclass(frozen=True)
class Object:
    """A variable, or as much of an array as this work-item may touch without a race."""

    template: str  # with {} for each subscript
    type: t.Scalar | t.Vector | t.Record
    lengths: tuple[Length, ...] = ()
    space: str = "private"
    is_writable: bool = True
    bounds: tuple[int, int] | None = None  # that every assignment keeps it within
    is_contiguous: bool = True  # along the last subscript
    is_aliased: bool = False  # a pointer may lead to it
    below: str | None = None  # the run-time length that it is less than


@dataclass
class File:
    """What a program's kernels share."""

    widest_bits: int
    has_double: bool
    parts: list[str] = field(default_factory=list)
    last_parts: list[str] = field(default_factory=list)  # helpers defined after their callers
    records: list[t.Record] = field(default_factory=list)
    helpers: list = field(default_factory=list)
    constants: list[Object] = field(default_factory=list)


@dataclass
class Body:
    """What all the scopes of one function share."""

    budget: int  # of statements
    lines: list[str] = field(default_factory=list)
    names: set[str] = field(default_factory=set)
    call_depth: int = 0


@dataclass
class Scope:
    random: Random
    features: frozenset[str]
    file: File
    body: Body
    objects: list[Object]
    depth: int = 1
    jumps: tuple[str, ...] = ()  # which of break, continue and return may stand here
    returns: t.Scalar | t.Vector | t.Record | None = None
    atomics: tuple[tuple[str, Object], ...] = ()  # the one operation allowed on each array
    spare: Object | None = None  # hidden from this statement, which may change it once

    def chance(self, share):
        return self.random.randrange(100) >= 100 - 100 * share

    def pick(self, options):
        """From a sequence, the words of a string, or a mapping to weights."""
        if isinstance(options, dict):
            options = [option for option, weight in options.items() for _ in range(weight)]
        options = options.split() if isinstance(options, str) else options
        return options[self.random.randrange(len(options))]

    def between(self, low, high):
        return self.random.randint(low, high)

    def has(self, feature):
        return feature in self.features

    def name(self, stem):
        name = self.pick(_CONTESTED_NAMES) if self.has("names") else None
        if name is None or name in self.body.names:
            name = f"{stem}{len(self.body.names)}"
        self.body.names.add(name)
        return name

    def scalar_type(self):
        type_ = self.pick(_LIKELY_SCALARS)
        if type_.bits == 64 and not self.has("64 bits"):
            return t.FLOAT if type_ == t.DOUBLE else t.INT
        if type_.kind == "f" and not self.has("floats"):
            return t.UINT
        return t.FLOAT if type_ == t.DOUBLE and not self.file.has_double else type_

    def vector_type(self, element=None, lengths=(2, 2, 2, 3, 3, 4, 4, 4, 8, 16)):
        element = element or self.scalar_type()
        vectors = [t.Vector(element, length) for length in lengths]
        return self.pick([each for each in vectors if self.allows(each)])

    def allows(self, vector):
        return vector.size * 8 <= self.file.widest_bits

    def emit(self, line, needed=False):
        self.body.lines.append("    " * self.depth + line + NEEDED * needed)

    def inner(self, *objects, **changes):
        return replace(self, objects=[*self.objects, *objects], **changes)

    @contextmanager
    def block(self, head, *objects, tail="", needed=False, **changes):
        self.emit(f"{head} {{".lstrip(), needed)
        yield self.inner(*objects, depth=self.depth + 1, **changes)
        self.emit(f"}} {tail}".rstrip())
