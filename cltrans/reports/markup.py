"""HTML in which text stays text."""

from collections.abc import Iterable
from html import escape


class Markup(str):
    """Text that is HTML already. Any other string is escaped as it goes in."""

    __slots__ = ()


def joined(parts: Iterable[object]) -> Markup:
    return Markup("".join(p if isinstance(p, Markup) else escape(str(p)) for p in parts))


def tag(name: str, *content: object, **attributes: object) -> Markup:
    """`class_` gives `class`, and `text_anchor` gives `text-anchor`."""
    listed = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(_short(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{listed}>{joined(content)}</{name}>")


def _short(value: object) -> str:
    return f"{value:.1f}" if isinstance(value, float) else str(value)
