"""Rewrite OpenCL C into faster OpenCL C, and launch it with the arguments you already use."""

from importlib import import_module
from typing import TYPE_CHECKING

from cltrans.errors import (
    ArgumentError,
    Error,
    FallbackWarning,
    LaunchError,
    PassError,
    SourceError,
    StaleTuningWarning,
    UsageError,
)

if TYPE_CHECKING:
    from cltrans.passes.context import PassContext
    from cltrans.passes.remark import Remark
    from cltrans.passes.transformation import Transformation
    from cltrans.pipeline import Result, transform
    from cltrans.plan.variants import LaunchPlan
    from cltrans.reports.comparison import Comparison, Report
    from cltrans.reports.tuned import Tuned
    from cltrans.runtime.kernel import Kernel, enqueue_nd_range_kernel
    from cltrans.runtime.program import Program
    from cltrans.storage.plan_file import read_plans
    from cltrans.syntax.tree import Module
    from cltrans.target.properties import Target
    from cltrans.tuning.comparison import compare
    from cltrans.tuning.tuner import tune

__all__ = [
    "ArgumentError",
    "Comparison",
    "Error",
    "FallbackWarning",
    "Kernel",
    "LaunchError",
    "LaunchPlan",
    "Module",
    "PassContext",
    "PassError",
    "Program",
    "Remark",
    "Report",
    "Result",
    "SourceError",
    "StaleTuningWarning",
    "Target",
    "Transformation",
    "Tuned",
    "UsageError",
    "compare",
    "enqueue_nd_range_kernel",
    "read_plans",
    "transform",
    "tune",
]

# Loaded on first use, so that a build script never loads pyopencl.
_HOMES = {
    "Comparison": "reports.comparison",
    "Kernel": "runtime.kernel",
    "LaunchPlan": "plan.variants",
    "Module": "syntax.tree",
    "PassContext": "passes.context",
    "Program": "runtime.program",
    "Remark": "passes.remark",
    "Report": "reports.comparison",
    "Result": "pipeline",
    "Target": "target.properties",
    "Transformation": "passes.transformation",
    "Tuned": "reports.tuned",
    "compare": "tuning.comparison",
    "enqueue_nd_range_kernel": "runtime.kernel",
    "read_plans": "storage.plan_file",
    "transform": "pipeline",
    "tune": "tuning.tuner",
}


def __getattr__(name: str) -> object:
    if name in ("testing", "toolkit", "transforms"):
        return import_module(f"cltrans.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'cltrans' has no attribute '{name}'")
    return getattr(import_module(f"cltrans.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
