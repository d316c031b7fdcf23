"""The service of `record`, and what the command makes of its files afterwards."""

from collections import defaultdict
from functools import partial
from math import prod
from pathlib import Path

import numpy as np
import pyopencl as cl

from cltrans.errors import Error, UsageError
from cltrans.intercept.news import LeftAlone, Remark, Saved, Shape
from cltrans.intercept.reading import options_of
from cltrans.intercept.server import Tell
from cltrans.intercept.session import Run, run_under_layer
from cltrans.intercept.shapes import Argument, Known, Shapes
from cltrans.intercept.times import Total, by_shape, commands_in
from cltrans.launches.host import HostArgument, HostLaunch, LocalBytes, as_the_kernel_sees
from cltrans.launches.images import HostImage, HostSampler
from cltrans.launches.overlaps import Extent
from cltrans.launches.saving import note_use, remove_launches, save_launch
from cltrans.plan.parameters import Parameter

_FIRST_SHAPES = 8  # of a kernel; a later one must be twice as large as these in some respect
_MOST_KEPT = 4
_LEAST_SHARE, _NOTABLE_SHARE = 0.02, 0.25  # of its kernel's time
_NEGLIGIBLE_SECONDS = 1e-3


class Recording(Shapes):
    def __init__(self, folder: Path, tell: Tell) -> None:
        super().__init__(tell)
        self._folder = folder
        self._taken: dict[str, dict[str, list[int]]] = defaultdict(dict)  # sizes, by id and shape

    def wants(self, shape: Shape) -> bool:
        taken, sizes = self._taken[shape.id], [prod(shape.global_size), *shape.steering.values()]
        largest = map(max, zip(*taken.values(), strict=True))
        is_larger = any(size >= 2 * most > 0 for size, most in zip(sizes, largest, strict=False))
        if shape.shape in taken or not sizes[0] or (len(taken) >= _FIRST_SHAPES and not is_larger):
            return False
        taken[shape.shape] = sizes
        return True

    def save(self, known: Known, shape: Shape, arguments: list[Argument]) -> None:
        try:
            launch, kernel = _host_launch(known, shape, arguments), known.kernel
            path = save_launch(
                launch, known.plan, kernel.source, options_of(kernel), self._folder, shape.shape
            )
        except (Error, TypeError, ValueError) as error:
            self.tell(LeftAlone(shape.id, str(error)))
        else:
            self.tell(Saved(shape.id, shape.shape, path))


def recorded(command: list[str], folder: Path) -> tuple[Run, dict[Path, Total]]:
    """The run, and each launch file with the count and time of the launches that it stands for."""
    run = run_under_layer(command, partial(Recording, folder), is_timed=True)
    totals = by_shape(commands_in(run.times))
    kept = _settled(run.news, totals)
    run.news += _remarks_on_the_rest(run, totals, kept)
    return run, kept


def _remarks_on_the_rest(
    run: Run, totals: dict[tuple[str, str], Total], kept: dict[Path, Total]
) -> list[Remark]:
    """On the kernels whose files stand for too little of their time."""
    saved, found = [each for each in run.news if isinstance(each, Saved)], []
    for id_ in dict.fromkeys(each.id for each in saved):
        whole = sum(total.seconds for (own, _), total in totals.items() if own == id_)
        rest = whole - sum(kept[x.path].seconds for x in saved if x.id == id_ and x.path in kept)
        if rest > max(_NOTABLE_SHARE * whole, _NEGLIGIBLE_SECONDS):
            text = f"{run.kernels[id_].name} has too many shapes of launch to keep them all"
            found.append(Remark(f"{text}; those with no file take {rest / whole:.0%} of its time"))
    return found


def _settled(news: list[object], totals: dict[tuple[str, str], Total]) -> dict[Path, Total]:
    """Keep the launches that matter, each with its count and its time, and delete the others."""
    items = {x.key: prod(x.global_size) for x in news if isinstance(x, Shape)}
    by_kernel: dict[str, list[Saved]] = defaultdict(list)
    for each in news:
        if isinstance(each, Saved):
            by_kernel[each.id].append(each)
    kept: dict[Path, Total] = {}
    for saved in by_kernel.values():
        own = {each: totals.get(each.key, Total()) for each in saved}
        whole, most = sum(x.seconds for x in own.values()), max(items[x.key] for x in saved)
        worthy = [
            each
            for each, total in own.items()
            if total.seconds >= _LEAST_SHARE * whole
            and (total.seconds >= _NEGLIGIBLE_SECONDS or items[each.key] == most)
        ]
        for each in sorted(worthy or saved, key=lambda each: -own[each].seconds)[:_MOST_KEPT]:
            kept[each.path] = own[each]
    remove_launches({each.path for saved in by_kernel.values() for each in saved} - kept.keys())
    for path, total in kept.items():
        note_use(path, total.count, total.seconds)
    return kept


def _host_launch(known: Known, shape: Shape, arguments: list[Argument]) -> HostLaunch:
    copies: dict[str, HostArgument] = {}
    extents: dict[str, Extent] = {}
    firsts: dict[object, HostArgument] = {}
    contents: dict[int, bytes] = {}
    for parameter, each in zip(known.plan.parameters, arguments, strict=True):
        if each.role == "s":
            copies[parameter.name] = HostSampler.of_numbers(*each.facts)
        elif each.role not in "bi":
            copies[parameter.name] = LocalBytes(*each.facts) if each.role == "l" else each.content
        elif not (handle := each.facts[0]):
            copies[parameter.name] = None
        else:
            _, memory, start, size = each.facts[:4]
            if not (content := contents.setdefault(handle, each.content)):
                raise UsageError(f"'{parameter.name}' could not be copied")
            key = handle, each.role == "b" and parameter.element
            copies[parameter.name] = firsts.setdefault(key, _memory(parameter, each, content))
            is_placed = size > 0
            extents[parameter.name] = Extent(
                memory if is_placed else -handle, start, start + max(size, 1)
            )
    grids = shape.global_size, shape.local_size, shape.global_offset
    return HostLaunch.of(grids, copies, extents)


def _memory(parameter: Parameter, argument: Argument, content: bytes) -> HostArgument:
    if argument.role == "i":
        order, channel_type, kind, *region = argument.facts[4:]
        return HostImage.of_bytes(cl.ImageFormat(order, channel_type), kind, region, content)
    dtype = np.dtype(parameter.dtype or "u1")
    array = np.frombuffer(content, "u1" if len(content) % dtype.itemsize else dtype)
    return as_the_kernel_sees(array, parameter)
