"""Loads and stores of neighbouring elements, as one wide access."""

from cltrans.analysis import shapes, variables
from cltrans.rewrite.templates import call, expression
from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.symbols import Symbol

from ..tally import Work
from .addresses import LoopAlignment, Run, is_plain_element, may_be_aligned
from .lanes import Lanes, Mask, shifted
from .support import Access, Manner, accessor, spaced_loader

_SPACINGS = (-1, 2, 3, 4)


class Memory:
    def __init__(self, lanes: Lanes) -> None:
        self._lanes = lanes
        self.counters: set[Symbol] = set()  # of the loops being lowered, where they step by one
        self.alignment: LoopAlignment | None = None  # while lowering a loop's aligned version
        self.misaligned = False  # while lowering its other version

    def access(
        self, run: Run, part: int, mask: Mask | None, value: tree.Expr | None = None
    ) -> tree.Expr:
        """A load of one part's elements, or a store if there is a value."""
        lanes, vector = self._lanes, self._lanes.vector_type(run.element)
        lanes.note(Work.WIDE_ACCESS)
        lanes.note(Work.MASKED_ACCESS, bool(mask))
        lanes.note(Work.RAGGED_ACCESS, bool(mask) and lanes.is_ragged)
        lanes.tally.access_bytes.add(run.element.size)
        lanes.tally.wrapping_bytes |= {run.element.size} if run.wraps else set()
        if not mask and self.alignment and self.alignment.prove(run, vector):
            assert isinstance(run.base.type, t.Pointer)
            pointer = t.Pointer(vector.qualified(run.base.type.target.qualifiers))
            whole = expression("*($A)$p", A=pointer, p=shifted(run.first, part * lanes.count))
            return expression("$whole = $v", whole=whole, v=value) if value else whole
        manner, arguments = self._manner(run, bool(value)), [value] if value else []
        if not mask and manner is Manner.BUILTIN:
            name = f"vstore{lanes.count}" if value else f"vload{lanes.count}"
            return call(name, *arguments, expression(str(part)), run.first)
        index = None
        if mask and run.wraps and run.index:
            index = run.index.type.plain
            arguments += [run.base, lanes.view(run.index, part, 0)]
        else:
            arguments.append(shifted(run.first, part * lanes.count))
        arguments += [expression("$m", m=mask[part])] if mask else []
        access = Access(vector, run.space, bool(value), manner, bool(mask), index)
        return call(accessor(access, lanes.shop), *arguments)

    def spaced_load(self, access: tree.Expr, part: int) -> tree.Expr | None:
        """Elements a few apart, or in reverse, as wide loads of all that lies between the ends."""
        lanes, of = self._lanes, self._lanes.shapes.of
        if not isinstance(access, tree.Index) or not is_plain_element(access):
            return None
        base, stride = (
            access.base,
            shapes.offset(of(access.base), of(access.index), access.index.type).stride,
        )
        if (
            stride not in _SPACINGS
            or not isinstance(base.type, t.Pointer)
            or base.type.space == "private"
        ):
            return None
        if stride > 0 and variables.used(base) & lanes.written:
            return None  # the elements between may be other work-items' to write
        lanes.note(Work.GATHER if lanes.shop.target.is_gpu else Work.WIDE_ACCESS)
        lanes.tally.access_bytes.add(access.type.size or 4)
        first = shifted(expression("$p + $i", p=base, i=access.index), part * lanes.count * stride)
        return call(
            spaced_loader(lanes.vector_type(access.type), base.type.space, stride, lanes.shop),
            first,
        )

    def _manner(self, run: Run, stores: bool) -> Manner:
        is_regular = may_be_aligned(run, self._lanes.count, self.counters)
        if self._lanes.shop.target.is_gpu:
            return Manner.TESTED if is_regular and not self.misaligned else Manner.BUILTIN
        is_split = run.element.size < 4 if stores else not is_regular
        return Manner.PACKED if is_split else Manner.BUILTIN
