"""Building HTML elements. MarkupSafe escapes every string that is not `Markup` already."""

from collections.abc import Iterable

from markupsafe import Markup, escape


def joined(parts: Iterable[object]) -> Markup:
    return Markup().join(map(escape, parts))


def tag(name: str, *content: object, **attributes: object) -> Markup:
    """An element: `tag("p", "a < b", class_="note")` is `<p class="note">a &lt; b</p>`.

    An underscore within an attribute's name becomes a hyphen. One that is None is left out.
    """
    listed = joined(
        Markup(' {}="{}"').format(key.rstrip("_").replace("_", "-"), _short(value))
        for key, value in attributes.items()
        if value is not None
    )
    return Markup("<{0}{1}>{2}</{0}>").format(name, listed, joined(content))


def _short(value: object) -> str:
    return f"{value:.1f}" if isinstance(value, float) else str(value)
