"""The signatures of the built-in functions.

A row is `(kind, element types, lengths, "result(parameters)", names)` and stands for one overload
per element type and length. In a signature:

    T   the element type at that length        S   the element type alone
    I   signed integers of T's shape           U   unsigned integers of T's shape
    R   what comparing two T gives             D   integers twice as wide as T's
    intN, floatN, ...   that type at the same length
    X*  a pointer to X, in any address space   ?   anything, unconverted
    ... any further arguments
"""

from enum import Enum, auto

from cltrans.syntax import types as t
from cltrans.syntax.builtins.constants import ATOMICS


class Kind(Enum):
    """What a pass may assume of a call."""

    ELEMENTWISE = auto()  # pure, and on vectors it is the scalar function on each component
    PURE = auto()  # depends on its arguments alone
    WORK_ITEM = auto()  # asks where in the grid it runs
    READS = auto()  # reads memory or an image
    WRITES = auto()  # writes memory, an image or the output stream
    ATOMIC = auto()
    FENCE = auto()
    COLLECTIVE = auto()  # a whole work-group or sub-group must reach it together


Row = tuple[Kind, tuple[t.Scalar, ...], tuple[int, ...], str, str]

_ANY = (1, *t.VECTOR_LENGTHS)
_ONE = (1,)
_GEOMETRIC = (1, 2, 3, 4)
_NUMBERS = (*t.INTEGERS, *t.FLOATS)
_WORDS = (t.INT, t.UINT, t.LONG, t.ULONG)
_FLOAT, _NONE = (t.FLOAT,), (t.INT,)
_EACH = Kind.ELEMENTWISE


def _prefixed(prefixes: str, names: str) -> str:
    return " ".join(prefix + name for prefix in prefixes.split() for name in names.split())


_MATHS: list[Row] = [
    (_EACH, t.FLOATS, _ANY, "T(T)", """
        acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi erf erfc exp
        exp2 exp10 expm1 fabs floor lgamma log log2 log10 log1p logb rint round rsqrt sin sinh sinpi
        sqrt tan tanh tanpi tgamma trunc degrees radians sign"""),
    (_EACH, t.FLOATS, _ANY, "T(T,T)", """
        atan2 atan2pi copysign fdim fmax fmin fmod hypot maxmag minmag nextafter pow powr remainder
        step"""),
    (_EACH, t.FLOATS, _ANY, "T(T,T,T)", "fma mad mix smoothstep"),
    (_EACH, t.FLOATS, _ANY, "T(T,S)", "fmax fmin"),
    (_EACH, t.FLOATS, _ANY, "T(T,T,S)", "mix"),
    (_EACH, t.FLOATS, _ANY, "T(S,T)", "step"),
    (_EACH, t.FLOATS, _ANY, "T(S,S,T)", "smoothstep"),
    (_EACH, t.FLOATS, _ANY, "T(T,intN)", "ldexp pown rootn"),
    (_EACH, t.FLOATS, _ANY, "T(T,int)", "ldexp"),
    (_EACH, t.FLOATS, _ANY, "intN(T)", "ilogb"),
    (_EACH, t.FLOATS, _ANY, "T(U)", "nan"),
    (_EACH, _FLOAT, _ANY, "T(T)",
        _prefixed("half_ native_", "cos exp exp2 exp10 log log2 log10 recip rsqrt sin sqrt tan")),
    (_EACH, _FLOAT, _ANY, "T(T,T)", _prefixed("half_ native_", "divide powr")),
    (Kind.WRITES, t.FLOATS, _ANY, "T(T,T*)", "fract modf sincos"),
    (Kind.WRITES, t.FLOATS, _ANY, "T(T,intN*)", "frexp lgamma_r"),
    (Kind.WRITES, t.FLOATS, _ANY, "T(T,T,intN*)", "remquo"),
    (_EACH, _NUMBERS, _ANY, "T(T,T)", "min max"),
    (_EACH, _NUMBERS, _ANY, "T(T,S)", "min max"),
    (_EACH, _NUMBERS, _ANY, "T(T,T,T)", "clamp bitselect"),
    (_EACH, _NUMBERS, _ANY, "T(T,S,S)", "clamp"),
    (_EACH, t.INTEGERS, _ANY, "U(T)", "abs"),
    (_EACH, t.INTEGERS, _ANY, "U(T,T)", "abs_diff"),
    (_EACH, t.INTEGERS, _ANY, "T(T)", "clz ctz popcount"),
    (_EACH, t.INTEGERS, _ANY, "T(T,T)", "add_sat sub_sat hadd rhadd mul_hi rotate"),
    (_EACH, t.INTEGERS, _ANY, "T(T,T,T)", "mad_hi mad_sat"),
    (_EACH, t.INTEGERS[:6], _ANY, "D(T,U)", "upsample"),
    (_EACH, _WORDS[:2], _ANY, "T(T,T)", "mul24"),
    (_EACH, _WORDS[:2], _ANY, "T(T,T,T)", "mad24"),
    (Kind.PURE, t.FLOATS, (3, 4), "T(T,T)", "cross"),
    (Kind.PURE, t.FLOATS, _GEOMETRIC, "S(T,T)", "dot distance"),
    (Kind.PURE, t.FLOATS, _GEOMETRIC, "S(T)", "length"),
    (Kind.PURE, t.FLOATS, _GEOMETRIC, "T(T)", "normalize"),
    (Kind.PURE, _FLOAT, _GEOMETRIC, "S(T,T)", "fast_distance"),
    (Kind.PURE, _FLOAT, _GEOMETRIC, "S(T)", "fast_length"),
    (Kind.PURE, _FLOAT, _GEOMETRIC, "T(T)", "fast_normalize"),
]  # fmt: skip

