"""Judging each element of a buffer: is it what the original left there?

Integers must be equal. A float may be off by the sum of two allowances:

- `tolerance` times its own size, or times the change that the kernel made to it if that is less.
- What rounding can do to it, which is far more where a sum cancels. See `rounding.py`.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cltrans.reports.comparison import Mismatch

Array = NDArray[Any]

TOLERANCES = {2: 4e-3, 4: 1e-5, 8: 1e-13}  # the defaults, by the float's size in bytes


def fields(array: Array) -> Iterator[Array]:
    """Views of plain numbers: an array itself, or each member of its structs and vectors."""
    if names := array.dtype.names:
        is_three_vector = names == ("s0", "s1", "s2", "padding0")  # its fourth part is undefined
        for name in names[:3] if is_three_vector else names:
            yield from fields(array[name])
    elif array.dtype.kind == "c":
        yield from (array.real, array.imag)
    else:
        yield array


def mismatch(
    argument: str,
    expected: Array,
    actual: Array,
    tolerance: float | None = None,
    before: Array | None = None,
    rounding: Array | None = None,
) -> Mismatch | None:
    """The first wrong element, if there is one.

    `before` is what a buffer that the kernel updates held at first. `rounding` is how far rounding
    can move each element. Both default to zeros.
    """
    zeros = np.zeros(expected.shape, expected.dtype)
    arrays = (zeros if each is None else each for each in (expected, actual, before, rounding))
    wrong, may_be_rounding = np.zeros(expected.shape, bool), True
    for wanted, got, old, noise in zip(*map(fields, arrays), strict=True):
        differs = np.asarray(wanted != got)
        if wanted.dtype.kind == "f" and tolerance != 0 and not _is_untouched(got, old, before):
            parts = (each[differs] for each in (wanted, got, old, noise))
            differs[differs] = ~_is_close(tolerance, *parts)
            may_be_rounding &= bool(np.isfinite([wanted[differs], got[differs]]).all())
        else:
            if wanted.dtype.kind == "f":
                differs &= ~(np.isnan(wanted) & np.isnan(got))
            may_be_rounding &= not differs.any()
        wrong |= differs.reshape((*expected.shape, -1)).any(axis=-1)
    if not wrong.any():
        return None
    index = tuple(map(int, np.unravel_index(np.argmax(wrong), wrong.shape)))
    count = int(wrong.sum())
    return Mismatch(argument, index, expected[index], actual[index], count, "", may_be_rounding)


def _is_untouched(got: Array, old: Array, before: Array | None) -> bool:
    """Leaving out every update is no rounding error, however small the updates are."""
    return before is not None and bool(old.any()) and np.array_equal(got, old, equal_nan=True)


def _is_close(tolerance: float | None, *arrays: Array) -> NDArray[np.bool_]:
    usual = TOLERANCES[arrays[0].itemsize]
    tolerance = usual if tolerance is None else tolerance
    with np.errstate(all="ignore"):
        last_bits = 2 * np.spacing(np.abs(arrays[0])).astype(np.float64)
        # In double precision, where the difference of two halves or floats cannot overflow.
        wanted, got, old, noise = (each.astype(np.float64) for each in arrays)
        own = np.fmin(tolerance * np.abs(wanted), tolerance * np.abs(wanted - old) + last_bits)
        is_near = np.abs(got - wanted) <= own + noise * (tolerance / usual)
    both_nan = np.isnan(wanted) & np.isnan(got)
    close: NDArray[np.bool_] = (is_near & np.isfinite(wanted) & np.isfinite(got)) | both_nan
    return close


def shows_anything(after: Array, before: Array) -> bool:
    """Whether a launch left a new value that is finite. NaN and infinity absorb any error."""
    return any(
        ((new != old) & (np.isfinite(new) if new.dtype.kind == "f" else True)).any()
        for new, old in zip(fields(after), fields(before), strict=True)
    )
