import weakref
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._arrays import require_fit
from ._context import Device
from ._errors import InvalidArgument
from ._volume import Progress, Volume, VolumeLike, as_volume, describe, ready, wrap


class Chunk(NamedTuple):
    """A run of whole layers."""

    volume: Volume
    """Read-only, and in its place in the world."""
    layers: range
    """Where it lies along z."""
    owned: range
    """The part of those that is this chunk's to compute. Each layer is owned by one chunk."""


def chunks(
    volume: VolumeLike, *, overlap: int = 0, layers: int | None = None, device: Device = None
) -> Iterator[Chunk]:
    """Reads a volume once, in chunks that share `overlap` layers. A stencil of radius r needs 2 r.

    By default a chunk has 64 MiB, or a third of the budget if that is less. It stays valid for as long as you keep it.
    """
    source = as_volume(volume)
    context, native, _ = ready(source, device)
    depth, height, width = source.shape
    if layers is None:
        room = min(64 << 20, (context.budget - context.memory_in_use) // 3)
        layers = max(room // (height * width * source.dtype.itemsize), overlap + 1)
    if not 0 <= overlap < layers:
        raise InvalidArgument(f"chunks of {layers} layers cannot overlap by {overlap}")
    before = None
    for first in range(0, max(depth - overlap, 1), layers - overlap):
        end = min(first + layers, depth)
        chunk = native.chunk(context._native, first, end - first, before, overlap if first else 0)
        # A handle of its own, since the user may close the chunk.
        before = _core.borrow(cast(Any, chunk.look(None)), False, None) if overlap else None
        owned = range(first + overlap // 2 if first else 0, end - (overlap + 1) // 2 if end < depth else end)
        yield Chunk(wrap(chunk, source._framework), range(first, end), owned)


def generate(shape: Sequence[int], dtype: DTypeLike, make: Callable[[range], ArrayLike], **geometry: Any) -> Volume:
    """A volume of any size whose layers `make` gives on demand, in order and maybe on another thread.

    `shape` is z, y, x, and `geometry` is as for `Volume`.
    """
    info = describe(shape, dtype, **geometry)

    def fill(first: int, count: int) -> Any:
        layers = np.asarray(make(range(first, first + count)))
        if layers.shape != (count, *shape[1:]):
            raise InvalidArgument(f"the function gave the shape {layers.shape}, where {(count, *shape[1:])} is due")
        if layers.dtype != info.type:
            require_fit(layers, np.dtype(info.type), "function's values")
        return layers.astype(info.type, order="C", copy=False)

    # The native side is hidden from the collector, so it must not keep a cycle alive.
    volume = wrap(_core.generate(info, weakref.proxy(fill)))
    volume._maker = fill
    return volume


def value_range(volume: VolumeLike, *, device: Device = None, progress: Progress = None) -> tuple[float, float] | None:
    """The least and the greatest finite value, if there is one."""
    context, native, _ = ready(volume, device)
    return native.value_range(context._native, progress)
