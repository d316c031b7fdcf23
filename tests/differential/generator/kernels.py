"""A whole kernel."""

import re

from ..case import Kernel
from . import buffers, declarations, grids, rows, statements, tiles
from . import types as t
from .scope import Body, Object, Scope

# Each kernel gets only some, so that they meet far more often than in one that has them all.
FEATURES = {
    "branches": 0.75,
    "loops": 0.6,
    "jumps": 0.55,
    "switches": 0.2,
    "side effects": 0.3,
    "helpers": 0.35,
    "pointers": 0.3,
    "structs": 0.2,
    "vectors": 0.25,
    "floats": 0.5,
    "64 bits": 0.4,
    "built-ins": 0.45,
    "gathers": 0.4,
    "arrays": 0.2,
    "atomics": 0.1,
    "halves": 0.05,
    "names": 0.25,
    "idioms": 0.35,
    "forwarding": 0.08,  # the kernel only calls a function, or another kernel
    "groups": 0.12,
    "tiles": 0.05,
    "run-time sizes": 0,
    "rows": 0.05,
    "columns first": 0.1,  # dimension 0 is the one that leaps through memory
    "digits": 0.05,  # a 1-D grid, taken apart with % and /
    "CUDA's ids": 0.05,
    "usual values": 0,  # most launches have the arguments that `constants` names
}


def kernel(random, file, name, shares, is_large):
    """Adds its text to the file. `shares` raises the chance of the features that a pass needs."""
    body = Body(random.randint(3, 9))
    scope = Scope(random, frozenset(), file, body, [])
    features = {feature for feature, share in (FEATURES | shares).items() if scope.chance(share)}
    scope.features = frozenset(features | ({"groups"} if "tiles" in features else set()))
    grid = grids.draw(scope, is_large)
    grids.coordinates(scope, grid)
    signature = _signature(scope, grid)
    own_rows, grid = rows.declare(scope, signature, grid) if scope.has("rows") else (None, grid)
    scope.emit("uint seen = i;")
    scope.objects.insert(1, Object("seen", t.UINT))
    if scope.has("idioms") and scope.chance(0.3):
        signature.flag()
    count = scope.pick((1, 1, 2)) * scope.has("tiles")
    declared = [tiles.declare(scope, signature, grid.group, f"tile{n}") for n in range(count)]
    if grid.group and scope.chance(0.15):
        scope.emit(f"if ({scope.pick(['m == 4', 'get_group_id(0) == 1'])}) return;")
    if not grid.group and scope.chance(0.4):
        scope.emit(
            f"if (!({grids.guard(scope, grid)})) return;"
            if scope.chance(0.5)
            else "if (x >= n) return;"
        )
    if not grid.group and scope.chance(0.25):
        with scope.block(f"if ({grids.guard(scope, grid)})") as inner:
            _work(inner, declared, own_rows)
    else:
        _work(scope, declared, own_rows)
    required = ""
    if grid.group and scope.chance(0.5):
        required = f"__attribute__((reqd_work_group_size{(*grid.group, 1, 1)[:3]}))\n"
    parameters = ", ".join(signature.parameters)
    head = f"{required}__kernel void {name}({parameters}) {{"
    if scope.has("forwarding") and not declared:
        # Only a kernel that is launched may declare local memory.
        inner = f"helper{1000 + len(file.parts)}"
        passed = ", ".join(re.search(r"\w+$", each)[0] for each in signature.parameters)
        inner_head = f"{scope.pick(['', '__kernel '])}void {inner}({parameters}) {{"
        file.parts.append("\n".join([inner_head, *body.lines, "}"]))
        body.lines = [f"    {inner}({passed});"]
    file.parts.append("\n".join([head, *body.lines, "}"]))
    return Kernel(name, signature.arguments, grid.launches)


def _signature(scope, grid):
    signature = buffers.Signature(scope, grid)
    signature.checksums()
    signature.scalars()
    scope.objects += scope.file.constants
    for n in range(scope.between(1, 2)):
        signature.input(f"in{n}")
    for n in range(scope.between(1, 2)):
        signature.output(f"out{n}")
    if scope.has("atomics"):
        signature.counters()
    if scope.has("halves"):
        signature.halves()
    return signature


def _work(scope, declared, own_rows):
    known = len(scope.objects)
    for _ in range(scope.between(1, 2)):
        declarations.variable(scope)
    for _ in range(scope.pick((1, 1, 2)) * scope.has("arrays")):
        declarations.array(scope)
    own = scope.objects[known:]
    if declared:
        tiles.phases(scope, declared)
        tiles.read_back(scope, declared)
    elif scope.has("groups"):
        # On a CPU, only a barrier makes work-items' stacks live at the same time.
        statements.sequence(scope, 2)
        tiles.barrier(scope)
    scope.jumps = ("return",)
    for _ in range(scope.pick((1, 1, 2)) if own_rows else 0):
        scope.body.budget -= 2
        rows.work(scope, own_rows)
    statements.sequence(scope, max(scope.body.budget, 1))
    for each in own:
        declarations.observe(scope, each)
    if scope.has("halves"):
        buffers.store_half(scope)
    scope.emit("sums[i] = seen;")
