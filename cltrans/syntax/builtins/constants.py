"""Built-in type names and named constants."""

from dataclasses import replace

from cltrans.syntax import types as t
from cltrans.syntax.symbols import Constant, Typedef

IMAGES = tuple(
    f"image{shape}_t"
    for shape in "1d 1d_array 1d_buffer 2d 2d_array 3d 2d_depth 2d_array_depth".split()
)
ATOMICS = {
    f"atomic_{name}": name
    for name in "int uint long ulong float double intptr_t uintptr_t size_t ptrdiff_t".split()
} | {"atomic_flag": "bool"}
_HANDLES = (*IMAGES, *ATOMICS, "sampler_t", "event_t")
_ALIASES = {
    "size_t": t.ULONG,
    "uintptr_t": t.ULONG,
    "ptrdiff_t": t.LONG,
    "intptr_t": t.LONG,
    "cl_mem_fence_flags": t.UINT,
    "memory_order": t.UINT,
    "memory_scope": t.UINT,
}

TYPE_NAMES: dict[str, t.Type] = {
    "void": t.VOID,
    **{scalar.name: scalar for scalar in (t.BOOL, *t.INTEGERS, *t.FLOATS)},
    **{
        f"{scalar.name}{length}": t.Vector(scalar, length)
        for scalar in (*t.INTEGERS, *t.FLOATS)
        for length in t.VECTOR_LENGTHS
    },
    **{name: replace(type_, alias=Typedef(name, type_)) for name, type_ in _ALIASES.items()},
    **{name: t.Handle(name) for name in _HANDLES},
    **{name: t.Unknown(name) for name in ("queue_t", "clk_event_t", "ndrange_t", "reserve_id_t")},
}
SIZE_T = TYPE_NAMES["size_t"]

_MATHS = "E LOG2E LOG10E LN2 LN10 PI PI_2 PI_4 1_PI 2_PI 2_SQRTPI SQRT2 SQRT1_2".split()
_FLOAT_FACTS = ("DIG", "MANT_DIG", "MAX_10_EXP", "MAX_EXP", "MIN_10_EXP", "MIN_EXP", "RADIX")
_FLOAT_FAMILIES = (
    ("FLT", "_F", t.FLOAT, (6, 24, 38, 128, -37, -125, 2)),
    ("DBL", "", t.DOUBLE, (15, 53, 308, 1024, -307, -1021, 2)),
    ("HALF", "_H", t.HALF, (3, 11, 4, 16, -4, -13, 2)),
)
# Their values differ between drivers.
_DRIVER_INTEGERS = """
    FP_ILOGB0 FP_ILOGBNAN CLK_LOCAL_MEM_FENCE CLK_GLOBAL_MEM_FENCE CLK_IMAGE_MEM_FENCE
    CLK_NORMALIZED_COORDS_TRUE CLK_NORMALIZED_COORDS_FALSE CLK_FILTER_NEAREST CLK_FILTER_LINEAR
    CLK_ADDRESS_NONE CLK_ADDRESS_CLAMP CLK_ADDRESS_CLAMP_TO_EDGE CLK_ADDRESS_REPEAT
    CLK_ADDRESS_MIRRORED_REPEAT CLK_SNORM_INT8 CLK_SNORM_INT16 CLK_UNORM_INT8 CLK_UNORM_INT16
    CLK_UNORM_SHORT_565 CLK_UNORM_SHORT_555 CLK_UNORM_INT_101010 CLK_SIGNED_INT8 CLK_SIGNED_INT16
    CLK_SIGNED_INT32 CLK_UNSIGNED_INT8 CLK_UNSIGNED_INT16 CLK_UNSIGNED_INT32 CLK_HALF_FLOAT
    CLK_FLOAT CLK_A CLK_R CLK_Rx CLK_RG CLK_RGx CLK_RA CLK_RGB CLK_RGBx CLK_RGBA CLK_ARGB CLK_BGRA
    CLK_INTENSITY CLK_LUMINANCE memory_order_relaxed memory_order_acquire memory_order_release
    memory_order_acq_rel memory_order_seq_cst memory_scope_work_item memory_scope_sub_group
    memory_scope_work_group memory_scope_device memory_scope_all_svm_devices
    memory_scope_all_devices
""".split()


def _constants() -> list[Constant]:
    found = [Constant(name, t.INT) for name in _DRIVER_INTEGERS]
    found += [Constant(name, t.FLOAT) for name in ("MAXFLOAT", "HUGE_VALF", "INFINITY", "NAN")]
    found += [
        Constant("HUGE_VAL", t.DOUBLE),
        Constant("NULL", t.Pointer(t.VOID), value=0),
        Constant("true", t.BOOL, value=1),
        Constant("false", t.BOOL, value=0),
        Constant("CHAR_BIT", t.INT, value=8),
    ]
    for prefix, suffix, real, facts in _FLOAT_FAMILIES:
        found += [Constant(f"M_{name}{suffix}", real) for name in _MATHS]
        found += [Constant(f"{prefix}_{name}", real) for name in ("MAX", "MIN", "EPSILON")]
        for name, value in zip(_FLOAT_FACTS, facts, strict=True):
            found.append(Constant(f"{prefix}_{name}", t.INT, value=value))
    for integer in (*t.INTEGERS, replace(t.CHAR, name="schar")):
        prefix = integer.name.upper().replace("SHORT", "SHRT")
        low, high = integer.limits
        found.append(Constant(f"{prefix}_MAX", t.promoted(integer), value=high))
        if low:
            found.append(Constant(f"{prefix}_MIN", t.promoted(integer), value=low))
    return found


CONSTANTS = {constant.name: constant for constant in _constants()}