FLOAT_TESTS = "isfinite isinf isnan isnormal signbit"
FLOAT_COMPARISONS = """
    isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isordered
    isunordered"""
_RELATIONAL: list[Row] = [
    (Kind.PURE, t.FLOATS, _ANY, "R(T)", FLOAT_TESTS),
    (Kind.PURE, t.FLOATS, _ANY, "R(T,T)", FLOAT_COMPARISONS),
    (Kind.PURE, t.INTEGERS[::2], _ANY, "int(T)", "any all"),
    (Kind.PURE, _NUMBERS, _ANY, "T(T,T,I)", "select"),
    (Kind.PURE, _NUMBERS, _ANY, "T(T,T,U)", "select"),
    *(
        (Kind.PURE, _NUMBERS, (2, 4, 8, 16), f"T({f'S{length},' * count}U)", name)
        for name, count in (("shuffle", 1), ("shuffle2", 2))
        for length in (2, 4, 8, 16)
    ),
]

_MEMORY: list[Row] = [
    (Kind.READS, _NUMBERS, _ANY, "void(T*,size_t)", "prefetch"),
    (Kind.COLLECTIVE, _NONE, _ONE, "event_t(?,?,size_t,?)", "async_work_group_copy"),
    (Kind.COLLECTIVE, _NONE, _ONE, "event_t(?,?,size_t,size_t,?)", "async_work_group_strided_copy"),
    (Kind.COLLECTIVE, _NONE, _ONE, "void(int,?)", "wait_group_events"),
    (Kind.WRITES, _NONE, _ONE, "int(...)", "printf"),
    (Kind.PURE, _NONE, _ONE, "void*(?)", "to_global to_local to_private"),
    (Kind.PURE, _NONE, _ONE, "cl_mem_fence_flags(?)", "get_fence"),
]
for _length in _ANY:
    _suffix = str(_length) if _length > 1 else ""
    _forms = f"_half{_suffix} a_half{_suffix}" if _suffix else "_half"
    _stores = _prefixed("vstore", _forms)
    _MEMORY += [
        (Kind.READS, _FLOAT, (_length,), "T(size_t,half*)", _prefixed("vload", _forms)),
        (Kind.WRITES, t.FLOATS[1:], (_length,), "void(T,size_t,half*)",
            f"{_stores} {_prefixed(_stores, '_rte _rtz _rtp _rtn')}"),
    ]  # fmt: skip
    if _suffix:
        _MEMORY += [
            (Kind.READS, _NUMBERS, (_length,), "T(size_t,S*)", f"vload{_suffix}"),
            (Kind.WRITES, _NUMBERS, (_length,), "void(T,size_t,S*)", f"vstore{_suffix}"),
        ]

