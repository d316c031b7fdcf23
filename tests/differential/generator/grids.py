"""A kernel's launches, and the variables that tell a work-item where it is."""

from dataclasses import dataclass
from math import prod

from ..case import Launch
from . import types as t
from .scope import Object

_GROUPS = [
    (32,),
    (32,),
    (64,),
    (48,),
    (16,),
    (16, 4),
    (8, 8),
    (32, 2),
    (16, 16),
    (8, 2, 2),
    (16, 2, 3),
]
_INT_MAX = 2**31 - 1
USUAL_VALUES = {"m": 3, "u": 5}


@dataclass(frozen=True)
class Grid:
    launches: list[Launch]
    group: tuple[int, ...] | None  # of every launch, where the kernel depends on it
    extents: tuple[int, ...]  # of the coordinates, in any launch
    is_relative: bool  # whether the coordinates start at 0 whatever the offset
    has_digits: bool = False  # whether they are those of one id

    @property
    def items(self):
        return prod(self.extents)


def draw(scope, is_large):
    """A large grid is one for which an automatic width on a GPU is worth taking."""
    group = scope.pick(_GROUPS) if scope.has("groups") else None
    has_digits = scope.has("digits") and not group
    ranks = (2, 2, 3) if has_digits or scope.has("columns first") else (1, 1, 2, 2, 2, 3)
    rank = len(group) if group else scope.pick(ranks)
    is_relative, shapes = (scope.chance(0.3) or scope.has("CUDA's ids")) and not has_digits, []
    for _ in range(3):
        if group:
            local = list(group)
            sizes = [n * scope.between(1, 3 if prod(group) < 100 else 2) for n in group]
        else:
            sizes = [scope.pick([scope.between(1, 20), scope.between(20, 150), 64, 96])]
            sizes += [scope.between(1, 9), scope.between(1, 3)][: rank - 1]
            if is_large and not shapes:
                sizes[0] = -(-4200 // prod(sizes[1:]) // 16) * 16
            local = [scope.pick([n for n in range(1, 7) if size % n == 0]) for size in sizes]
            local = local if scope.chance(0.4) else None
        offset = [scope.between(0, 5) for _ in sizes] if scope.chance(0.5) else None
        offset = None if scope.has("CUDA's ids") and not shapes else offset
        if offset and is_relative and scope.chance(0.3):
            offset[0] = _INT_MAX - sizes[0] + scope.pick((-1, 0, 1, 9, 2**31))
        starts = [0] * rank if is_relative or not offset else offset
        shapes.append((sizes, local, offset, [a + b for a, b in zip(starts, sizes, strict=True)]))
    extents = [max(ends[along] for *_, ends in shapes) for along in range(rank)]
    extents[0] += -extents[0] % 16 if scope.chance(0.5) else 0  # rows that stay aligned
    launches = []
    for sizes, local, offset, ends in shapes:
        n = max(ends[0] - scope.pick((0, 0, 1, 2, 5, ends[0] // 2)), 0)
        scalars = [n, scope.between(1, 4), extents[0], scope.between(-9, 9)]
        if scope.has("usual values") and len(launches) < 2:
            scalars[1], scalars[3] = USUAL_VALUES.values()
        if has_digits:
            sizes, local, offset = _line(scope, extents)
        elif not group and rank > 1 and launches and scope.chance(0.1):
            sizes, local, offset = (each and each[:-1] for each in (sizes, local, offset))
        launches.append(Launch(sizes, local, offset, scalars, scope.between(0, 9999)))
    return Grid(launches, group, tuple(extents), is_relative, has_digits)


def _line(scope, extents):
    """A 1-D launch, which may start late or end within a row."""
    start, items = scope.between(0, 1) * scope.chance(0.2), prod(extents)
    size = max(items - start - scope.pick((0, 0, 1, scope.between(0, items))), 1)
    local = scope.pick([None, [scope.pick([n for n in range(1, 7) if size % n == 0])]])
    return [size], local, [start] if start and size < items else None


def _digits(scope, grid, spelling):
    """The coordinates, from one id."""
    scope.emit(f"{spelling} whole = get_global_id(0);")
    width, height = scope.pick(["w", "w", grid.extents[0]]), grid.extents[1]
    x = scope.pick([f"whole % {width}", f"whole - whole / {width} * {width}"])
    if len(grid.extents) == 2:
        return [x, f"whole / {width}"]
    y = scope.pick([f"whole / {width} % {height}", f"whole % ({width} * {height}) / {width}"])
    return [x, y, scope.pick([f"whole / {width} / {height}", f"whole / ({width} * {height})"])]


def _known(name, low, high, type_=t.INT):
    return Object(name, type_, is_writable=False, bounds=(low, high))


def coordinates(scope, grid):
    """Declares `i`, which no two work-items share. The arguments `n`, `m` and `w` come into sight."""
    type_ = scope.pick([t.INT, t.INT, t.INT, t.UINT, t.LONG, t.ULONG])
    spelling = "size_t" if type_ == t.ULONG else type_.name
    names, known = "xyz"[: len(grid.extents)], []
    digits = _digits(scope, grid, spelling) if grid.has_digits else None
    for along, name in enumerate(names):
        value = digits[along] if digits else f"get_global_id({along})"
        if grid.is_relative and (scope.has("CUDA's ids") or (grid.group and scope.chance(0.6))):
            value = f"get_group_id({along}) * get_local_size({along}) + get_local_id({along})"
        elif grid.is_relative:
            value += f" - get_global_offset({along})"
        scope.emit(f"{'const ' * scope.chance(0.3)}{spelling} {name} = {value};")
        known.append(_known(name, 0, grid.extents[along] - 1, type_))
    height = grid.extents[1] if len(names) > 1 else 1
    indices = ["x", "y * w + x", f"(z * {height} + y) * w + x"]
    if scope.has("columns first"):
        indices[1:] = f"x * {height} + y", f"(x * {height} + y) * {grid.extents[-1]} + z"
    scope.emit(f"{spelling} i = {indices[len(names) - 1]};")
    width = grid.extents[0]
    scope.objects += [_known("i", 0, grid.items - 1, type_), *known]
    scope.objects += [_known("n", 0, width), _known("m", 1, 4), _known("w", width, width)]
    if grid.group:
        _local_coordinates(scope, grid.group)
    queries = ["get_global_size", "get_global_id", "get_global_offset"]
    queries += ["get_group_id", "get_num_groups", "get_local_size", "get_local_id"] * bool(
        grid.group
    )
    if scope.chance(0.4):
        along = scope.between(0, len(names) - 1) if scope.chance(0.8) else f"m % {len(names)}"
        query = f"(ulong){scope.pick(queries)}({along})"
        query = query if scope.chance(0.9) else "(ulong)get_work_dim()"
        scope.objects.append(Object(query, t.ULONG, is_writable=False))


def _local_coordinates(scope, group):
    for along, size in enumerate(group):
        scope.emit(f"int l{'xyz'[along]} = get_local_id({along});")
        scope.objects.append(_known(f"l{'xyz'[along]}", 0, size - 1))
    across = scope.pick([group[0], "get_local_size(0)"])
    forms = ["lx", f"ly * {across} + lx", f"(lz * {group[1 % len(group)]} + ly) * {across} + lx"]
    scope.emit(f"int lid = {forms[len(group) - 1]};")
    scope.objects.append(_known("lid", 0, prod(group) - 1))


def guard(scope, grid):
    """A test that most work-items pass, as in `if (x < n)`."""
    forms = ["x < n", "x < n", "n > x", "x + 1 < n", "x >= 1 && x < n", "x != m", "x - m < n"]
    forms += ["x < n && y != 1", "y > 0 && x <= n - 2"] * (len(grid.extents) > 1)
    return scope.pick(forms)
