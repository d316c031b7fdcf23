"""The memory that a built-in touches through its arguments."""

import re
from collections.abc import Iterator

from cltrans.analysis.symbolic.accesses import Access
from cltrans.analysis.symbolic.places import Place
from cltrans.analysis.symbolic.polynomials import Polynomial
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.builtins import Kind

_VECTOR = re.compile(r"v(?:load|store)(a?)(?:_half)?(\d*)(?:_rt.)?")


def of(call: tree.Call, kind: Kind, values: list[Polynomial], place: Place) -> Iterator[Access]:
    """`values` are those of its arguments. An image is one object, of no known size."""
    reads, writes = kind is not Kind.WRITES, kind is not Kind.READS
    for position, (argument, address) in enumerate(zip(call.arguments, values, strict=True)):
        type_ = argument.type
        if isinstance(type_, t.Handle) and type_.name.startswith("image"):
            yield Access(call, address, None, "global", place, reads, writes)
        if not isinstance(type_, t.Pointer) or call.name in ("printf", "prefetch"):
            continue
        size = None if kind is Kind.COLLECTIVE else type_.target.size
        if size and (vector := _VECTOR.fullmatch(call.name)):
            length = int(vector[2] or 1)
            step = 4 if vector[1] and length == 3 else length
            address, size = address + values[position - 1] * (step * size), length * size
        synchronizes = kind is Kind.ATOMIC or type_.target.qualifiers.volatile
        yield Access(call, address, size, type_.space, place, reads, writes, synchronizes)
