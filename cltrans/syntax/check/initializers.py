"""Matching an initialiser's values to the objects that they fill."""

from dataclasses import replace

from cltrans.syntax import tree
from cltrans.syntax import types as t
from cltrans.syntax.check.conversions import assigned, value_type
from cltrans.syntax.visit import as_written, update


def initialized(value: tree.Expr, type_: t.Type) -> tree.Expr:
    """Convert each value of an initialiser. A list's type has an open array length filled in."""
    written = as_written(value)
    if isinstance(written, tree.InitList):
        return _braced(written, type_)
    if isinstance(type_, t.Array):
        if not isinstance(written, tree.Literal) or written.value is not None:
            raise written.error("an array needs an initialiser in braces")
        return written
    return assigned(value, type_)


def _slot(aggregate: t.Type, position: int) -> t.Type | None:
    """The type of an aggregate's member at `position`, or None past its end."""
    if isinstance(aggregate, t.Array):
        fits = aggregate.length is None or position < aggregate.length
        return aggregate.element if fits else None
    if isinstance(aggregate, t.Record):
        fields = aggregate.layout.fields or []
        return fields[position][1] if position < len(fields) else None
    return aggregate if position == 0 else None


def _position(aggregate: t.Type, step: str | int) -> int | None:
    if isinstance(step, int):
        return step if isinstance(aggregate, t.Array) else None
    fields = (aggregate.layout.fields or []) if isinstance(aggregate, t.Record) else []
    return next((n for n, (name, _) in enumerate(fields) if name == step), None)


def _braced(values: tree.InitList, type_: t.Type) -> tree.InitList:
    if isinstance(type_, t.Unknown):
        return values
    if isinstance(type_, t.Vector):
        return update(values, items=vector_parts(values.items, type_), type=type_.plain)
    if (text := _braced_string(values, type_)) and isinstance(type_, t.Array):
        is_open = type_.length is None and type_.bound is None
        return update(values, type=replace(type_, length=text.type.size) if is_open else type_)
    # One entry for each aggregate that is being filled, as inner braces may be left out.
    cursor: list[tuple[t.Type, int]] = [(type_, 0)]
    items, length = [], 0
    for item in values.items:
        if isinstance(item, tree.Designated):
            cursor = _designated(item, type_)
        value = item.value if isinstance(item, tree.Designated) else item
        if slot := _descend(cursor, as_written(value)):
            length = max(length, cursor[0][1] + 1)
            value = initialized(value, slot)
            _advance(cursor)
        designated = isinstance(item, tree.Designated)
        items.append(update(item, value=value, type=value.type) if designated else value)
    if isinstance(type_, t.Array) and type_.length is None and type_.bound is None:
        type_ = replace(type_, length=length)
    return update(values, items=tuple(items), type=type_.plain)


def _braced_string(values: tree.InitList, type_: t.Type) -> tree.Expr | None:
    """The string, if the list is one string that fills a character array.

    In `char s[] = {"text"}` the string fills the array, not its first element.
    """
    only = as_written(values.items[0]) if len(values.items) == 1 else None
    is_text = isinstance(type_, t.Array) and type_.element in (t.CHAR, t.UCHAR)
    return only if is_text and isinstance(only, tree.Literal) and only.value is None else None


def placements(values: tree.InitList) -> dict[tuple[tuple[t.Type, int], ...], tree.Expr]:
    """Each value of a typed list, by its path: the aggregates around it and its place in each."""
    found: dict[tuple[tuple[t.Type, int], ...], tree.Expr] = {}
    if text := _braced_string(values, values.type):
        return {(): text}
    cursor: list[tuple[t.Type, int]] = [(values.type, 0)]
    for item in values.items:
        if isinstance(item, tree.Designated):
            cursor = _designated(item, values.type)
        value = as_written(item.value if isinstance(item, tree.Designated) else item)
        if slot := _descend(cursor, value):
            path = tuple(cursor)
            if isinstance(item, tree.Designated) or isinstance(slot, t.Array | t.Record):
                found = {p: v for p, v in found.items() if p[: len(path)] != path}  # overridden
            if isinstance(value, tree.InitList) and isinstance(slot, t.Array | t.Record):
                found |= {path + inner: each for inner, each in placements(value).items()}
            else:
                found[path] = value
            _advance(cursor)
    return found


def _designated(item: tree.Designated, type_: t.Type) -> list[tuple[t.Type, int]]:
    cursor = []
    steps = list(item.path)
    while steps:
        step = steps.pop(0)
        position = _position(type_, step)
        if position is None and (position := _anonymous_holder(type_, step)) is not None:
            steps.insert(0, step)
        inner = None if position is None else _slot(type_, position)
        if position is None or inner is None:
            raise item.error(f"there is no member '{step}' to initialise")
        cursor.append((type_, position))
        type_ = inner
    return cursor


def _anonymous_holder(record: t.Type, name: str | int) -> int | None:
    fields = (record.layout.fields or []) if isinstance(record, t.Record) else []
    inner = ((n, member) for n, (own, member) in enumerate(fields) if not own)
    return next((n for n, m in inner if isinstance(m, t.Record) and m.member(str(name))), None)


def _descend(cursor: list[tuple[t.Type, int]], value: tree.Expr) -> t.Type | None:
    slot = _slot(*cursor[-1])
    while isinstance(slot, t.Array | t.Record) and not isinstance(value, tree.InitList):
        is_string = isinstance(value, tree.Literal) and value.value is None
        if value.type == slot or (is_string and _slot(slot, 0) in (t.CHAR, t.UCHAR)):
            break
        cursor.append((slot, 0))
        slot = _slot(slot, 0)
    return slot


def _advance(cursor: list[tuple[t.Type, int]]) -> None:
    while True:
        aggregate, position = cursor.pop()
        is_union = isinstance(aggregate, t.Record) and aggregate.layout.keyword == "union"
        if not cursor or (not is_union and _slot(aggregate, position + 1)):
            cursor.append((aggregate, position + 1))
            return


def vector_parts(parts: tuple[tree.Expr, ...], vector: t.Vector) -> tuple[tree.Expr, ...]:
    """The parts of a vector literal, converted.

    Scalars convert to the element type; shorter vectors go in as they are.
    """
    return tuple(
        as_written(part)
        if isinstance(value_type(part), t.Vector)
        else initialized(part, vector.element)
        for part in parts
    )
