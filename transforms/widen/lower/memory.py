"""Loads and stores of neighbouring elements, as wide accesses."""

from cltrans import toolkit as tk
from cltrans.toolkit import expression, tree, variables
from cltrans.toolkit import types as t

from ..tally import Work
from .addresses import SHUFFLED_STRIDES, Strided, is_plain_element
from .alignment import LoopAlignment, may_be_aligned
from .lanes import Lanes, Mask, shifted
from .runs import masked_gatherer, run_loader
from .support import AccessForm, Accessor, accessor, interleaved_storer, strided_loader

_MOST_WHOLE_LANES = 4  # PoCL may do the arithmetic on a longer `vloadN` two lanes at a time


class Memory:
    def __init__(self, lanes: Lanes) -> None:
        self._lanes, self._codegen = lanes, lanes.codegen
        self.alignment: LoopAlignment | None = None  # while lowering a loop's aligned version
        self.in_squares: dict[tuple[tree.Expr, int], tree.Expr] = {}  # by access and part
        self.misaligned = False  # while lowering its other version

    def contiguous(
        self, access: Strided, part: int, mask: Mask | None, value: tree.Expr | None = None
    ) -> tree.Expr:
        """A load of one part's elements, or a store if there is a value."""
        lanes, vector = self._lanes, self._lanes.vector_type(access.node.type)
        lanes.note(Work.WIDE_ACCESS)
        lanes.note(Work.MASKED_ACCESS, bool(mask))
        lanes.tally.access_bytes.add(vector.element.size)
        lanes.tally.note_wrapping(vector, access.wraps)
        if not mask and self.alignment and self.alignment.prove(access, vector):
            pointer = t.Pointer(vector.qualified(access.qualifiers))
            whole = expression("*($A)$p", A=pointer, p=self._address(access, part))
            return expression("$whole = $v", whole=whole, v=value) if value else whole
        form, arguments = self._form(access, vector, bool(value)), [value] if value else []
        if not mask and form is AccessForm.VLOAD:
            name = f"vstore{lanes.count}" if value else f"vload{lanes.count}"
            return tk.call(name, *arguments, expression(str(part)), access.first)
        index = None
        if mask and access.wraps and access.index:
            index = access.index.type.plain
            arguments += [access.base, lanes.view(access.index, part, 0)]
        else:
            arguments.append(self._address(access, part))
        arguments += _active(mask, part)
        wanted = Accessor(vector, access.qualifiers.space, bool(value), form, bool(mask), index)
        return tk.call(accessor(wanted, self._codegen), *arguments)

    def strided_load(self, access: Strided, part: int, mask: Mask | None) -> tree.Expr | None:
        """Elements a few apart, or in reverse, as wide loads of all that lies between the ends."""
        lanes, space = self._lanes, access.qualifiers.space
        if access.stride not in SHUFFLED_STRIDES or space in (None, "private"):
            return None
        # An inactive first lane's subscript may have wrapped, so its address is no guide.
        if mask and (access.wraps or not self._codegen.target.has_vector_registers):
            return None
        if access.stride > 0 and variables.used(access.base) & lanes.written:
            return None  # the elements between may be other work-items' to write
        vector = lanes.vector_type(access.node.type)
        # A GPU splits these loads into their elements again.
        lanes.note(Work.WIDE_ACCESS, not self._codegen.target.needs_aligned_vectors)
        lanes.tally.access_bytes.add(vector.element.size)
        lanes.tally.note_wrapping(vector, access.wraps)
        is_split = self._codegen.target.has_vector_registers and _is_split(vector)
        form = AccessForm.PACKED if is_split else AccessForm.VLOAD
        wanted = Accessor(vector, space, False, form, bool(mask))
        loader = strided_loader(wanted, access.stride, self._codegen)
        return tk.call(loader, self._address(access, part), *_active(mask, part))

    def is_by_subscript(self, load: tree.Expr) -> bool:
        """Whether a CPU can load it from one pointer and a vector of subscripts."""
        lanes = self._lanes
        if not (self._codegen.target.has_vector_registers and isinstance(load, tree.Index)):
            return False
        is_shared = isinstance(load.base.type, t.Pointer) and load.base.type.space != "private"
        is_plain = is_shared and is_plain_element(load) and lanes.shapes.of(load.base).is_uniform
        return is_plain and tk.shapes.is_index_type(load.index.type)

    def masked_gather(self, load: tree.Index, index: tree.Expr, part: int, mask: Mask) -> tree.Expr:
        assert isinstance(index.type, t.Vector) and isinstance(load.base.type, t.Pointer)
        lanes, vector = self._lanes, self._lanes.vector_type(load.type)
        lanes.tally.per_lane |= dict.fromkeys([load] if load.origin else [])
        wanted = Accessor(vector, load.base.type.space, False, AccessForm.VLOAD, masked=True)
        gatherer = masked_gatherer(wanted, lanes.vector_type(index.type.element), self._codegen)
        return tk.call(gatherer, load.base, index, *_active(mask, part))

    def run_load(
        self, load: tree.Index, index: tree.Expr, part: int, mask: Mask | None
    ) -> tree.Expr:
        """A load that `is_mostly_a_run`, from the vector of its subscripts."""
        assert isinstance(index.type, t.Vector) and isinstance(load.base.type, t.Pointer)
        vector, tally = self._lanes.vector_type(load.type), self._lanes.tally
        self._lanes.note(Work.WIDE_ACCESS)
        tally.access_bytes.add(vector.element.size)
        tally.note_wrapping(vector, index.type.element.bits == 32)
        wanted = Accessor(vector, load.base.type.space, False, AccessForm.PACKED, bool(mask))
        loader = run_loader(wanted, self._lanes.vector_type(index.type.element), self._codegen)
        return tk.call(loader, load.base, index, *_active(mask, part))

    def interleaved_store(self, first: Strided, part: int, values: list[tree.Expr]) -> tree.Expr:
        """`values` go to `first` and to the elements after it, and so leave no gaps."""
        vector = self._lanes.vector_type(first.node.type)
        wanted = Accessor(vector, first.qualifiers.space, True, self._form(first, vector, True))
        self._lanes.tally.note_wrapping(vector, first.wraps)
        storer = interleaved_storer(wanted, first.stride, self._codegen)
        return tk.call(storer, *values, self._address(first, part))

    def _address(self, access: Strided, part: int) -> tree.Expr:
        return shifted(access.first, part * self._lanes.count * access.stride)

    def _form(self, access: Strided, vector: t.Vector, stores: bool) -> AccessForm:
        def is_regular() -> bool:
            found = self._lanes.accesses.get(access.node)
            return found is None or may_be_aligned(found, vector)

        if self._codegen.target.needs_aligned_vectors:
            return AccessForm.ALIGNED if not self.misaligned and is_regular() else AccessForm.VLOAD
        is_split = _is_split(vector) or not (stores or is_regular())
        return AccessForm.PACKED if is_split else AccessForm.VLOAD


def _is_split(vector: t.Vector) -> bool:
    return vector.element.size < 4 or vector.length > _MOST_WHOLE_LANES


def _active(mask: Mask | None, part: int) -> list[tree.Expr]:
    return [expression("$m", m=mask[part])] if mask else []
