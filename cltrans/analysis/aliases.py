"""Whether two accesses of one work-item touch the same memory."""

from enum import Enum, auto
from math import gcd

from cltrans.analysis.symbolic.accesses import Access
from cltrans.analysis.symbolic.algebra import unwrapped

_HUGE = -(1 << 62), 1 << 62


class Alias(Enum):
    """Whether two accesses can touch the same bytes."""

    NEVER = auto()
    ALWAYS = auto()  # the very same bytes
    UNLESS_APART = auto()  # never, if the launch keeps their two arguments apart
    MAYBE = auto()


def alias(a: Access, b: Access) -> Alias:
    """In the same trip of every loop that holds both, and in any trips of the other loops."""
    if a.space and b.space and a.space != b.space and {a.space, b.space} != {"global", "constant"}:
        return Alias.NEVER
    if a.object is None or b.object is None:
        return Alias.MAYBE
    if a.object is not b.object:
        are_arguments = a.is_of_an_argument and b.is_of_an_argument
        return Alias.UNLESS_APART if are_arguments else Alias.NEVER
    if a.size is None or b.size is None:
        return Alias.MAYBE
    if a.address == b.address and a.size == b.size:
        return Alias.ALWAYS
    # The offsets are right but for multiples of the modulus. `p[i].x` and `p[j].y` are clear of
    # each other because they lie in different parts of a period.
    gap = b.offset - a.offset
    period = gcd(gap.period, 2 * min(a.exact_within, b.exact_within))
    if a.size <= gap.terms.get((), 0) % period <= period - b.size:
        return Alias.NEVER
    # Addresses wrap too, so `p[(size_t)-1]` is the element before `p[0]`.
    written, facts = b.address - a.address, a.place.facts.joined(b.place.facts)
    gap = unwrapped(written, 64)[0]
    is_clear = facts.proves(gap - a.size) or facts.proves(-gap - b.size)
    is_wide = any(abs(number) > _HUGE[1] for number in written.terms.values())
    if is_wide or not all(facts.fits(atom.value, _HUGE) for atom in written.atoms):
        is_clear = is_clear and facts.fits(gap, _HUGE)
    return Alias.NEVER if is_clear else Alias.MAYBE
