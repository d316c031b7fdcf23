"""A target's fields for a `pyopencl.Device`, each with where it came from."""

import re
from typing import Any

from cltrans.target.faults import Fault, possible_faults
from cltrans.target.unit_costs import H100, ZEN5_WITH_POCL, UnitCosts

WIDEST_VECTOR = 1024  # long16
QUERY, VENDOR_QUERY, TABLE = "device query", "vendor query", "cltrans's table"

_GPU_BIT = 1 << 2  # CL_DEVICE_TYPE_GPU
_AVX_BITS = 256
_DEDICATED = 1  # CL_LOCAL
# From the vendors' guides: banks, and the work-items that run in step.
_GPUS = {"NVIDIA": (32, 32), "Advanced Micro": (32, 64), "AMD": (32, 64), "Intel": (16, 16)}
# KiB of local memory on a compute unit, from each compute capability on.
_NVIDIA_LOCAL_MEMORY = {(5, 0): 64, (8, 0): 164, (8, 6): 100, (9, 0): 228, (12, 0): 100}

Facts = dict[str, tuple[Any, str]]


def facts_of(device: Any) -> Facts:
    is_gpu = bool(device.type & _GPU_BIT)
    pocl = _version("(?i)pocl", device.platform.version)
    major, minor = _version("OpenCL", device.version) or (1, 2)
    flags = device.extensions.split()
    flags += ["__ENDIAN_LITTLE__"] * bool(device.endian_little)
    flags += ["__IMAGE_SUPPORT__"] * bool(device.image_support)
    macros = ("__OPENCL_VERSION__", f"{major}{minor}0"), *((flag, "1") for flag in flags)
    native = 32 * device.native_vector_width_float
    is_dedicated = device.local_mem_type == _DEDICATED
    faults = possible_faults(is_gpu, device.platform.name, pocl)
    if native >= _AVX_BITS:  # which has masked loads
        faults &= ~Fault.MASKED_LOADS
    return {
        "name": (device.name.strip(), QUERY),
        "is_gpu": (is_gpu, QUERY),
        # PoCL 3.0 miscompiles 512-bit vectors on some AVX-512 processors.
        "max_vector_bits": (256 if pocl and pocl < (3, 1) else WIDEST_VECTOR, TABLE),
        "native_vector_bits": (128, TABLE) if is_gpu or native < 128 else (native, QUERY),
        "preferred_vector_bits": (32 * device.preferred_vector_width_float, QUERY),
        "compute_units": (device.max_compute_units, QUERY),
        "vectorizes_itself": (not is_gpu and "Intel" in device.platform.vendor, TABLE),
        "keeps_loops_scalar": (bool(pocl and (5, 0) <= pocl < (7, 0)), TABLE),
        "address_bits": (device.address_bits, QUERY),
        "bank_bytes": (4, TABLE),
        "local_memory_kind": ("dedicated" if is_dedicated else "global", QUERY),
        "local_memory_bytes": (device.local_mem_size, QUERY),
        "local_memory_per_unit": (device.local_mem_size, "assumed"),
        "max_group_size": (device.max_work_group_size, QUERY),
        "max_buffer_bytes": (device.max_mem_alloc_size, QUERY),
        "macros": (macros, QUERY),
        "driver_faults": (faults, TABLE),
        "unit_costs": (_stored_costs(device, is_gpu, bool(pocl)), TABLE),
        **(_gpu_facts(device) if is_gpu else {"simd_width": (1, TABLE)}),
        **({} if is_gpu and is_dedicated else {"banks": (0, TABLE)}),
    }


def _stored_costs(device: Any, is_gpu: bool, is_pocl: bool) -> UnitCosts:
    if is_gpu:
        return H100 if "NVIDIA" in device.vendor else ()
    return ZEN5_WITH_POCL if is_pocl else ()


def _gpu_facts(device: Any) -> Facts:
    facts: Facts = {}
    for vendor, (banks, lanes) in _GPUS.items():
        if vendor in device.vendor:
            facts = {"banks": (banks, TABLE), "simd_width": (lanes, TABLE)}
    extensions = device.extensions.split()
    if "cl_nv_device_attribute_query" in extensions:
        facts["simd_width"] = device.warp_size_nv, VENDOR_QUERY
        capability = device.compute_capability_major_nv, device.compute_capability_minor_nv
        if sizes := [size for since, size in _NVIDIA_LOCAL_MEMORY.items() if since <= capability]:
            facts["local_memory_per_unit"] = sizes[-1] << 10, TABLE
    if "cl_amd_device_attribute_query" in extensions:
        for key, query in (
            ("banks", "local_mem_banks_amd"),
            ("simd_width", "wavefront_width_amd"),
            ("local_memory_per_unit", "local_mem_size_per_compute_unit_amd"),
        ):
            if value := getattr(device, query, None):
                facts[key] = value, VENDOR_QUERY
    return facts


def _version(pattern: str, text: str) -> tuple[int, int] | None:
    found = re.search(pattern + r" (\d+)\.(\d+)", text)
    return (int(found[1]), int(found[2])) if found else None
