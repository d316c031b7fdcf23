"""An integer or an address, as every work-item of a group holds it."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from cltrans import toolkit as tk
from cltrans.toolkit import symbols

Numbers = NDArray[np.int64]
Mask = NDArray[np.bool_]
Arguments = frozenset[symbols.Symbol]

_FOR_WHOLE_ARRAYS = frozenset({"+", "*", "&", "|", "^", "<", "<=", "==", "!="})
# These agree with C where nothing is negative, and are far faster than a call for each lane.
_UNSIGNED_FORMS = {"quotient": np.floor_divide, "remainder": np.remainder, ">>": np.right_shift}
_SCALING = frozenset({"*", "<<", "quotient", "remainder", ">>", "&"})
_YES = np.ones(1, bool)


@dataclass(frozen=True, slots=True)
class Lanes:
    """The arrays have an entry for each work-item, or one for all."""

    data: Numbers
    known: Mask = field(default_factory=lambda: _YES)
    guessed: Arguments = frozenset()  # the kernel's arguments whose assumed values are in it
    strides: Arguments = frozenset()  # those of them that scale a difference between lanes

    @classmethod
    def of(cls, number: int, guessed: Arguments = frozenset()) -> "Lanes":
        return cls(np.array([tk.arithmetic.INTEGERS.apply("signed", number, 64)]), guessed=guessed)

    @property
    def varies(self) -> bool:
        return len(self.data) > 1 and bool((self.data != self.data[0]).any())

    @property
    def may_hold(self) -> Mask:
        holds: Mask = (self.data != 0) | ~self.known
        return holds


UNKNOWN = Lanes(np.zeros(1, np.int64), ~_YES)


def applied(op: str, *operands: Lanes) -> Lanes:
    """One of `arithmetic.OPERATIONS` in each lane, on 64 bits."""
    a, b = operands[-2:]
    guessed = frozenset[symbols.Symbol]().union(*(each.guessed for each in operands))
    strides = a.strides | b.strides
    for factor, other in ((a, b), (b, a)) if guessed and op in _SCALING else ():
        strides |= factor.guessed if not factor.varies and other.varies else set()
    known = a.known & b.known
    if op == "select":
        known = operands[0].known & np.where(operands[0].data, a.known, b.known)
    elif op in "&|":  # one side may settle a test
        settling = int(op == "|")
        known = known | (a.known & (a.data == settling)) | (b.known & (b.data == settling))
    return Lanes(_computed(op, *(each.data for each in operands)), known, guessed, strides)


def _computed(op: str, *operands: Numbers) -> Numbers:
    def one(*numbers: int) -> int:
        return tk.arithmetic.INTEGERS.apply(
            "signed", tk.arithmetic.INTEGERS.apply(op, *numbers), 64
        )

    if op in ("signed", "unsigned") and operands[1][0] >= 64:
        return operands[0]
    is_whole = op in _FOR_WHOLE_ARRAYS or op in ("signed", "unsigned")
    if op in _UNSIGNED_FORMS and operands[0].min() >= 0 and operands[1].min() > 0:
        return np.asarray(_UNSIGNED_FORMS[op](*operands), np.int64)
    function = tk.arithmetic.OPERATIONS[op] if is_whole else np.frompyfunc(one, len(operands), 1)
    return np.asarray(function(*operands), np.int64)
