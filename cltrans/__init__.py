"""Rewrite OpenCL C into faster OpenCL C, and launch it with the arguments you already use."""

from importlib import import_module
from typing import TYPE_CHECKING

from cltrans.errors import Error, FallbackWarning, LaunchError, PassError, SourceError, UsageError

if TYPE_CHECKING:
    from cltrans.core.plan import LaunchPlan
    from cltrans.core.remark import Remark
    from cltrans.core.target import Target
    from cltrans.core.transformation import PassContext, Transformation
    from cltrans.pipeline import Result, transform
    from cltrans.runtime.program import Program
    from cltrans.syntax.tree import Module
    from cltrans.tuning.comparison import Report, compare

__all__ = [
    "Error",
    "FallbackWarning",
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
    "Target",
    "Transformation",
    "UsageError",
    "compare",
    "transform",
]

# Loaded on first use, so that a build script never loads pyopencl.
_HOMES = {
    "LaunchPlan": "core.plan",
    "Module": "syntax.tree",
    "PassContext": "core.transformation",
    "Program": "runtime.program",
    "Remark": "core.remark",
    "Report": "tuning.comparison",
    "Result": "pipeline",
    "Target": "core.target",
    "Transformation": "core.transformation",
    "compare": "tuning.comparison",
    "transform": "pipeline",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'cltrans' has no attribute '{name}'")
    return getattr(import_module(f"cltrans.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
