from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._arrays import Array, exact_framework, given_back, rows_within_reach
from ._context import Device, is_second
from ._errors import InvalidArgument
from ._volume import Path, Progress, Volume, VolumeLike, as_volume, ready, wrap

Window = tuple[float, float] | None
Colour = Sequence[int]
"""Red, green and blue, from 0 to 255."""


class Image:
    """An RGB picture."""

    def __init__(self, native: _core.Image, framework: str) -> None:
        self._native = native
        self.pixels: Array = given_back(native.pixels(), framework)
        """(height, width, 3) uint8, with rows from the top."""

    def save(self, path: Path) -> None:
        """Writes a PNG file, whole or not at all."""
        self._native.save(path)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        pixels = np.asarray(given_back(self._native.pixels(), "numpy"), dtype)
        return pixels.copy() if copy else pixels

    def __repr__(self) -> str:
        return f"<Image {self.pixels.shape[1]}x{self.pixels.shape[0]}>"


def slice(volume: VolumeLike, axis: str | int, index: int, *, device: Device = None) -> Volume:
    """The voxels at one index of an axis, as a volume one voxel thick. Axes 0, 1 and 2 are also "z", "y" and "x"."""
    if axis not in ("z", "y", "x", 0, 1, 2):
        raise InvalidArgument(f"axis is 0, 1 or 2, or 'z', 'y' or 'x', not {axis!r}")
    context, native, framework = ready(as_volume(volume), device)
    return wrap(
        _core.slice(context._native, native, "xyz".index(axis) if isinstance(axis, str) else 2 - axis, index), framework
    )


def oblique_slice(
    volume: VolumeLike,
    point: Sequence[float],
    normal: Sequence[float],
    *,
    interpolation: str = "trilinear",
    device: Device = None,
) -> Volume:
    """The values on a plane of the world, as a float64 volume one voxel thick."""
    context, native, framework = ready(as_volume(volume), device)
    is_nearest = is_second("interpolation", interpolation, "trilinear", "nearest")
    return wrap(_core.slice_oblique(context._native, native, point, normal, is_nearest), framework)


def sample(volume: VolumeLike, points: Array, *, interpolation: str = "trilinear", device: Device = None) -> Array:
    """The values at (n, 3) points of the world. Outside the volume they are NaN."""
    context, native, _ = ready(volume, device)
    rows = rows_within_reach(points, (3,), context, "points")
    is_nearest = is_second("interpolation", interpolation, "trilinear", "nearest")
    return given_back(_core.sample(context._native, native, rows, is_nearest), exact_framework(points))


def draw_slice(volume: VolumeLike, *, window: Window = None, device: Device = None) -> Image:
    """A grey picture of a volume one voxel thick. `window` has the values that become black and white."""
    context, native, framework = ready(as_volume(volume), device)
    return Image(_core.draw_slice(context._native, native, window), framework)


def render(
    volume: VolumeLike,
    *,
    size: tuple[int, int] = (1024, 1024),
    mode: str = "shaded",
    azimuth: float = 30,
    elevation: float = 15,
    zoom: float = 1,
    window: Window = None,
    transfer: Sequence[tuple[float, Colour, float]] = (),
    background: Colour = (0, 0, 0),
    device: Device = None,
    progress: Progress = None,
) -> Image:
    """A ray-cast picture of width and height `size`, "shaded" or "mip". A stop is value, colour, opacity."""
    context, native, framework = ready(volume, device)
    is_maximum, eye = is_second("mode", mode, "shaded", "mip"), (azimuth, elevation, zoom)
    return Image(
        _core.render(context._native, native, is_maximum, size, eye, window, transfer, background, progress), framework
    )
