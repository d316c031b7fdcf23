"""Known faults of OpenCL drivers: valid code that they compile wrongly.

A pass never names a driver. It asks `Fault.VECTOR_TRIGONOMETRY in target.faults`, and then
writes its code another way. To add a fault, give it a name in `Fault` and a row in `KNOWN_FAULTS`.
"""

from dataclasses import dataclass
from enum import Enum, Flag, auto
from functools import reduce
from operator import or_

Version = tuple[int, int]


class Fault(Flag):
    """A shape of code that some driver gets wrong. Several combine with `|`."""

    # A kernel with a barrier. Its work-items may all take a branch or a loop the same way though
    # their tests differ, or the compiler aborts.
    BARRIERS = auto()
    # A loop that all the work-items of a group run alike. The driver puts barriers of its own in
    # it, and then a work-item may skip or repeat what follows, or the compiler never ends.
    UNIFORM_LOOPS = auto()
    # `sin`, `cos` or `tan` of a vector. A huge value in one lane spoils the others.
    VECTOR_TRIGONOMETRY = auto()
    # A float out of the range of `uint` or a narrower type. It converts to one integer in scalar
    # code and to another on vectors, also where the driver made the vectors itself.
    VECTOR_CONVERSIONS = auto()
    # `convert_char_sat`, and the same to `short` and `uint`, do not turn a NaN lane into 0.
    VECTOR_SATURATION = auto()
    # `%` of vectors by zero, or of the least integer by -1, gives other values than on scalars.
    VECTOR_REMAINDER = auto()
    # `pow`, `fmod` and their kin on vectors of eight or more doubles are wrong, or never end.
    EIGHT_DOUBLES = auto()
    # A vector of `char` that becomes unsigned, and then floats. -60 is taken for 196.
    EXTENDED_CHARS = auto()
    # A load under a test, in a loop that is forced onto vectors, where the processor has no masked
    # load. The first lane loads even if its test fails.
    MASKED_LOADS = auto()
    # The outcome of a scalar test is spread over a vector, and only one bit of each lane is used,
    # as in `(v ^ (a < b)) & 1`. With AVX-512, LLVM 15 gives other bits, or crashes.
    SPREAD_TESTS = auto()
    # A constant picks some bits of one value and the rest of another, and then a test chooses
    # between the result and one of the two. With AVX-512, LLVM mixes up the operands.
    MERGED_BITS = auto()
    # A dimension that is chosen at run time, as in `get_group_id(d)`. The process aborts.
    VARIABLE_DIMENSION = auto()
    # A file-scope `__constant` array in a program whose kernels take `__constant` arguments.
    CONSTANT_ADDRESSES = auto()
    # A `short` variable that is given a negated value. Negating -32768 leaves 32768 in it.
    NEGATED_SHORT = auto()
    # Only the low 32 bits of a `double` from `fmin` or `fmax` are used. They are the wrong side's.
    HALF_OF_A_DOUBLE = auto()
    # The bits of an integer that was turned into a float. Widened, they are the integer's own.
    BITS_OF_A_CONVERSION = auto()
    # A float out of the range of a byte. In scalar code the byte keeps bits above its eight.
    WIDE_BYTES = auto()
    # An integer `/` or `%` by zero. Its result changes with the operations around it.
    ZERO_DIVISOR = auto()
    # A division by zero or with overflow, as in `a / b * b`. Only scalar code cancels it.
    CANCELLED_DIVISIONS = auto()
    # `a % b` beside `a / b`, by zero or with overflow. In scalar code one comes from the other.
    PAIRED_DIVISIONS = auto()
    # A quotient or a root of doubles that came from floats and ends as one. In scalar code it
    # becomes the approximate operation on floats.
    NARROWED_DIVISION = auto()
    # `a | b` and `a & b` of the same two tests, as in `any(mask)` beside `all(mask)`. The assembler
    # makes one instruction of both, and where it repeats that, each may get the other's result.
    ANY_BESIDE_ALL = auto()


NO_FAULTS = Fault(0)


class Driver(Enum):
    """A driver with known faults: words from its platform's name, and whether it runs GPUs."""

    POCL = "Portable Computing Language", False
    NVIDIA = "NVIDIA", True

    def __init__(self, platform: str, is_gpu: bool) -> None:
        self.platform, self.is_gpu = platform, is_gpu


