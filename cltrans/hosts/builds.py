"""One of a header's sources, with its plans and the devices that it is for."""

from dataclasses import dataclass, field
from typing import NamedTuple

from cltrans.hosts.embedding import self_contained
from cltrans.pipeline import Result, for_any_driver
from cltrans.plan.variants import LaunchPlan
from cltrans.target.properties import NAMED_TARGETS, Target

_CPU, _GPU = 1 << 1, 1 << 2  # as CL_DEVICE_TYPE
_VENDORS = {"nvidia": 0x10DE, "amd": 0x1002, "intel-gpu": 0x8086}  # as CL_DEVICE_VENDOR_ID


class Audience(NamedTuple):
    """As `cltrans_audience` in C. What is left out does not matter."""

    type: int = 0
    vendor: int = 0
    name: str = ""  # of a device, perhaps with its platform's in brackets

    @classmethod
    def of(cls, target: Target, tuned_device: str = "") -> "Audience":
        kind = _GPU if target.is_gpu else _CPU
        if tuned_device or target != NAMED_TARGETS.get(target.name):
            return cls(kind, 0, tuned_device or target.name)
        return cls(kind, _VENDORS.get(target.name, 0))


@dataclass(frozen=True)
class Build:
    source: str
    original: str | None  # None where it is the same, or no driver can build it
    options: str
    plans: dict[str, LaunchPlan]
    unfit_for: dict[str, set[str]]
    audience: Audience = field(compare=False)

    @classmethod
    def of(cls, result: Result, audience: Audience | None = None) -> "Build":
        unit = result.trees().unit
        source, work = for_any_driver(result)
        is_changed = source != unit.file.text
        has_original = is_changed and not any(plan.baseline for plan in result.plans.values())
        return cls(
            self_contained(unit.reread(source) if is_changed else unit),
            self_contained(unit) if has_original else None,
            " ".join([*unit.options.macro_words, *unit.options.others]),
            work.plans,
            work.unfit_for,
            audience or Audience(),
        )
