"""Deciding whether two runs gave the same results."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cltrans.reports.comparison import Mismatch

_TOLERANCES = {2: 4e-3, 4: 1e-5, 8: 1e-13}  # by the float's size in bytes
_HUGE = 1e15
_SAMPLE = 1 << 20  # elements enough for a median


def mismatch(
    argument: str, expected: NDArray[Any], actual: NDArray[Any], tolerance: float | None = None
) -> Mismatch | None:
    wrong = _differences(expected, actual, tolerance)
    if not wrong.any():
        return None
    index = tuple(map(int, np.unravel_index(np.argmax(wrong), wrong.shape)))
    return Mismatch(argument, index, expected[index], actual[index], int(wrong.sum()))


def _differences(
    expected: NDArray[Any], actual: NDArray[Any], tolerance: float | None
) -> NDArray[np.bool_]:
    if expected.dtype.names:
        wrong = np.zeros(expected.shape, bool)
        is_three_vector = expected.dtype.names == ("s0", "s1", "s2", "padding0")
        for name in expected.dtype.names[: 3 if is_three_vector else None]:  # a fourth is undefined
            inner = _differences(expected[name], actual[name], tolerance)
            wrong |= inner.reshape((*expected.shape, -1)).any(axis=-1)
        return wrong
    if expected.dtype.kind == "c":
        real = _differences(expected.real, actual.real, tolerance)
        return real | _differences(expected.imag, actual.imag, tolerance)
    unequal: NDArray[np.bool_] = np.asarray(expected != actual)
    if expected.dtype.kind != "f" or not unequal.any():
        return unequal
    tolerance = _TOLERANCES[expected.itemsize] if tolerance is None else tolerance
    # A difference of two ordinary values carries their error, however small it is itself.
    sample = expected.ravel("A")[:: expected.size // _SAMPLE | 1]
    # A sentinel such as 1e30 must not excuse errors: each value counts once, and huge ones never.
    magnitudes = np.unique(np.abs(sample[np.isfinite(sample)]).astype(np.float64))
    magnitudes = magnitudes[magnitudes < _HUGE]
    typical = float(magnitudes[(magnitudes.size - 1) // 2]) if magnitudes.size else 0.0
    # In double precision, where the difference of two halves or floats cannot overflow.
    got, wanted = (each[unequal].astype(np.float64) for each in (actual, expected))
    unequal[unequal] = ~np.isclose(got, wanted, tolerance, tolerance * typical, equal_nan=True)
    return unequal
