import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, device_of, require_fit, type_name, within_reach
from ._context import Context, Device, context_for
from ._errors import InvalidArgument
from ._volume import VolumeLike, as_volume, as_voxels, can_write, is_alias, ready


class BrickBatch:
    """Arrays that are copied to or from their boxes in a volume, all by one kernel, and as often as needed.

    `bricks` is an array of shape (n, z, y, x), or a list of arrays of three axes. They are dense, and used in place.
    `origins` has the x, y, z of each box. With `ghosts`, a brick has that many more voxels on each side than its box,
    which are left alone. Where boxes overlap, it is not defined which brick wins.
    """

    def __init__(
        self, bricks: Array | Sequence[Array], origins: ArrayLike, *, ghosts: int = 0, device: Device = None
    ) -> None:
        given, axes = ([bricks], 4) if hasattr(bricks, "shape") else (list(bricks), 3)
        self._arrays = [as_voxels(array) for array in given]
        if not given or any(len(array.shape) != axes for array in self._arrays):
            raise InvalidArgument("bricks are one array of 4 axes, or some arrays of 3")
        if not all(map(is_alias, self._arrays, given)) or len(set(map(type_name, self._arrays))) > 1:
            raise InvalidArgument("all bricks are arrays of one type, which is that of the volume's stored voxels")
        self.dtype = np.dtype(type_name(self._arrays[0]))
        self._count = sum(math.prod(array.shape[:-3]) for array in self._arrays)
        places = np.asarray(origins)
        if places.shape != (self._count, 3):
            raise InvalidArgument(f"origins have the shape ({self._count}, 3), not {places.shape}")
        require_fit(places, np.dtype("int32"), "origins")
        if not 0 <= ghosts < 2**31:
            raise InvalidArgument(f"ghosts cannot be {ghosts} wide")
        self._origins, self._ghosts, self._device = np.array(places, "int64", order="C"), ghosts, device
        self._natives: dict[Context, _core.Batch] = {}
        self._prepared("cpu")

    def _prepared(self, volume_device: str) -> tuple[Context, _core.Batch]:
        """Once the bricks' producers are done. By default it runs on a GPU if the bricks or the volume lie on one."""
        context = context_for(self._device, max(volume_device, *map(device_of, self._arrays)))
        arrays = [within_reach(array, context, "bricks") for array in self._arrays]
        if context not in self._natives:
            self._natives[context] = _core.Batch(context._native, arrays, self._origins, self._ghosts)
        return context, self._natives[context]

    def _ready(self, given: VolumeLike) -> tuple[_core.Batch, _core.Voxels]:
        volume = as_volume(given)
        if volume.dtype != self.dtype:
            raise InvalidArgument(f"the bricks are {self.dtype}, and the volume stores {volume.dtype}")
        context, batch = self._prepared(volume.device or "cpu")
        return batch, ready(volume, context)[1]

    def copy_to(self, volume: VolumeLike) -> None:
        """Writes the bricks into the stored voxels, and marks what they touch as changed."""
        batch, voxels = self._ready(volume)
        batch.copy_to(voxels)

    def copy_from(self, volume: VolumeLike) -> None:
        """Fills the bricks with the stored voxels."""
        if not all(map(can_write, self._arrays)):
            raise InvalidArgument("these bricks are read-only")
        batch, voxels = self._ready(volume)
        batch.copy_from(voxels)

    def __len__(self) -> int:
        return self._count

    def __repr__(self) -> str:
        return f"<BrickBatch of {len(self)} {self.dtype} bricks>"
