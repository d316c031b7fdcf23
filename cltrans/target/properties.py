"""What passes know about the hardware that the output is for."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from cltrans.errors import UsageError
from cltrans.suggest import unknown
from cltrans.target.device_facts import WIDEST_VECTOR, facts_of
from cltrans.target.faults import NO_FAULTS, Fault, possible_faults
from cltrans.target.file import read_target
from cltrans.target.unit_costs import H100, ZEN5_WITH_POCL, UnitCosts, relative_cost

CPU_GROUP_STACK_BYTES = 1 << 20  # PoCL puts all the private variables of a group on one stack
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
    """What passes know about a device. `Target.of` takes a name, a file or a device."""

    name: str
    is_gpu: bool
    max_vector_bits: int = WIDEST_VECTOR  # the widest vector that the driver compiles correctly
    native_vector_bits: int = 128  # a CPU's registers, or a GPU's widest memory access
    preferred_vector_bits: int = 32  # what the driver says
    compute_units: int = 64
    vectorizes_itself: bool = False  # the driver already packs work-items into vectors
    keeps_loops_scalar: bool = False  # a CPU's driver puts not even plain kernels on vectors
    address_bits: int = 64
    simd_width: int = 32  # the work-items that access memory together
    banks: int = 32  # of local memory; 0 where it has none
    bank_bytes: int = 4
    local_memory_kind: Literal["dedicated", "global"] = "dedicated"
    local_memory_bytes: int = 32 << 10  # for one work-group
    local_memory_per_unit: int = 64 << 10  # for all the groups on a compute unit
    max_group_size: int = 1024
    max_buffer_bytes: int = 1 << 30
    macros: tuple[tuple[str, str], ...] = _COMMON_MACROS  # what the driver predefines
    driver_faults: Fault | None = None  # None where the driver is not known; see `faults`
    unit_costs: UnitCosts = ()  # empty where nobody has measured it or its like
    sources: tuple[tuple[str, str], ...] = field(default=(), compare=False, repr=False)

    @classmethod
    def of(cls, target: "Target | str | Any") -> "Target":
        """From a name, a file that `cltrans characterize` wrote, or a `pyopencl.Device`."""
        if isinstance(target, Target):
            return target
        if isinstance(target, str) and target in NAMED_TARGETS:
            return NAMED_TARGETS[target]
        if isinstance(target, str) and not ({".", os.sep} & set(target) or os.path.isfile(target)):  # noqa: PTH113
            raise unknown("target", target, NAMED_TARGETS)
        if isinstance(target, str | os.PathLike):
            return cls(**read_target(Path(target)))
        if not hasattr(target, "max_compute_units"):
            raise UsageError(f"a target is a name, a file or a pyopencl.Device, not {target!r}")
        facts = facts_of(target)
        sources = tuple((key, source) for key, (_, source) in facts.items())
        return cls(**{key: value for key, (value, _) in facts.items()}, sources=sources)

    @property
    def has_vector_registers(self) -> bool:
        """Whether an operation on a vector is one instruction. A GPU makes one for each lane."""
        return not self.is_gpu

    @property
    def needs_aligned_vectors(self) -> bool:
        """Whether a vector is one memory access only through an aligned pointer."""
        return self.is_gpu

    @property
    def runs_groups_on_one_thread(self) -> bool:
        """Whether a work-group is a loop over its work-items, which share that thread's stack."""
        return not self.is_gpu

    @property
    def has_fast_local_memory(self) -> bool:
        """Whether local memory is a store of its own, and no part of the cached global memory."""
        return self.is_gpu and self.local_memory_kind == "dedicated"

    @property
    def max_private_bytes(self) -> int:
        """For one work-item: a stack overflows, and a GPU reserves it for all its threads."""
        return (16 if self.is_gpu else 256) << 10

    @property
    def faults(self) -> Fault:
        """The shapes of code to keep clear of, as in `Fault.BARRIERS in target.faults`.

        A name or a file does not say which driver will build the output, so it has the faults of
        every driver for its kind of device.
        """
        return possible_faults(self.is_gpu) if self.driver_faults is None else self.driver_faults

    @property
    def transfer_bytes(self) -> tuple[int, ...]:
        """The blocks in which memory moves: a GPU's sectors and lines, or a CPU's lines."""
        return (32, 128) if self.is_gpu else (64,)

    @property
    def resident_items(self) -> int:
        """About how many work-items it keeps in flight, so that none waits idly for a load.

        A CPU looks ahead within one work-item, so it needs none for that.
        """
        return self.compute_units * 1024 if self.is_gpu else 0

    def relative_cost(self, name: str) -> float:
        """Of one of its unit costs, beside the device on which the prices were fitted."""
        return relative_cost(self.unit_costs, name, self.is_gpu)

    def source(self, key: str) -> str:
        """Where the value of a field came from."""
        return dict(self.sources).get(key, "assumed")

    def with_fact(self, key: str, value: Any, source: str) -> "Target":
        sources = tuple((dict(self.sources) | {key: source}).items())
        return replace(self, **{key: value}, sources=sources)

    def limited_by(self, device: "Target") -> "Target":
        """This target's choices, for code that must build and be right on `device`."""
        return replace(
            self,
            max_vector_bits=min(self.max_vector_bits, device.max_vector_bits),
            address_bits=min(self.address_bits, device.address_bits),
            local_memory_bytes=min(self.local_memory_bytes, device.local_memory_bytes),
            macros=device.macros,
            driver_faults=(self.driver_faults or NO_FAULTS) | device.faults,
        )


NAMED_TARGETS = {
    target.name: target
    for target in (
        Target(name="gpu", is_gpu=True),
        Target(
            name="nvidia",
            is_gpu=True,
            compute_units=128,
            local_memory_bytes=48 << 10,
            local_memory_per_unit=100 << 10,
            unit_costs=H100,
        ),
        Target(name="amd", is_gpu=True, simd_width=64, max_group_size=256),
        Target(name="intel-gpu", is_gpu=True, simd_width=16, banks=16, max_group_size=256),
        Target(
            name="cpu",
            is_gpu=False,
            max_vector_bits=256,
            native_vector_bits=256,
            preferred_vector_bits=256,
            compute_units=8,
            simd_width=1,
            banks=0,
            local_memory_kind="global",
            unit_costs=ZEN5_WITH_POCL,
        ),
    )
}
