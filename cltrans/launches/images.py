"""Images and samplers as plain data."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

from cltrans.plan.parameters import Parameter
from cltrans.suggest import unknown

_RANKS = {"IMAGE1D": 1, "IMAGE1D_ARRAY": 2, "IMAGE2D": 2, "IMAGE2D_ARRAY": 3, "IMAGE3D": 3}
_ORDERS = {1: "R", 2: "RG", 4: "RGBA"}
_TYPES = {"f4": "FLOAT", "f2": "HALF_FLOAT"} | {
    f"{kind}{bits // 8}": f"{sign}SIGNED_INT{bits}"
    for kind, sign in (("i", ""), ("u", "UN"))
    for bits in (8, 16, 32)
}


def constant(group: Any, name: str) -> Any:
    """One of pyopencl's constants by name: `constant(cl.channel_order, "RGBA")`."""
    known = [each for each in dir(group) if each.isupper()]
    if name not in known:
        raise unknown(group.__name__.replace("_", " "), name, known)
    return getattr(group, name)


def _name(group: Any, value: int) -> str:
    return str(group.to_string(value))


def channel_dtype(channel_type: str) -> np.dtype[Any]:
    name = channel_type.replace("UNORM", "UNSIGNED").replace("SNORM", "SIGNED")
    return np.dtype(next((code for code, each in _TYPES.items() if each == name), "u1"))


@dataclass(frozen=True, eq=False)
class HostImage:
    """An image's pixels and format. `on` makes an empty one like it on a device."""

    pixels: NDArray[Any]  # slices, rows, columns and channels, as far as it has them
    order: str
    channel_type: str
    kind: str

    @classmethod
    def like(cls, image: cl.Image) -> "HostImage":
        """One of the same shape and format, whose pixels are not yet set."""
        kind, layout = _name(cl.mem_object_type, image.type), image.format
        if kind not in _RANKS:
            raise TypeError(f"an {kind} cannot be copied")
        channel_type = _name(cl.channel_type, layout.channel_data_type)
        sides = [image.width, image.height, image.depth][: _RANKS[kind]]
        if kind.endswith("ARRAY"):
            sides[-1] = image.array_size
        dtype = channel_dtype(channel_type)
        pixels = np.empty((*sides[::-1], image.element_size // dtype.itemsize), dtype)
        return cls(pixels, _name(cl.channel_order, layout.channel_order), channel_type, kind)

    @classmethod
    def of_bytes(
        cls, layout: cl.ImageFormat, type_: int, region: list[int], content: bytes
    ) -> "HostImage":
        """As `clEnqueueReadImage` gives that region."""
        if (kind := _name(cl.mem_object_type, type_)) not in _RANKS:
            raise TypeError(f"an {kind} cannot be copied")
        channel_type = _name(cl.channel_type, layout.channel_data_type)
        pixels = np.frombuffer(content, channel_dtype(channel_type))
        pixels = pixels.reshape(*region[: _RANKS[kind]][::-1], -1)
        return cls(pixels, _name(cl.channel_order, layout.channel_order), channel_type, kind)

    @classmethod
    def of_array(
        cls,
        array: NDArray[Any],
        parameter: Parameter,
        order: str | None = None,
        channel_type: str | None = None,
    ) -> "HostImage":
        """A last axis beyond the image's dimensions holds the channels."""
        kind = next((k for k in _RANKS if f"{k.lower()}_t" in parameter.type), "IMAGE2D")
        pixels = np.ascontiguousarray(array[..., None] if array.ndim == _RANKS[kind] else array)
        if pixels.ndim != _RANKS[kind] + 1 or not pixels.size:
            raise ValueError(f"it takes {_RANKS[kind]} axes, and one more for several channels")
        order = order or _ORDERS.get(pixels.shape[-1])
        channel_type = channel_type or _TYPES.get(pixels.dtype.str[1:])
        if not order or not channel_type:
            raise ValueError(f"no image format has {pixels.shape[-1]} channels of {pixels.dtype}")
        constant(cl.channel_order, order), constant(cl.channel_type, channel_type)
        return cls(pixels, order, channel_type, kind)

    @property
    def whole(self) -> dict[str, tuple[int, ...]]:
        """The keywords with which `enqueue_copy` copies every pixel."""
        return {"origin": (0, 0, 0), "region": (*self.pixels.shape[-2::-1], 1, 1)[:3]}

    def on(self, context: cl.Context) -> cl.Image:
        description: Any = cl.ImageDescriptor()
        description.image_type = constant(cl.mem_object_type, self.kind)
        sides = self.pixels.shape[-2::-1]
        is_array = self.kind.endswith("ARRAY")
        description.shape = sides[:-1] if is_array else sides
        description.array_size = sides[-1] if is_array else 0
        description.pitches = (0, 0)
        layout = cl.ImageFormat(
            constant(cl.channel_order, self.order), constant(cl.channel_type, self.channel_type)
        )
        flags = cl.mem_flags.READ_WRITE
        create: Any = cl.Image
        image: cl.Image = create(
            context, flags, layout, desc=description, _through_create_image=True
        )
        if image.element_size != self.pixels.shape[-1] * self.pixels.itemsize:
            raise ValueError(f"a pixel of {layout} takes {image.element_size} bytes")
        return image


@dataclass(frozen=True)
class HostSampler:
    """A sampler's settings, under the names of pyopencl's constants."""

    normalized: bool = False
    addressing: str = "CLAMP_TO_EDGE"
    filter: str = "NEAREST"

    def __post_init__(self) -> None:
        constant(cl.addressing_mode, self.addressing), constant(cl.filter_mode, self.filter)

    @classmethod
    def of(cls, sampler: cl.Sampler) -> "HostSampler":
        return cls.of_numbers(
            sampler.normalized_coords, sampler.addressing_mode, sampler.filter_mode
        )

    @classmethod
    def of_numbers(cls, normalized: int, addressing: int, filter_: int) -> "HostSampler":
        names = _name(cl.addressing_mode, addressing), _name(cl.filter_mode, filter_)
        return cls(bool(normalized), *names)

    def on(self, context: cl.Context) -> cl.Sampler:
        modes = constant(cl.addressing_mode, self.addressing), constant(cl.filter_mode, self.filter)
        return cl.Sampler(context, self.normalized, *modes)
