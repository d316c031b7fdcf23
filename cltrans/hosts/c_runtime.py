"""The C code that every header shares, as one text."""

import re
from importlib.resources import files

from cltrans.plan.operations import ARITHMETIC, READINGS, Operation


def runtime_text() -> str:
    """`c/runtime.h` with its parts written in. One of them comes from `plan/operations.py`."""
    return re.sub(r'#include "(.*)"', lambda found: _part(found[1]), _part("runtime.h"))


def _part(name: str) -> str:
    if name != "operations.h":
        return files("cltrans.hosts").joinpath(f"c/{name}").read_text("ascii")
    return "\n".join(
        [
            "/* ---- The operations of formulas, and the value of each. ---- */\n",
            _x_macro("CLTRANS_READINGS", READINGS),
            _x_macro("CLTRANS_ARITHMETIC", ARITHMETIC),
        ]
    )


def _x_macro(name: str, operations: dict[str, Operation]) -> str:
    rows = "".join(f" \\\n    X({each.c_name}, {each.in_c})" for each in operations.values())
    return f"#define {name}(X){rows}\n"