@dataclass(frozen=True)
class KnownFault:
    """Which driver has a fault, and the test that fails on it without the cure."""

    fault: Fault
    driver: Driver
    test: str
    since: Version = (0, 0)
    fixed_in: Version | None = None  # None until a version is shown to be sound

    def is_in(self, version: Version) -> bool:
        return version >= self.since and not (self.fixed_in and version >= self.fixed_in)


_DIVISIONS = "tests/transforms/widen/test_divisions.py"
KNOWN_FAULTS = (
    KnownFault(Fault.BARRIERS, Driver.POCL, "tests/workarounds/test_barriers.py"),
    KnownFault(Fault.UNIFORM_LOOPS, Driver.POCL, "tests/workarounds/test_loops.py", since=(7, 0)),
    KnownFault(Fault.VECTOR_TRIGONOMETRY, Driver.POCL, "tests/transforms/widen/test_lanes.py"),
    KnownFault(Fault.VECTOR_CONVERSIONS, Driver.POCL, "tests/transforms/widen/test_lanes.py"),
    KnownFault(Fault.VECTOR_SATURATION, Driver.POCL, "tests/transforms/widen/test_lanes.py"),
    KnownFault(Fault.VECTOR_REMAINDER, Driver.POCL, "tests/transforms/widen/test_lanes.py"),
    KnownFault(Fault.CANCELLED_DIVISIONS, Driver.POCL, _DIVISIONS),
    KnownFault(Fault.PAIRED_DIVISIONS, Driver.POCL, _DIVISIONS, since=(4, 0)),  # 4 is untried
    KnownFault(Fault.EIGHT_DOUBLES, Driver.POCL, "tests/transforms/widen/test_lanes.py"),
    KnownFault(Fault.EXTENDED_CHARS, Driver.POCL, "tests/workarounds/test_chars.py", since=(7, 0)),
    KnownFault(Fault.MASKED_LOADS, Driver.POCL, "tests/transforms/widen/test_forms.py"),
    KnownFault(Fault.SPREAD_TESTS, Driver.POCL, "tests/workarounds/test_spreads.py"),
    KnownFault(Fault.MERGED_BITS, Driver.POCL, "tests/workarounds/test_merges.py"),
    KnownFault(Fault.VARIABLE_DIMENSION, Driver.POCL, "tests/workarounds/test_dimensions.py"),
    KnownFault(Fault.CONSTANT_ADDRESSES, Driver.NVIDIA, "tests/workarounds/test_constants.py"),
    KnownFault(Fault.NEGATED_SHORT, Driver.NVIDIA, "tests/workarounds/test_narrowing.py"),
    KnownFault(Fault.HALF_OF_A_DOUBLE, Driver.NVIDIA, "tests/workarounds/test_narrowing.py"),
    KnownFault(Fault.BITS_OF_A_CONVERSION, Driver.NVIDIA, "tests/workarounds/test_narrowing.py"),
    KnownFault(Fault.WIDE_BYTES, Driver.NVIDIA, "tests/workarounds/test_narrowing.py"),
    KnownFault(Fault.ZERO_DIVISOR, Driver.NVIDIA, _DIVISIONS),
    KnownFault(Fault.NARROWED_DIVISION, Driver.NVIDIA, _DIVISIONS),
    KnownFault(Fault.ANY_BESIDE_ALL, Driver.NVIDIA, "tests/transforms/widen/test_branches.py"),
)


def platforms_with(fault: Fault) -> set[str]:
    """Words from the name of each platform that may have it."""
    return {known.driver.platform for known in KNOWN_FAULTS if known.fault is fault}


def in_any_version(faults: Fault) -> Fault:
    """These, and the others that their drivers have in some version."""
    drivers = {known.driver for known in KNOWN_FAULTS if known.fault in faults}
    return reduce(or_, (each.fault for each in KNOWN_FAULTS if each.driver in drivers), faults)


def possible_faults(is_gpu: bool, platform: str = "", version: Version | None = None) -> Fault:
    """The faults that a GPU or a CPU may have. Whatever is left out could be anything.

    `possible_faults(False)` gives those of every version of every CPU driver.
    """
    found = NO_FAULTS
    for known in KNOWN_FAULTS:
        is_driver = known.driver.is_gpu == is_gpu and (
            not platform or known.driver.platform in platform
        )
        if is_driver and (not version or known.is_in(version)):
            found |= known.fault
    return found
