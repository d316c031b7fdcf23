"""The forms that every report takes: text, JSON, a page, and a notebook's cell."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from cltrans.documents import json_text
from cltrans.location import printable

_FORMAT, _VERSION = "cltrans-report", 1
_PAGE = """\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>cltrans report</title>
<style>:root {{ color-scheme: light dark }}
body {{ margin: 2rem auto; max-width: 88rem; padding: 0 1rem }}</style>
{}
</html>
"""


class Displayable(ABC):
    """Gives a report `json()`, `html()` and its look in a notebook."""

    @abstractmethod
    def as_data(self) -> dict[str, Any]:
        """Plain lists, dictionaries and numbers."""

    @abstractmethod
    def _html(self) -> str: ...

    def json(self) -> str:
        return json_text({"format": _FORMAT, "version": _VERSION, **self.as_data()})

    def html(self) -> str:
        """A page that needs no other file, no network and no script."""
        return _PAGE.format(self._repr_html_())

    def _repr_html_(self) -> str:
        style = files("cltrans.reports").joinpath("page.css").read_text("ascii")
        return printable(f'<style>{style}</style>\n<div class="cltrans">\n{self._html()}\n</div>')

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(str(self))


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 1 else (1e3, "ms") if seconds >= 1e-3 else (1e6, "us")
    value = seconds * scale
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}" if seconds else ""


def table(rows: Sequence[Sequence[str]]) -> str:
    """A table in plain text, with the first two columns aligned left and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(
            cell.rjust(width) if at > 1 else cell.ljust(width)
            for at, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in (rows[0], ["-" * width for width in widths], *rows[1:])
    ]
    return "\n".join(lines)
