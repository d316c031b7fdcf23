"""The installed passes, by the name that a spec string uses."""

from functools import cache
from importlib.metadata import EntryPoint, entry_points

_BUILT_IN = "cltrans.transforms."


@cache
def registered() -> dict[str, EntryPoint]:
    """A pass from outside keeps its name. A built-in namesake is then `cltrans.NAME`."""
    points = entry_points(group="cltrans.transforms")
    found = {each.name: each for each in points if not each.module.startswith(_BUILT_IN)}
    own = [each for each in points if each.module.startswith(_BUILT_IN)]
    return {("cltrans." * (each.name in found)) + each.name: each for each in own} | found


def built_in(spec: str) -> str:
    """The spec of a built-in pass, whatever else is installed."""
    return f"cltrans.{spec}" if f"cltrans.{spec.partition(':')[0]}" in registered() else spec


def is_installed(kind: type) -> bool:
    """Whether a spec string can name this pass."""
    point = registered().get(spec_name(kind, getattr(kind, "name", "")))
    return point is not None and point.load() is kind


def is_built_in(kind: type) -> bool:
    return kind.__module__.startswith(_BUILT_IN)


def spec_name(kind: type, name: str) -> str:
    return built_in(name) if is_built_in(kind) else name
