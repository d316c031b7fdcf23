"""The types and small functions that the pooled kernels of one file share."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from typing import TypeVar, cast

from cltrans import toolkit as tk
from cltrans.toolkit import statement, symbols, tree
from cltrans.toolkit import types as t

from ..options import Options
from ..stacks import LANES

S = TypeVar("S", bound=tree.Stmt)

_SLOT = {
    "local": """size_t $name(void) {{
        size_t row = get_local_id(2) * get_local_size(1) + get_local_id(1);
        return row * get_local_size(0) + get_local_id(0);
    }}""",
    "global": """size_t $name(void) {{
        size_t slot = get_group_id(2) * get_num_groups(1) + get_group_id(1);
        slot = slot * get_num_groups(0) + get_group_id(0);
        slot = slot * get_local_size(2) + get_local_id(2);
        slot = slot * get_local_size(1) + get_local_id(1);
        return slot * get_local_size(0) + get_local_id(0);
    }}""",
}
_OF = {
    False: """$Stack $name({space} void *pool, ulong bytes) {{
        {space} uchar *top = ({space} uchar *)pool + $slot() * bytes;
        $Stack stack = {{top, top + bytes}};
        return stack;
    }}""",
    True: """$Stack $name({space} void *pool, ulong bytes, ulong size) {{
        {space} uchar *block = ({space} uchar *)pool + $slot() / $LANES * $LANES * bytes;
        {space} uchar *top = block + $slot() % $LANES * size;
        $Stack stack = {{top, top + $LANES * bytes}};
        return stack;
    }}""",
}
_TAKE = """{space} void *$name($Stack *stack, long count, ulong size{parameters}) {{
    {space} uchar *array = stack->{top};
    {check}
    if (count > 0)
        stack->{top} += {step};
    return array;
}}"""
_CHECK = """ulong left = (stack->{end} - array){per_item};
    if (count > (long)(left / size)) {{
        ulong needed = mad_sat((ulong)count, size, status->bytes - left);
        atomic_max(status->needed, convert_uint_sat(needed));
        status->failed = true;
        return 0;
    }}"""
_STATUS = """typedef struct {{
    ulong bytes; __global uint *needed; __local int *vote; bool failed;
}} {name};"""
_VOTE = """bool $name($Status *status) {{
    barrier(CLK_LOCAL_MEM_FENCE);
    if (status->failed)
        atomic_or(status->vote, 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    status->failed = *status->vote;
    return status->failed;
}}"""
_SHARE = """size_t $name(uint along, ulong size, int next) {{
    return get_global_offset(along) + (get_group_id(along) + next) * size / get_num_groups(along);
}}"""
_EXTENT = "long $name(long length) {{ return length > 0 ? length : 0; }}"


class Support:
    """Each piece is made when it is first asked for."""

    def __init__(self, options: Options, names: tk.Names, macros: frozenset[str]) -> None:
        self.options, self.names = options, names
        fields = tk.Names(macros)
        self._top, self._end = fields.fresh(options.stack_top), fields.fresh(options.stack_end)
        self._pieces: dict[object, tree.Stmt] = {}
        self._helpers: dict[tuple[str, str], tree.Function] = {}
        self._entries: set[str] = set()
        self._first_layout: dict[str, bool] = {}

    def fork(self) -> "Support":
        """For an attempt that may be given up."""
        other = copy(self)
        other.names, other._entries = self.names.fork(), set(self._entries)
        other._pieces, other._helpers = dict(self._pieces), dict(self._helpers)
        return other

    def placed(self, module: tree.Module) -> tree.Module:
        """With every piece ahead of the first new function."""
        pieces = self._pieces.values()
        placed = set(pieces)
        items = [item for item in module.items if item not in placed]
        new = self._entries | self.helper_names
        at = next(n for n, i in enumerate(items) if isinstance(i, tree.Function) and i.name in new)
        return replace(module, items=(*items[:at], *pieces, *items[at:]))

    @property
    def helper_names(self) -> set[str]:
        return {helper.name for helper in self._helpers.values()}

    def entry_name(self, wanted: str) -> str:
        self._entries.add(name := self.names.fresh(wanted))
        return name

    def helper(self, unnamed: tree.Function, wanted: str) -> tuple[tree.Function, bool]:
        """The helper under a name of its own, and whether it is new or an equal one's."""
        key = wanted, tk.as_text(unnamed)
        is_new = key not in self._helpers
        if is_new:
            symbol = replace(unnamed.symbol, name=self.names.fresh(wanted))
            self._helpers[key] = replace(unnamed, symbol=symbol)
        return self._helpers[key], is_new

    @property
    def functions(self) -> list[tree.Function]:
        return [piece for piece in self._pieces.values() if isinstance(piece, tree.Function)]

    @property
    def lanes(self) -> symbols.Symbol:
        comment = "Interleaved stacks come in blocks of this many, so neighbouring elements of\n"
        comment += "one work-item's array lie this far apart."
        text = f"__constant long {{name}} = {LANES};"
        return self._declared("lanes", "POOL_LANES", text, comment)

    def stack_type(self, space: str) -> t.Type:
        wanted = self.options.stack_type or f"{space}_stack"
        text = f"typedef struct {{{{ __{space} uchar *{self._top}, *{self._end}; }}}} {{name}};"
        comment = f"The free part of a work-item's stack in {space} memory. A function takes its\n"
        comment += "arrays from a copy of its own, so they are free again when it returns."
        return _named(self._declared(("stack", space), wanted, text, comment))

    @property
    def status_type(self) -> t.Type:
        comment = "A work-item whose stack overflows tells the host what it needed, and gives up."
        return _named(self._declared("status", "pool_status", _STATUS, comment))

    def aliased_type(self, element: t.Type) -> t.Type:
        assert isinstance(element, t.Scalar | t.Vector)
        text = f"typedef {element.name} __attribute__((may_alias)) {{name}};"
        comment = f"{element.name}, in bytes that other types use at other times."
        return _named(
            self._declared(("aliased", element), f"aliased_{element.name}", text, comment)
        )

    def stack_of(self, space: str, interleaved: bool) -> tree.Function:
        slot = self._function(f"{space}_slot", _SLOT[space], "Which stack is this work-item's.")
        holes = self._holes(space, interleaved) | {"slot": slot.symbol}
        wanted = self._named_for_layout(f"{_name(self.stack_type(space))}_of", interleaved)
        return self._function(wanted, _OF[interleaved], "", {"space": f"__{space}"}, holes)

    def take(self, space: str, interleaved: bool, checked: bool) -> tree.Function:
        holes = self._holes(space, interleaved) | ({"Status": self.status_type} if checked else {})
        check = _CHECK.format(end=self._end, per_item=" / $LANES" * interleaved)
        rounded = "(count * size + alignment - 1) / alignment * alignment"
        words = {
            "space": f"__{space}",
            "top": self._top,
            "parameters": ", ulong alignment" * (not interleaved) + ", $Status *status" * checked,
            "check": check * checked,
            "step": "count * size * $LANES" if interleaved else rounded,
        }
        wanted = f"{_name(self.stack_type(space))}_{'try' if checked else 'take'}"
        return self._function(self._named_for_layout(wanted, interleaved), _TAKE, "", words, holes)

    @property
    def vote(self) -> tree.Function:
        comment = "Before a barrier, a group must give up as a whole or not at all."
        return self._function(
            "pool_group_failed", _VOTE, comment, holes={"Status": self.status_type}
        )

    @property
    def share(self) -> tree.Function:
        comment = "Where this group's share of the original ids starts, or the next group's."
        return self._function("pool_share", _SHARE, comment)

    @property
    def extent(self) -> tree.Function:
        return self._function("pool_extent", _EXTENT, "")

    def _named_for_layout(self, stem: str, interleaved: bool) -> str:
        """The layout that comes first has the short name."""
        if self._first_layout.setdefault(stem, interleaved) == interleaved:
            return stem
        return f"{stem}_{'interleaved' if interleaved else 'contiguous'}"

    def _holes(self, space: str, interleaved: bool) -> dict[str, tk.Hole]:
        return {"Stack": self.stack_type(space), **({"LANES": self.lanes} if interleaved else {})}

    def _function(
        self,
        wanted: str,
        template: str,
        comment: str,
        words: dict[str, str] | None = None,
        holes: dict[str, tk.Hole] | None = None,
    ) -> tree.Function:
        text = template.format(**words or {})
        return self._piece(
            wanted, wanted, comment, lambda name: tk.function(text, name=name, **holes or {})
        )

    def _declared(self, key: object, wanted: str, template: str, comment: str) -> symbols.Symbol:
        piece = self._piece(
            key, wanted, comment, lambda name: statement(template.format(name=name))
        )
        assert isinstance(piece, tree.Declaration)
        return piece.declarators[0].symbol

    def _piece(self, key: object, wanted: str, comment: str, make: Callable[[str], S]) -> S:
        if key not in self._pieces:
            self._pieces[key] = replace(make(self.names.fresh(wanted)), comment=comment)
        return cast(S, self._pieces[key])


def _named(typedef: symbols.Symbol) -> t.Type:
    assert isinstance(typedef, symbols.Typedef)
    return replace(typedef.type, alias=typedef)


def _name(type_: t.Type) -> str:
    assert type_.alias
    return type_.alias.name
