"""The workarounds, in the order in which they are applied."""

from cltrans.target.faults import Fault
from cltrans.workarounds import (
    barriers,
    dimensions,
    loops,
    merges,
    narrowing,
    rounding,
    shapes,
    spreads,
)
from cltrans.workarounds.workaround import Workaround

WORKAROUNDS = (
    Workaround(Fault.BARRIERS, "get its barriers wrong", barriers.has_barriers, barriers.phased),
    Workaround(
        Fault.UNIFORM_LOOPS,
        "get a loop wrong that a whole group runs alike",
        loops.has_uniform_loop,
        loops.behind_a_test,
    ),
    Workaround(
        Fault.VARIABLE_DIMENSION,
        "abort on a dimension that is chosen at run time",
        dimensions.chooses_a_dimension,
        dimensions.looked_up,
    ),
    Workaround(
        Fault.SPREAD_TESTS,
        "spread the outcome of a test over a vector wrongly",
        spreads.spreads_a_test,
        spreads.with_hidden_zero,
    ),
    Workaround(
        Fault.MERGED_BITS,
        "merge the bits of two values wrongly",
        merges.merges_bits,
        merges.with_hidden_zero,
    ),
    Workaround(
        Fault.MERGED_BITS,
        "round a pair of floats wrongly",
        rounding.rounds_a_pair,
        rounding.as_four,
    ),
    Workaround(
        Fault.CONSTANT_ADDRESSES,
        "lose the address of a __constant array in a program with __constant arguments "
        "(make those __global const)",
        shapes.subscripts_a_constant_array,
    ),
    Workaround(Fault.NEGATED_SHORT, "negate the least short wrongly", narrowing.negates_a_short),
    Workaround(
        Fault.HALF_OF_A_DOUBLE,
        "get the low bits of fmin or fmax wrong",
        narrowing.keeps_half_of_a_double,
    ),
    Workaround(
        Fault.BITS_OF_A_CONVERSION,
        "get the bits of an integer wrong that was turned into a float",
        narrowing.reads_bits_of_a_conversion,
    ),
    Workaround(
        Fault.EXTENDED_CHARS,
        "get a negative char wrong that is used as an unsigned number",
        narrowing.converts_extended_chars,
    ),
    Workaround(
        Fault.EIGHT_DOUBLES,
        "get powers and remainders of eight doubles wrong",
        shapes.has_eight_doubles,
        is_up_to_passes=True,
    ),
    Workaround(
        Fault.VECTOR_REMAINDER,
        "give another remainder on vectors",
        shapes.has_vector_remainder,
        is_up_to_passes=True,
    ),
    Workaround(
        Fault.VECTOR_SATURATION,
        "saturate a NaN otherwise on vectors",
        shapes.has_vector_saturation,
        is_up_to_passes=True,
    ),
    Workaround(
        Fault.VECTOR_CONVERSIONS,
        "convert vectors otherwise than scalars",
        shapes.has_vector_conversion,
        is_up_to_passes=True,
    ),
)