_ATOMIC: list[Row] = [(Kind.ATOMIC, _FLOAT, _ONE, "T(T*,T)", "atomic_xchg")]
for _prefix, _elements in (("atomic_", _WORDS[:2]), ("atom_", _WORDS)):
    for _signature, _names in {
        "T(T*)": "inc dec",
        "T(T*,T)": "add sub min max and or xor xchg",
        "T(T*,T,T)": "cmpxchg",
    }.items():
        _ATOMIC.append((Kind.ATOMIC, _elements, _ONE, _signature, _prefixed(_prefix, _names)))
for _atomic, _value in ATOMICS.items():
    _fetches = "" if _value in ("float", "double") else "add sub or xor and min max"
    _operations = {
        f"void({_atomic}*,{_value},...)": "init store",
        f"{_value}({_atomic}*,...)": "load",
        f"{_value}({_atomic}*,{_value},...)": "exchange " + _prefixed("fetch_", _fetches),
        f"bool({_atomic}*,?,{_value},...)": _prefixed("compare_exchange_", "strong weak"),
    }
    if _atomic == "atomic_flag":
        _operations = {"bool(?,...)": "flag_test_and_set", "void(?,...)": "flag_clear"}
    for _signature, _names in _operations.items():
        _plain = _prefixed("atomic_", _names)
        _names = f"{_plain} {_prefixed(_plain, '_explicit')}"
        _ATOMIC.append((Kind.ATOMIC, _NONE, _ONE, _signature, _names))

_GROUPS = "work_group_ sub_group_"
_WORK_ITEM: list[Row] = [
    (Kind.WORK_ITEM, _NONE, _ONE, "size_t(uint)", _prefixed("get_", """
        global_size global_id local_size local_id num_groups group_id global_offset
        enqueued_local_size""")),
    (Kind.WORK_ITEM, _NONE, _ONE, "size_t()", "get_global_linear_id get_local_linear_id"),
    (Kind.WORK_ITEM, _NONE, _ONE, "uint()", _prefixed("get_", """
        work_dim sub_group_size max_sub_group_size num_sub_groups enqueued_num_sub_groups
        sub_group_id sub_group_local_id""")),
    (Kind.COLLECTIVE, _NONE, _ONE, "void(cl_mem_fence_flags,...)",
        "barrier work_group_barrier sub_group_barrier"),
    (Kind.FENCE, _NONE, _ONE, "void(uint)", "mem_fence read_mem_fence write_mem_fence"),
    (Kind.FENCE, _NONE, _ONE, "void(uint,memory_order,memory_scope)", "atomic_work_item_fence"),
    (Kind.COLLECTIVE, _NONE, _ONE, "int(int)", _prefixed(_GROUPS, "all any")),
    (Kind.COLLECTIVE, (*_WORDS, *t.FLOATS), _ONE, "T(T,size_t,...)", "work_group_broadcast"),
    (Kind.COLLECTIVE, (*_WORDS, *t.FLOATS), _ONE, "T(T,uint)", "sub_group_broadcast"),
    (Kind.COLLECTIVE, (*_WORDS, *t.FLOATS), _ONE, "T(T)", _prefixed(
        _prefixed(_GROUPS, "reduce_ scan_inclusive_ scan_exclusive_"), "add min max")),
]  # fmt: skip

