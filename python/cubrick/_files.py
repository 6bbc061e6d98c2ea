import os
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from . import _core
from ._context import Device, context_for
from ._errors import FileError
from ._volume import Path, Progress, Volume, VolumeLike, as_volume, describe, ready, wrap


def open_natively(path: Path, frame: int | None) -> _core.Voxels:
    try:
        return _core.open_volume(path, frame)
    except FileError:
        os.stat(path)  # For Python's own FileNotFoundError.
        raise


def open(path: Path, *, frame: int | None = None) -> Volume:
    """Reads only the header of a NIfTI, NRRD, MetaImage, TIFF or NumPy file, or of a folder of slices.

    Jobs stream its voxels, so it may be larger than memory. A series needs a `frame`.
    """
    return wrap(open_natively(path, frame))


def open_raw(path: Path, shape: Sequence[int], dtype: DTypeLike, *, offset: int = 0, spacing: ArrayLike = 1) -> Volume:
    """The same for a file of bare voxels, which may be gzipped. `shape` is z, y, x."""
    os.stat(path)
    return wrap(_core.open_raw(path, describe(shape, dtype, spacing), offset, np.dtype(dtype).byteorder == ">"))


def load(path: Path, *, frame: int | None = None, device: Device = "cpu", progress: Progress = None) -> Volume:
    """Reads such a file whole."""
    return wrap(open_natively(path, frame).load(context_for(device, "cpu")._native, progress))


def save(path: Path, volume: VolumeLike, *, device: Device = None, progress: Progress = None) -> None:
    """Writes a .nii, .nii.gz, .nrrd or .npy file, whole or not at all."""
    context, native, _ = ready(as_volume(volume), device)
    native.save(context._native, path, progress)
