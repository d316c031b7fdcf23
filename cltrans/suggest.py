"""Errors for misspelt names."""

from collections.abc import Iterable
from difflib import get_close_matches

from cltrans.errors import UsageError


def unknown(what: str, name: str, choices: Iterable[str]) -> UsageError:
    """The error for a name that is none of the choices, with the nearest one."""
    known = sorted(choices)
    if close := get_close_matches(name, known, n=1):
        return UsageError(f"unknown {what} '{name}'; did you mean '{close[0]}'?")
    hint = f"choose from {', '.join(known)}" if known else "there is none"
    return UsageError(f"unknown {what} '{name}'; {hint}")
