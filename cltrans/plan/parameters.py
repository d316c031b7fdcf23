"""A kernel's parameters, as a host sees them."""

from dataclasses import dataclass
from typing import Literal

from cltrans.syntax import types as t
from cltrans.syntax.printer.declarators import type_name
from cltrans.syntax.symbols import Symbol

Kind = Literal["value", "buffer", "local", "image", "sampler", "other"]
ELEMENTS = {scalar.name: scalar for scalar in (*t.INTEGERS, *t.FLOATS)}


@dataclass(frozen=True)
class Parameter:
    """`element`, `length` and `size` describe a value, or what a pointer points to."""

    name: str
    type: str  # as it is written
    kind: Kind
    element: str | None = None  # such as "float"; None for a struct
    length: int = 1  # of a vector
    size: int | None = None  # in bytes, where the language fixes it
    writable: bool = False

    @classmethod
    def of(cls, symbol: Symbol) -> "Parameter":
        held, writable = symbol.type, False
        kind: Kind = "other"
        if isinstance(held, t.Pointer):
            kind = "local" if held.space == "local" else "buffer"
            writable = held.space != "constant" and not held.target.qualifiers.const
            held = t.innermost(held.target)
        elif isinstance(held, t.Scalar | t.Vector | t.Record):
            kind = "value"
        elif isinstance(held, t.Handle) and held.name.startswith("image"):
            kind, writable = "image", held.qualifiers.access in ("write_only", "read_write")
        elif held == t.Handle("sampler_t"):
            kind = "sampler"
        scalar = t.element_of(held)
        element = next((name for name, each in ELEMENTS.items() if each == scalar), None)
        length = held.length if isinstance(held, t.Vector) else 1
        return cls(symbol.name, type_name(symbol.type), kind, element, length, held.size, writable)

    @property
    def dtype(self) -> str | None:
        """numpy's code for `element`."""
        scalar = ELEMENTS.get(self.element or "")
        if scalar is None:
            return None
        return {"signed": "i", "unsigned": "u"}.get(scalar.kind, "f") + str(scalar.size)

    def number(self, content: bytes) -> int:
        """An integer's value, from its bytes."""
        return int.from_bytes(content, "little", signed=(self.dtype or "").startswith("i"))

    def __str__(self) -> str:
        return f"{self.type}{' ' * (not self.type.endswith('*'))}{self.name}"
