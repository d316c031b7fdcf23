"""The macros that every OpenCL C compiler defines."""

from collections.abc import Container, Mapping

from cltrans.frontend.options import BuildOptions
from cltrans.syntax import types as t
from cltrans.syntax.builtins import CONSTANTS

# Drivers spell these differently but mean the same, so the output does not guard them.
UNGUARDED = ("kernel_exec", "__kernel_exec", "ATOMIC_VAR_INIT", "ATOMIC_FLAG_INIT")
_VERSIONS = (100, 110, 120, 200, 300)
FEATURE_TESTS = tuple(f"__has_{w}" for w in "builtin attribute extension feature include".split())
_FEATURES = {
    "__opencl_c_fp64": "cl_khr_fp64",
    "__opencl_c_images": "__IMAGE_SUPPORT__",
    "__opencl_c_int64": "__OPENCL_VERSION__",
}
_ONE_VENDORS = ("amd", "nvvm", "ptx", "ia32", "arm", "intel", "IB_")
_KERNEL_EXEC = (
    "(X, type) __kernel __attribute__((work_group_size_hint(X, 1, 1)))"
    " __attribute__((vec_type_hint(type)))"
)


def predefined_source(options: BuildOptions, device_macros: Mapping[str, str]) -> str:
    macros = {f"CL_VERSION_{v // 100}_{v // 10 % 10}": str(v) for v in _VERSIONS}
    macros["__OPENCL_C_VERSION__"] = str(options.standard)
    if options.standard == 300:
        macros |= {name: "1" for name, needs in _FEATURES.items() if needs in device_macros}
    if options.standard >= 200:
        macros |= {"ATOMIC_VAR_INIT(value)": "(value)", "ATOMIC_FLAG_INIT": "0"}
    if "-cl-fast-relaxed-math" in options.flags:
        macros["__FAST_RELAXED_MATH__"] = "1"
    lines = [f"#define {name} {value}" for name, value in {**macros, **device_macros}.items()]
    return "\n".join([*lines, *(f"#define {n}kernel_exec{_KERNEL_EXEC}" for n in ("", "__"))])


def has_feature(test: str, subject: str) -> bool:
    """A guess, which the output's guards check. Every current driver is built on clang."""
    is_general = not any(vendor in subject for vendor in _ONE_VENDORS)
    is_builtin = test == "__has_builtin" and subject.startswith("__builtin_")
    return is_general and (is_builtin or test == "__has_attribute")


def is_standard_macro(name: str, defined: Container[str]) -> bool:
    """Constants such as `M_PI_F` count as defined but are never expanded, to keep their names."""
    constant = CONSTANTS.get(name)
    if constant is None or not name[0].isupper():
        return name in ("__LINE__", "__FILE__")
    if name == "CLK_IMAGE_MEM_FENCE":
        return "ATOMIC_FLAG_INIT" in defined  # both came with OpenCL C 2.0
    if constant.type == t.DOUBLE or name.startswith("DBL_"):
        return "cl_khr_fp64" in defined
    if constant.type == t.HALF or name.startswith("HALF_"):
        return "cl_khr_fp16" in defined
    return True
