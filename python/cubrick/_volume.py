import functools
import os
import weakref
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arrays import (
    Array,
    converted,
    countable,
    device_of,
    extremes,
    framework_of,
    given_back,
    handed_over,
    lent,
    plain,
    type_name,
)
from ._context import Context, Device, context_for, is_second
from ._errors import InvalidArgument

Path = str | os.PathLike[str]
Progress = Callable[[float], object] | None
"""Is called with the share that is done. If it raises, the job stops."""
Triple = tuple[int, int, int]
Box = tuple[Sequence[int], Sequence[int]]
"""The origin and the size, each as x, y, z."""

NATIVE_TYPES = frozenset(map(np.dtype, "?bBhHiIfd"))
NATIVE_NAMES = frozenset(dtype.name for dtype in NATIVE_TYPES)


def as_voxels(array: Array) -> Array:
    """The array itself if its type is one of a volume's, and otherwise a copy that has the same values."""
    if isinstance(array, (str, os.PathLike)):
        raise InvalidArgument("give a volume or an array; for a file, cubrick.open(path) or cubrick.load(path)")
    array = plain(array)
    is_numpy = isinstance(array, np.ndarray)
    if is_numpy and array.dtype in NATIVE_TYPES and array.flags.aligned:
        return array
    dtype = array.dtype.newbyteorder("=") if is_numpy else np.dtype(type_name(array))
    if dtype in NATIVE_TYPES:
        return array.astype(dtype) if is_numpy else array
    if dtype.kind not in "iuf" or dtype.itemsize > 8:
        raise InvalidArgument(f"voxels are booleans, integers or floats of up to 64 bits, not {dtype}")
    if dtype.kind != "f" and 0 not in array.shape and max(map(abs, extremes(countable(array)))) > 2**53:
        raise InvalidArgument("these 64-bit integers are past 2**53, where float64 would round them")
    return converted(array, "float32" if dtype.itemsize == 2 else "float64")


def is_alias(voxels: Array, array: Array) -> bool:
    """Whether `as_voxels` gave the array's own memory."""
    if isinstance(array, np.ndarray):
        return voxels is array
    return hasattr(array, "dtype") and type_name(voxels) == type_name(array)


def can_write(voxels: Array) -> bool:
    is_mutable = voxels.flags.writeable if isinstance(voxels, np.ndarray) else framework_of(voxels) in ("torch", "cupy")
    return bool(is_mutable) and type_name(voxels) != "bool"


def describe(
    shape: Sequence[int],
    dtype: DTypeLike,
    spacing: ArrayLike = 1,
    origin: ArrayLike = 0,
    index_to_world: ArrayLike | None = None,
    space: str = "none",
    unit: str = "none",
) -> _core.Info:
    matrix = np.column_stack([np.diag(np.broadcast_to(spacing, 3)), np.broadcast_to(origin, 3)])
    if index_to_world is not None:
        is_plain, matrix = np.array_equal(matrix, np.eye(3, 4)), np.asarray(index_to_world)
        if not is_plain or matrix.shape != (4, 4) or matrix[3].tolist() != [0, 0, 0, 1]:
            raise InvalidArgument("index_to_world is 4x4, ends in the row 0, 0, 0, 1, and replaces spacing and origin")
    if len(shape) != 3:
        raise InvalidArgument(f"a volume has 3 axes, not {len(shape)}")
    return _core.Info(shape[::-1], np.dtype(dtype).name, matrix[:3].astype(float).tolist(), space, unit)


def box_of_key(key: Any, shape: Triple) -> tuple[Box | None, Any]:
    """The box that an index of integers and slices stays in, and that index within the box. For another, no box."""
    parts = list(key) if isinstance(key, tuple) else [key]
    if not all(type(part) in (int, slice) or isinstance(part, np.integer) or part is ... for part in parts):
        return None, key
    gap = parts.index(...) if ... in parts else len(parts)
    parts[gap : gap + 1] = [slice(None)] * (3 - len(parts) + (... in parts))
    if len(parts) != 3 or ... in parts:
        return None, key
    runs = [range(length)[part] for length, part in zip(shape, parts, strict=True)]
    if any(isinstance(run, range) and not run for run in runs):
        return None, key
    ends = [sorted([run[0], run[-1]]) if isinstance(run, range) else [run, run] for run in reversed(runs)]
    within = tuple(slice(None, None, run.step) if isinstance(run, range) else 0 for run in runs)
    return ([low for low, _ in ends], [high - low + 1 for low, high in ends]), within