_SUB_GROUPS = "sub_group_ intel_sub_group_"
_ARITHMETIC = "add mul min max and or xor logical_and logical_or logical_xor"
EXTENSIONS: list[Row] = [
    (Kind.COLLECTIVE, _NUMBERS, _ANY, "T(T,uint)",
        _prefixed(_SUB_GROUPS, "shuffle shuffle_xor") + " " + _prefixed("sub_group_",
        "shuffle_up shuffle_down rotate non_uniform_broadcast")),
    (Kind.COLLECTIVE, _NUMBERS, _ANY, "T(T,T,uint)",
        _prefixed("intel_sub_group_", "shuffle_up shuffle_down")),
    (Kind.COLLECTIVE, _NUMBERS, _ONE, "T(T)", "sub_group_broadcast_first " + _prefixed(
        _prefixed("sub_group_non_uniform_", "reduce_ scan_inclusive_ scan_exclusive_"),
        _ARITHMETIC)),
    (Kind.COLLECTIVE, _NUMBERS, _ONE, "T(T,uint)",
        _prefixed("sub_group_clustered_reduce_", _ARITHMETIC)),
    (Kind.COLLECTIVE, _NONE, _ONE, "int(...)",
        _prefixed("sub_group_", "elect non_uniform_all non_uniform_any non_uniform_all_equal")),
    (Kind.COLLECTIVE, _NONE, _ONE, "uint4(int)", "sub_group_ballot"),
    (Kind.COLLECTIVE, _NONE, _ONE, "uint(uint4)",
        _prefixed("sub_group_ballot_", """
        bit_count inclusive_scan exclusive_scan find_lsb find_msb""")),
    *((Kind.COLLECTIVE, (t.UINT,), (n,), form, f"intel_sub_group_block_{name}{n if n > 1 else ''}")
      for n in (1, 2, 4, 8) for name, form in (("read", "T(...)"), ("write", "void(...)"))),
    (Kind.PURE, _NONE, _ONE, "uint(uint,uint)", "dot_4x8packed_uu_uint"),
    (Kind.PURE, _NONE, _ONE, "int(uint,uint)", _prefixed("dot_4x8packed_", "ss_int us_int su_int")),
    (Kind.PURE, _NONE, _ONE, "uint(uint,uint,uint)", "dot_acc_sat_4x8packed_uu_uint"),
    (Kind.PURE, _NONE, _ONE, "int(uint,uint,int)",
        _prefixed("dot_acc_sat_4x8packed_", "ss_int us_int su_int")),
    (Kind.PURE, _WORDS[:2], _ONE, "T(?,?,T)", "dot_acc_sat arm_dot_acc arm_dot_acc_sat"),
    (Kind.PURE, _NONE, _ONE, "int(char4,char4)", "arm_dot"),
    (Kind.PURE, _NONE, _ONE, "uint(uchar4,uchar4)", "arm_dot"),
    (Kind.PURE, _NONE, _ONE, "int(uint,uint,int)", "qcom_dot8_acc qcom_udot8_acc"),
    (Kind.PURE, (*_WORDS[:2], t.FLOAT), _ANY, "T(T,T,T)", _prefixed("amd_", "min3 max3 median3")),
    (Kind.PURE, t.INTEGERS, _ANY, "T(T)", "bit_reverse"),
    (Kind.PURE, t.INTEGERS, _ANY, "T(T,T,uint,uint)", "bitfield_insert"),
    (Kind.PURE, t.INTEGERS, _ANY, "I(T,uint,uint)", "bitfield_extract_signed"),
    (Kind.PURE, t.INTEGERS, _ANY, "U(T,uint,uint)", "bitfield_extract_unsigned"),
    (Kind.PURE, _WORDS[:2], _ANY, "T(T,uintN,uintN)", "amd_bfe"),
    (Kind.PURE, (t.UINT,), _ANY, "T(T,T,T)",
        _prefixed("amd_", "bitalign bytealign lerp sad sadhi msad")),
]  # fmt: skip

_IMAGE: list[Row] = [
    (Kind.PURE, _NONE, _ONE, "int(?)",
        _prefixed("get_image_", "width height depth channel_data_type channel_order")),
    (Kind.PURE, _NONE, _ONE, "size_t(?)", "get_image_array_size"),
    (Kind.PURE, _NONE, _ONE, "int4(image3d_t)", "get_image_dim"),
]  # fmt: skip
for _shape, _rank in {
    "1d": 1, "1d_buffer": 1, "1d_array": 2, "2d": 2, "2d_array": 4, "3d": 4, "2d_depth": 2,
    "2d_array_depth": 4,
}.items():  # fmt: skip
    _image, _width = f"image{_shape}_t", "" if "depth" in _shape else "4"
    if _shape.startswith("2d"):
        _IMAGE.append((Kind.PURE, _NONE, _ONE, f"int2({_image})", "get_image_dim"))
    for _suffix, _texel in {"f": "float", "h": "half", "i": "int", "ui": "uint"}.items():
        if not _width and _suffix != "f":
            continue
        _pixel, _read = _texel + _width, f"read_image{_suffix}"
        _IMAGE += [
            (Kind.READS, (t.INT, t.FLOAT), (_rank,), f"{_pixel}({_image},?,T)", _read),
            (Kind.READS, _NONE, (_rank,), f"{_pixel}({_image},T)", _read),
            (Kind.WRITES, _NONE, (_rank,), f"void({_image},T,{_pixel})", f"write_image{_suffix}"),
        ]

ROWS = (*_MATHS, *_RELATIONAL, *_MEMORY, *_ATOMIC, *_WORK_ITEM, *EXTENSIONS, *_IMAGE)
