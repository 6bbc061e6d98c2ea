"""GPU memory that passes between programs by legacy CUDA handles."""

from collections.abc import Sequence

from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._context import Device, context_for
from ._volume import Volume, VolumeLike, as_volume, describe, ready, wrap


def export_brick(volume: VolumeLike, *, device: Device = "cuda") -> tuple[Volume, bytes]:
    """A dense copy on a GPU, and the 64 bytes of its cudaIpcMemHandle_t.

    Unlike a live volume it has no versions: the programs agree when it is ready, and it must outlive their use.
    """
    context, native, framework = ready(as_volume(volume), device)
    brick, handle = _core.export_brick(context._native, native)
    return wrap(brick, framework), handle


def import_brick(
    handle: bytes,
    shape: Sequence[int],
    dtype: DTypeLike,
    *,
    offset: int = 0,
    spacing: ArrayLike = 1,
    origin: ArrayLike = 0,
    device: Device = "cuda",
) -> Volume:
    """The dense voxels at byte `offset` of the allocation behind such a handle, in place. `shape` is z, y, x."""
    info = describe(shape, dtype, spacing, origin)
    return wrap(_core.import_brick(context_for(device, "cuda")._native, bytes(handle), offset, info))