class Volume:
    """Voxels with a place in the world: an array, a file, or a snapshot or an edit of a live volume.

    As an array its axes are z, y, x. `size`, `spacing`, points and boxes are in the order x, y, z. `Volume(array)` uses
    the array's own memory; for booleans, and for types that it must convert, it is read-only.
    """

    _native: _core.Voxels
    _lender: Array = None
    _maker: object = None
    _framework = ""
    _handed_out: weakref.WeakValueDictionary[int, NDArray[Any]] | None = None
    """The arrays from an edit, which it freezes when it ends."""
    _is_edit = False
    _is_lent_on_gpu = False
    """Then any stream may be writing it."""

    def __init__(
        self,
        array: Array,
        *,
        spacing: ArrayLike = 1,
        origin: ArrayLike = 0,
        index_to_world: ArrayLike | None = None,
        space: str = "none",
        unit: str = "none",
    ) -> None:
        if isinstance(array, Volume):
            raise InvalidArgument("this is a volume already: for other geometry, give its .array")
        self._borrow(array, describe((1, 1, 1), "uint8", spacing, origin, index_to_world, space, unit))

    def _borrow(self, array: Array, geometry: _core.Info | None) -> None:
        self._framework = framework_of(array)
        self._lender = voxels = as_voxels(array)
        is_writable = can_write(voxels) and is_alias(voxels, array)
        self._native = _core.borrow(handed_over(voxels, context_for(None, device_of(voxels))), is_writable, geometry)

    @functools.cached_property
    def _info(self) -> _core.Info:
        return self._native.info

    @property
    def size(self) -> Triple:
        """x, y, z."""
        return self._info.size

    @property
    def shape(self) -> Triple:
        """z, y, x."""
        return self.size[::-1]

    @property
    def dtype(self) -> np.dtype[Any]:
        """Of the stored voxels."""
        return np.dtype(self._info.type)

    @property
    def index_to_world(self) -> NDArray[np.float64]:
        """The 4x4 matrix that takes the indices x, y, z to the world."""
        return np.array([*self._info.rows, [0, 0, 0, 1]])

    @property
    def spacing(self) -> tuple[float, float, float]:
        return self._info.spacing

    @property
    def space(self) -> str:
        """One of RAS, LAS, LPS and none."""
        return self._info.space

    @property
    def unit(self) -> str:
        return self._info.unit

    @property
    def scale(self) -> tuple[float, float]:
        """The slope and the intercept that turn a stored voxel into its value."""
        return self._info.slope, self._info.intercept

    @property
    def device(self) -> str | None:
        """None for a file or a function."""
        return self._native.device

    @property
    def version(self) -> int:
        return self._native.version

    def changed_since(self, version: int) -> list[tuple[Triple, Triple]]:
        """The origin and size of each brick that has changed."""
        return self._native.changed_since(version)

    def _export(self, box: Box | None, *within: Any) -> Array:
        """An index, which only the CPU takes, is one within the box."""
        context, native, _ = ready(self, None)
        if self._lender is not None and context.device != "cpu":
            context._native.finish()  # Its consumer's stream does not wait for its producer's.
        array = given_back(native.modify(box) if native.is_writable else native.look(box), "")
        self._is_lent_on_gpu = native.is_writable and not isinstance(array, np.ndarray)
        array = array[within[0]] if within else array
        if self._is_edit and isinstance(array, np.ndarray):
            self._handed_out = self._handed_out or weakref.WeakValueDictionary()
            self._handed_out[id(array)] = array
        return array

    def _values(self, box: Box | None) -> NDArray[Any]:
        """Read-only and on the host, and a copy unless they are there already."""
        context, native, _ = ready(self, None)
        values = np.asarray(native.look(box) if self._is_plain_on_host else native.fetch(context._native, box))
        if self.scale != (1, 0):
            values = values.astype(float) * self.scale[0] + self.scale[1]
            values.flags.writeable = False
        return values

    @property
    def _is_plain_on_host(self) -> bool:
        return self.device == "cpu" and self.scale == (1, 0)

    @property
    def stored(self) -> Array:
        """The voxels without a copy, and without the scale. If they can be written, all count as changed."""
        return self._export(None)

    @property
    def array(self) -> Array:
        """`stored`, or if there is a scale, a read-only copy of the values as float64."""
        return self.stored if self.scale == (1, 0) else self._values(None)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False and not self._is_plain_on_host:
            raise InvalidArgument("the values of a volume on a GPU, or with a scale, reach NumPy only as a copy")
        if copy:
            return np.array(self._values(None), dtype)
        return np.asarray(self.stored if self._is_plain_on_host else self._values(None), dtype)

    def __dlpack__(self, **options: Any) -> Any:
        if self.scale != (1, 0):
            raise BufferError("this volume has a slope or an intercept: take its .array, or its .stored voxels")
        stored = self.stored
        is_refused = isinstance(stored, np.ndarray) and not stored.flags.writeable and not options.get("max_version")
        exporter: Any = _core.for_any_dlpack(stored) if is_refused else stored
        return exporter.__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        kind, _, ordinal = (self.device or "cpu").partition(":")
        return (1, 0) if kind == "cpu" else (2, int(ordinal))

    def __getitem__(self, key: Any) -> Any:
        """As in NumPy. On a GPU, or with a scale, it gives a read-only copy on the host."""
        box, within = box_of_key(key, self.shape)
        if self._is_plain_on_host and not (box and within == (0, 0, 0)):
            return self._export(box, within)
        return self._values(box)[within]

    def __setitem__(self, key: Any, value: Any) -> None:
        """As in NumPy, and it marks only the bricks that it touches. On a GPU, or with a scale, it takes only boxes."""
        box, within = box_of_key(key, self.shape)
        value = plain(value) if hasattr(value, "__dlpack__") and not isinstance(value, Volume) else value
        is_on_gpu = device_of(value) != "cpu"
        if self._is_plain_on_host and not is_on_gpu:
            np.asarray(self._native.modify(box))[within] = value
        elif box is None or any(part not in (0, slice(None, None, 1)) for part in within):
            raise InvalidArgument("this volume takes only integers and slices without steps: use its .stored voxels")
        elif len(value.shape if is_on_gpu else np.shape(value)) == 0:
            self.fill(float(value), box)
        elif self.scale != (1, 0):
            raise InvalidArgument("a volume with a scale takes one value at a time: write arrays to its .stored voxels")
        elif is_on_gpu:
            shape = tuple(box[1][::-1])
            if tuple(value.shape) != tuple(n for n, part in zip(shape, within, strict=True) if part != 0):
                raise InvalidArgument(f"an array on a GPU is not broadcast: it has the shape {tuple(value.shape)}")
            self.paste(value if len(value.shape) == 3 else value.reshape(shape), box[0])
        else:
            patch = np.empty(box[1][::-1], self.dtype)
            patch[within] = value
            self.paste(patch, box[0])

    def fill(self, value: float, box: Box | None = None) -> None:
        """Sets the voxels of a box, or all."""
        self._native.fill(ready(self, None)[0]._native, box, value)

    def add(self, amount: float, box: Box | None = None, *, overflow: str = "saturate") -> None:
        """Past the end of its range an integer stays there, or with "wrap" goes on from the other end."""
        self._native.add(ready(self, None)[0]._native, box, amount, is_second("overflow", overflow, "saturate", "wrap"))

    def brush(self, centre: Sequence[float], radius: float, value: float) -> None:
        """Sets the voxels within a sphere of the world."""
        self._native.brush(ready(self, None)[0]._native, list(map(float, centre)), radius, value)

    def paste(self, source: "VolumeLike", origin: Sequence[int] = (0, 0, 0)) -> None:
        """Copies a volume or an array of the same type in."""
        context = ready(self, None)[0]
        self._native.paste(context._native, ready(as_volume(source), context)[1], origin)

    def to(self, device: Device, *, progress: Progress = None) -> "Volume":
        """A dense copy."""
        context, native, _ = ready(self, device)
        return wrap(native.load(context._native, progress))

    def close(self) -> None:
        """Lets go of the voxels, and so ends a snapshot. Arrays that were taken from it stay valid."""
        for array in (self._handed_out or {}).values():
            array.flags.writeable = False
        self._native.close()
        self._lender = None

    def __enter__(self) -> "Volume":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        try:
            place = f"on {self.device}" if self.device else "streamed"
        except InvalidArgument:
            place = "closed"
        return f"<Volume {self.shape} {self.dtype}, {place}>"


VolumeLike = Volume | Array


def wrap(native: _core.Voxels, framework: str = "") -> Volume:
    volume = Volume.__new__(Volume)
    volume._native = native
    volume._framework = framework
    return volume


def as_volume(source: VolumeLike) -> Volume:
    """A bare array keeps its shape, and its axes are the world's."""
    if isinstance(source, Volume):
        return source
    volume = Volume.__new__(Volume)
    volume._borrow(source, None)
    return volume


def ready(source: VolumeLike, device: Device) -> tuple[Context, _core.Voxels, str]:
    """The context for a job, the voxels once their producer is done, and the framework for results.

    A bare array is read in the order of its memory, and its axes are the world's.
    """
    if isinstance(source, Volume):
        context = context_for(device, source.device or "cpu")
        if source._lender is not None:
            handed_over(source._lender, context)
        if source._is_lent_on_gpu:
            context_for(None, source.device or "cpu")._native.finish()
        return context, source._native, source._framework
    if loan := lent(source, device, NATIVE_NAMES):
        return loan[0], _core.peek(loan[1]), framework_of(source)
    voxels = as_voxels(source)
    context = context_for(device, device_of(source))
    return context, _core.peek(handed_over(voxels, context)), framework_of(source)
