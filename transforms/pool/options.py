"""The options of the pass."""

from dataclasses import dataclass
from typing import Literal

from cltrans import toolkit as tk

_CHOICES: dict[str, tuple[str, ...] | range] = {
    "placement": ("global", "local"),
    "layout": ("interleaved", "contiguous"),
    "min_bytes": range((1 << 62) + 1),
    "max_bytes": range(1, (1 << 62) + 1),
    "stack_bytes": range(1, (1 << 31) + 1),
}
_IDENTIFIERS = ("stack_type", "stack_top", "stack_end", "stack_argument", "stack_local")
_KEYWORDS = """
    auto break case char const constant continue default do double else enum extern float for
    generic global goto if inline int kernel local long pipe private read_only read_write register
    restrict return short signed sizeof static struct switch typedef union unsigned void volatile
    while write_only""".split()


@dataclass(frozen=True)
class Options:
    placement: Literal["global", "local"] | None = None
    layout: Literal["interleaved", "contiguous"] | None = None
    min_bytes: int | None = None
    max_bytes: int | None = None  # of one launch's scratch
    check_bounds: bool = True
    stack_bytes: int | None = None  # a work-item's, where the host cannot work it out
    arrays: tuple[str, ...] = ()
    dimensions: tuple[str, ...] = ()
    stack_type: str | None = None
    stack_top: str = "top"
    stack_end: str = "end"
    stack_argument: str = "free_stack"
    stack_local: str = "stack"
    must_gain: bool = False  # fixed arrays stay private, unless that is slower or they are huge

    def __post_init__(self) -> None:
        tk.require_choices(self, **_CHOICES)
        for option in ("arrays", "dimensions"):
            object.__setattr__(
                self, option, tk.names_option(f"pool:{option}", getattr(self, option))
            )
        for option in _IDENTIFIERS:
            value = getattr(self, option)
            if not _is_free_name(value) and (value, option) != (None, "stack_type"):
                raise tk.UsageError(f"pool:{option} must be a name for OpenCL C, not {value!r}")
        if self.stack_top == self.stack_end:
            raise tk.UsageError("pool:stack_top and pool:stack_end must differ")


def _is_free_name(name: object) -> bool:
    return (
        isinstance(name, str)
        and name.isascii()
        and name.isidentifier()
        and not (name.startswith("__") or name in _KEYWORDS or tk.builtins.is_builtin_name(name))
    )
