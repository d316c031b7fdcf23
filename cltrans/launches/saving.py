"""Saving a launch with its data, so that `compare` and `tune` can repeat it."""

import io
import re
from collections.abc import Collection
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import numpy as np

from cltrans.errors import UsageError
from cltrans.files import write_whole
from cltrans.launches.file import LaunchFile, launch_text, with_use
from cltrans.launches.host import HostArgument, HostLaunch, LocalBytes
from cltrans.launches.images import HostImage, HostSampler
from cltrans.location import decode, encode
from cltrans.plan.parameters import Parameter
from cltrans.plan.variants import LaunchPlan

_ARRAY = re.compile(r"[0-9a-f]{32}\.npy")


def save_launch(
    launch: HostLaunch,
    plan: LaunchPlan,
    text: str,
    options: tuple[str, ...],
    folder: Path,
    shape: str = "",
) -> Path:
    """Write the source `text`, each array and the launch file, and give the path of the last.

    An array's name comes from its contents, so no launch file can get another's by accident.
    """
    source = f"{_digest(text)}.cl"
    stem = f"{plan.kernel[:100]}-{_digest(ascii([text, options, shape]))}"
    write_whole(folder / source, encode(text))
    first_names: dict[int, str] = {}
    described: dict[str, object] = {}
    for parameter, value in zip(plan.parameters, launch.arguments.values(), strict=True):
        first = first_names.setdefault(id(value), parameter.name)
        if isinstance(value, np.ndarray | HostImage) and first != parameter.name:
            described[parameter.name] = {"same_as": first}
        else:
            described[parameter.name] = _described(parameter, value, folder)
    for number, block in enumerate(launch.blocks):
        files = {name: given for name in block if isinstance(given := described[name], str)}
        if len(files) > 1:  # buffers that overlap
            for name, data in files.items():
                described[name] = {"file": data, "memory": f"block{number}", "offset": block[name]}
    grids = launch.global_size, launch.local_size, launch.global_offset
    file = LaunchFile(folder / source, plan.kernel, options, *grids, arguments=described)
    path = folder / f"{stem}.toml"
    write_whole(path, encode(launch_text(file, folder, plan, "Recorded by cltrans.")))
    return path


def note_use(path: Path, launches: int, seconds: float) -> None:
    with suppress(UsageError, OSError):  # it is whole without these
        write_whole(path, encode(with_use(decode(path.read_bytes()), launches, seconds)))


def remove_launches(paths: Collection[Path]) -> None:
    """With the arrays that no other launch file beside them names."""
    with suppress(OSError):
        arrays = {path.with_name(x) for path in paths for x in _arrays_of(path)}
        for path in paths:
            path.unlink()
        for folder in {each.parent for each in arrays}:
            arrays -= {folder / x for path in folder.glob("*.toml") for x in _arrays_of(path)}
        for path in arrays:
            path.unlink()


def _arrays_of(path: Path) -> list[str]:
    return _ARRAY.findall(decode(path.read_bytes()))


def _described(parameter: Parameter, value: HostArgument, folder: Path) -> object:
    if value is None:
        return "null"
    if isinstance(value, LocalBytes):
        return value.size
    if isinstance(value, HostSampler):
        return vars(value)
    if isinstance(value, bytes):
        if not parameter.dtype or len(value) != parameter.size:
            return {"bytes": value.hex()}
        numbers = np.frombuffer(value, parameter.dtype)[: parameter.length].tolist()
        return numbers if parameter.length > 1 else numbers[0]
    array, stream = value.pixels if isinstance(value, HostImage) else value, io.BytesIO()
    np.save(stream, array.view(array.dtype[0]) if array.dtype.names else array, allow_pickle=False)
    data = folder / f"{sha256(stream.getbuffer()).hexdigest()[:32]}.npy"
    if not data.is_file():
        write_whole(data, stream.getvalue())
    if isinstance(value, HostImage):
        return {"file": data.name, "order": value.order, "channel_type": value.channel_type}
    return data.name


def _digest(text: str) -> str:
    return sha256(encode(text)).hexdigest()[:8]
