"""What passes know about the hardware that the output is for."""

import re
from dataclasses import dataclass, replace
from typing import Any

from cltrans.errors import UsageError
from cltrans.suggest import unknown

_GPU_BIT = 1 << 2  # CL_DEVICE_TYPE_GPU
_WIDEST_VECTOR = 1024  # long16
_EXTENSIONS = """
    cl_khr_fp64 cl_khr_byte_addressable_store cl_khr_3d_image_writes cl_khr_int64_base_atomics
    cl_khr_int64_extended_atomics cl_khr_global_int32_base_atomics cl_khr_local_int32_base_atomics
    cl_khr_global_int32_extended_atomics cl_khr_local_int32_extended_atomics"""
_COMMON_MACROS = (
    ("__OPENCL_VERSION__", "300"),
    *((name, "1") for name in ("__ENDIAN_LITTLE__", "__IMAGE_SUPPORT__", *_EXTENSIONS.split())),
)


@dataclass(frozen=True, kw_only=True)
class Target:
    name: str
    is_gpu: bool
    max_vector_bits: int = _WIDEST_VECTOR  # the widest vector that the driver compiles correctly
    native_vector_bits: int = 128  # a CPU's registers, or a GPU's widest memory access
    compute_units: int = 64
    vectorizes_itself: bool = False  # the driver already packs work-items into vectors
    address_bits: int = 64
    local_memory_bytes: int = 32 << 10  # for one work-group
    simd_width: int = 32  # the work-items that access memory together
    macros: tuple[tuple[str, str], ...] = _COMMON_MACROS  # what the driver predefines

    @classmethod
    def of(cls, target: "Target | str | Any") -> "Target":
        """From a name or a `pyopencl.Device`."""
        if isinstance(target, Target):
            return target
        if isinstance(target, str):
            if target not in _NAMED:
                raise unknown("target", target, _NAMED)
            return _NAMED[target]
        if not hasattr(target, "max_compute_units"):
            raise UsageError(f"a target is a name or a pyopencl.Device, not {target!r}")
        return _of_device(target)

    def limited_by(self, device: "Target") -> "Target":
        """This target's choices, for code that must build and be right on `device`."""
        return replace(
            self,
            max_vector_bits=min(self.max_vector_bits, device.max_vector_bits),
            address_bits=min(self.address_bits, device.address_bits),
            local_memory_bytes=min(self.local_memory_bytes, device.local_memory_bytes),
            macros=device.macros,
        )


_NAMED = {
    target.name: target
    for target in (
        Target(name="gpu", is_gpu=True),
        Target(name="nvidia", is_gpu=True, compute_units=128, local_memory_bytes=48 << 10),
        Target(name="amd", is_gpu=True),
        Target(name="intel-gpu", is_gpu=True),
        Target(
            name="cpu", is_gpu=False, max_vector_bits=256, native_vector_bits=256, compute_units=8
        ),
    )
}


def _version(pattern: str, text: str) -> tuple[int, int] | None:
    found = re.search(pattern + r" (\d+)\.(\d+)", text)
    return (int(found[1]), int(found[2])) if found else None


def _of_device(device: Any) -> Target:
    is_gpu = bool(device.type & _GPU_BIT)
    pocl = _version("(?i)pocl", device.platform.version)
    major, minor = _version("OpenCL", device.version) or (1, 2)
    flags = device.extensions.split()
    flags += ["__ENDIAN_LITTLE__"] * bool(device.endian_little)
    flags += ["__IMAGE_SUPPORT__"] * bool(device.image_support)
    return Target(
        name=device.name.strip(),
        is_gpu=is_gpu,
        # PoCL 3.0 miscompiles 512-bit vectors on some AVX-512 processors.
        max_vector_bits=256 if pocl and pocl < (3, 1) else _WIDEST_VECTOR,
        native_vector_bits=128 if is_gpu else max(128, 32 * device.native_vector_width_float),
        compute_units=device.max_compute_units,
        vectorizes_itself=not is_gpu and "Intel" in device.platform.vendor,
        address_bits=device.address_bits,
        local_memory_bytes=device.local_mem_size,
        macros=(("__OPENCL_VERSION__", f"{major}{minor}0"), *((flag, "1") for flag in flags)),
    )
