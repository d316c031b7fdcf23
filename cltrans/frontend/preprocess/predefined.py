"""The macros that every OpenCL C compiler defines."""

from collections.abc import Container, Mapping

from cltrans.frontend.options import BuildOptions
from cltrans.syntax import types as t
from cltrans.syntax.builtins import CONSTANTS

_VERSIONS = (100, 110, 120, 200, 300)
_KERNEL_EXEC = (
    "(X, type) __kernel __attribute__((work_group_size_hint(X, 1, 1)))"
    " __attribute__((vec_type_hint(type)))"
)


def predefined_source(options: BuildOptions, device_macros: Mapping[str, str]) -> str:
    macros = {f"CL_VERSION_{v // 100}_{v // 10 % 10}": str(v) for v in _VERSIONS}
    macros["__OPENCL_C_VERSION__"] = str(options.standard)
    if "-cl-fast-relaxed-math" in options.flags:
        macros["__FAST_RELAXED_MATH__"] = "1"
    lines = [f"#define {name} {value}" for name, value in {**macros, **device_macros}.items()]
    return "\n".join([*lines, *(f"#define {n}kernel_exec{_KERNEL_EXEC}" for n in ("", "__"))])


def is_standard_macro(name: str, defined: Container[str]) -> bool:
    """Constants such as `M_PI_F` count as defined but are never expanded, to keep their names."""
    constant = CONSTANTS.get(name)
    if constant is None or not name[0].isupper():
        return name in ("__LINE__", "__FILE__")
    if constant.type == t.DOUBLE or name.startswith("DBL_"):
        return "cl_khr_fp64" in defined
    if constant.type == t.HALF or name.startswith("HALF_"):
        return "cl_khr_fp16" in defined
    return True
