"""What holds before the source's first line: the compiler's macros and the build options."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from cltrans.syntax import types as t
from cltrans.syntax.builtins import CONSTANTS

# Drivers spell these differently but mean the same, so the output does not guard them.
UNGUARDED = ("kernel_exec", "__kernel_exec", "ATOMIC_VAR_INIT", "ATOMIC_FLAG_INIT")
FEATURE_TESTS = tuple(f"__has_{w}" for w in "builtin attribute extension feature include".split())
POSITION_MACROS = ("__LINE__", "__FILE__", "__COUNTER__")  # their value depends on where they stand

_LANGUAGE_VERSION = "__OPENCL_C_VERSION__"
_VERSIONS = {f"CL_VERSION_{v // 100}_{v // 10 % 10}": str(v) for v in (100, 110, 120, 200, 300)}
_FEATURES = {  # of OpenCL C 3.0, each with the macro that implies it
    "__opencl_c_fp64": "cl_khr_fp64",
    "__opencl_c_images": "__IMAGE_SUPPORT__",
    "__opencl_c_int64": "__OPENCL_VERSION__",
}
# These are assumed unless a driver has been asked for them, all at once.
LANGUAGE_MACROS = (_LANGUAGE_VERSION, *_VERSIONS, *_FEATURES)

_VENDOR_WORDS = ("amd", "nvvm", "ptx", "ia32", "arm", "intel", "IB_")
_KERNEL_EXEC = (
    "(X, type) __kernel __attribute__((work_group_size_hint(X, 1, 1)))"
    " __attribute__((vec_type_hint(type)))"
)


@dataclass(frozen=True)
class Environment:
    """All that the meaning of a source depends on, besides its text and its headers."""

    device_macros: Mapping[str, str]
    directives: tuple[str, ...] = ()  # a `#define` or `#undef` line for each -D and -U
    include_dirs: tuple[Path, ...] = ()
    given_standard: int | None = None  # 120 for `-cl-std=CL1.2`
    fast_math: bool = False

    @property
    def standard(self) -> int:
        """The version of OpenCL C: the option's, else the driver's default if known, else 1.2."""
        default = self.device_macros.get(_LANGUAGE_VERSION, "")
        return self.given_standard or (int(default) if default in _VERSIONS.values() else 120)

    @cached_property
    def opaque_macros(self) -> frozenset[str]:
        """Names that count as defined but are not expanded, as the device's `max` is on PoCL."""
        own = (name for name, value in self.device_macros.items() if name == value)
        return frozenset((*FEATURE_TESTS, *own))

    def predefined_source(self) -> str:
        """The compiler's macros, as `#define` lines."""
        macros = {n: v for n, v in self.device_macros.items() if n not in self.opaque_macros}
        if macros.get(_LANGUAGE_VERSION, str(self.standard)) != str(self.standard):
            # The driver was asked under another `-cl-std`.
            macros = {name: value for name, value in macros.items() if name not in LANGUAGE_MACROS}
        if macros.keys().isdisjoint(_VERSIONS):
            macros |= _VERSIONS
            if self.standard == 300:
                macros |= {name: "1" for name, needs in _FEATURES.items() if needs in macros}
        macros[_LANGUAGE_VERSION] = str(self.standard)
        if self.standard >= 200:
            macros |= {"ATOMIC_VAR_INIT(value)": "(value)", "ATOMIC_FLAG_INIT": "0"}
        if self.fast_math:
            macros["__FAST_RELAXED_MATH__"] = "1"
        lines = [f"#define {name} {value}" for name, value in macros.items()]
        return "\n".join([*lines, *(f"#define {n}kernel_exec{_KERNEL_EXEC}" for n in ("", "__"))])


def has_feature(test: str, subject: str) -> bool:
    """A guess at `__has_builtin(subject)` and its kin, which the output's guards check."""
    is_general = not any(vendor in subject for vendor in _VENDOR_WORDS)
    is_builtin = test == "__has_builtin" and subject.startswith("__builtin_")
    return is_general and (is_builtin or test == "__has_attribute")


def is_standard_macro(name: str, defined: Container[str]) -> bool:
    """Whether the standard defines the name as a macro on this device.

    Constants such as `M_PI_F` count as defined but are never expanded, to keep their names.
    """
    constant = CONSTANTS.get(name)
    if constant is None or not name[0].isupper():
        return name in POSITION_MACROS
    if name == "CLK_IMAGE_MEM_FENCE":
        return "ATOMIC_FLAG_INIT" in defined  # both came with OpenCL C 2.0
    if constant.type == t.DOUBLE or name.startswith("DBL_"):
        return "cl_khr_fp64" in defined
    if constant.type == t.HALF or name.startswith("HALF_"):
        return "cl_khr_fp16" in defined
    return True
