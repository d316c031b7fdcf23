"""A load, a store or an atomic: its object, its offset, its size, and where it happens."""

from dataclasses import dataclass
from functools import cached_property

from cltrans.analysis.symbolic.algebra import unwrapped
from cltrans.analysis.symbolic.places import Loop, Place
from cltrans.analysis.symbolic.polynomials import Atom, Polynomial, start_of
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.symbols import Symbol


@dataclass(frozen=True, eq=False)
class Access:
    """`a[i] += x` is one access, which both reads and writes.

    A barrier, a fence and a call that was not followed are accesses too, to no object in
    particular, since nothing may be moved past them. The first two neither read nor write.
    """

    node: tree.Expr  # the object as written, or the call of a built-in
    address: Polynomial  # in bytes
    size: int | None  # None where it may reach all of its object
    declared_space: str | None  # as its type says
    place: Place
    reads: bool = False
    writes: bool = False
    synchronizes: bool = False  # atomic, volatile, a barrier or a fence

    @cached_property
    def object(self) -> Symbol | None:
        """The variable, or the pointer parameter, whose memory it lies in. None if not known."""
        start = start_of(self.address)
        return start.symbol if start else None

    @cached_property
    def space(self) -> str | None:
        """None where it may be any, as behind a pointer that names none."""
        if self.declared_space not in ("private", "generic"):
            return self.declared_space
        if self.object is None:
            return None
        type_ = self.object.type
        if isinstance(type_, t.Pointer) and self.is_of_an_argument:
            return None if type_.space in ("private", "generic") else type_.space
        return type_.qualifiers.space or "private"

    @property
    def is_of_an_argument(self) -> bool:
        """Whether its object is memory that the caller passed, and no variable."""
        start = start_of(self.address)
        return start is not None and start.is_argument

    @cached_property
    def offset(self) -> Polynomial:
        """In bytes from the start of its object, as if no subscript wrapped. See `exact_within`."""
        start = start_of(self.address)
        return unwrapped(self.address - start.value if start else self.address)[0]

    @cached_property
    def exact_within(self) -> int:
        """In an object of at most so many bytes, a small step of `offset` is that of the address.

        With `uint i`, `a[i + 1]` follows `a[i]` unless `i + 1` wraps, which takes a huge buffer.
        """
        return 1 << unwrapped(self.address)[1] - 1

    def stride(self, *atoms: Atom) -> Polynomial | None:
        """In bytes, along a loop's `trip` or a dimension's `neighbours`. None if it varies."""
        return self.offset.stride(*atoms)

    def runs_on_every_trip(self, loop: Loop) -> bool:
        return self.place.guard is loop.inside
