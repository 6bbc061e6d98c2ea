"""Arrays of any framework, on their way in and out."""

import contextlib
import functools
import math
import sys
from collections.abc import Container
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._context import Context, Device, context_for, shared_context
from ._errors import InvalidArgument

Array = Any
"""Of NumPy, PyTorch, CuPy or JAX, or any other with DLPack's methods."""

DLPACK_GPUS = (2, 13)
DEFAULT_STREAM = 1
NO_STREAM = -1


class DeviceArray:
    """A result on a GPU, for `torch.from_dlpack` and its like. `numpy.asarray` copies it to the host."""

    def __init__(self, exported: Any) -> None:
        self._exported = exported

    @functools.cached_property
    def shape(self) -> tuple[int, ...]:
        return tuple(_core.describe(self._exported)[0])

    @functools.cached_property
    def dtype(self) -> np.dtype[Any]:
        _, kind, size = _core.describe(self._exported)
        return np.dtype(f"{kind}{size}")

    @property
    def device(self) -> str:
        return device_of(self._exported)

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any:
        return self._exported.__dlpack__(**options)  # It is complete, so no stream has to wait.

    def __dlpack_device__(self) -> tuple[int, int]:
        kind, ordinal = self._exported.__dlpack_device__()
        return kind, ordinal

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise InvalidArgument("an array on a GPU reaches NumPy only as a copy")
        values = np.asarray(shared_context(self.device)._native.carry(self._exported), dtype)
        if not copy:
            values.flags.writeable = False  # So that a write is not lost unnoticed.
        return values

    def __len__(self) -> int:
        return self.shape[0]

    def __repr__(self) -> str:
        return f"<DeviceArray {self.shape} {self.dtype} on {self.device}>"


def device_of(array: Array) -> str:
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return "cpu"
    kind, ordinal = array.__dlpack_device__()
    return f"cuda:{ordinal}" if kind in DLPACK_GPUS else "cpu"


@functools.cache
def framework_of_class(kind: type) -> str:
    for module, name in [("numpy", "ndarray"), ("torch", "Tensor"), ("cupy", "ndarray"), ("jax", "Array")]:
        if issubclass(kind, getattr(sys.modules.get(module), name, ())):
            return module
    return ""


def framework_of(array: Array) -> str:
    """The module in whose arrays to give results, or "" for whatever suits their device."""
    kind: type = type(array)
    return framework_of_class(kind) or ("numpy" if device_of(array) == "cpu" else "")


@functools.cache
def name_of(dtype: object) -> str:
    """NumPy takes microseconds over it."""
    return str(dtype).removeprefix("torch.")


def type_name(array: Array) -> str:
    return name_of(array.dtype)


def on_its_device(array: Array) -> contextlib.AbstractContextManager[object]:
    """PyTorch and CuPy work on the current device's stream, wherever the array is."""
    scope: contextlib.AbstractContextManager[object] = contextlib.nullcontext()
    match framework_of(array):
        case "torch":
            scope = sys.modules["torch"].cuda.device_of(array)
        case "cupy":
            scope = array.device
    return scope


def countable(array: Array) -> Array:
    """The array, or a copy on the host if it cannot find its own extremes."""
    match framework_of(array):
        case "torch" if type_name(array) in ("uint16", "uint32", "uint64"):
            return array.cpu().numpy()
        case "":
            return np.asarray(array)
    return array


def extremes(array: Array) -> tuple[int, int]:
    with on_its_device(array):
        return int(array.min()), int(array.max())


def converted(array: Array, name: str) -> Array:
    """Dense, and of that type. The framework makes any copy, on its own device and stream."""
    match framework_of(array):
        case "torch":
            return array.to(getattr(sys.modules["torch"], name)).contiguous()
        case "cupy":
            with on_its_device(array):
                return array.astype(name, order="C", copy=False)
        case "numpy":
            return np.asarray(array, name, order="C")
        case "jax" if name.endswith("32"):
            return array.astype(name)
    return array if type_name(array) == name else np.asarray(array).astype(name)


def plain(array: Array) -> Array:
    """A NumPy array over the same memory if that is the host's, and otherwise the array without its history."""
    if isinstance(array, np.ma.MaskedArray):
        raise InvalidArgument("a masked array would lose its mask: give array.filled(...)")
    if isinstance(array, np.ndarray):
        return array
    framework = framework_of(array)
    array = array.detach().resolve_neg() if framework == "torch" else array
    if hasattr(array, "dtype") and type_name(array) == "bfloat16":
        array = array.float() if framework == "torch" else array.astype("float32")
    if device_of(array) != "cpu":
        return array
    return (
        np.from_dlpack(array) if hasattr(array, "__dlpack__") and not hasattr(array, "__array__") else np.asarray(array)
    )


def require_reach(context: Context, array: Array, what: str) -> None:
    if device_of(array) not in ("cpu", context.device):
        raise InvalidArgument(f"the {what} are on {device_of(array)}, and the work runs on {context.device}")


def lent(
    array: Array, device: Device, types: Container[str] | None, dense: bool = False, row: tuple[int, ...] = ()
) -> tuple[Context, Any] | None:
    """The context for a job and a capsule that is ready on its stream, if a framework's array will do as it is.

    A `dense` one must be on the context's device, and have any `row` that is given.
    """
    kind: type = type(array)
    framework = framework_of_class(kind)
    if framework in ("", "numpy") or (types is not None and name_of(array.dtype) not in types):
        return None
    if framework == "torch":
        # An alias keeps the storage, even if another thread gives the tensor a new one.
        if array.is_neg() or not (loan := _core.exchange(array.detach(), array.storage_offset())):
            return None
        capsule, stream = loan
    elif framework == "cupy":
        capsule = array.__dlpack__(stream=NO_STREAM)
        stream = sys.modules["cupy"].cuda.get_current_stream(array.data.device_id).ptr
    elif len(array.sharding.device_set) == 1:
        capsule, stream = array.__dlpack__(), 0
    else:
        return None
    if not (place := _core.device_if_fit(capsule, dense, row)):
        return None
    context = context_for(device, place)
    is_elsewhere = context.device != place
    if dense and is_elsewhere:
        return None
    # A context's stream follows its device's default stream by itself. For another, the host waits, as a job would.
    if stream or is_elsewhere:
        shared_context(place)._native.await_stream(stream)
    return context, capsule


def handed_over(array: Array, context: Context) -> Any:
    """A plain array for the native code, which may then use it in the order of the context's stream."""
    if isinstance(array, np.ndarray):
        return array
    if loan := lent(array, context, None):
        return loan[1]
    with on_its_device(array):
        return array.__dlpack__(stream=context._native.stream if context.device == device_of(array) else DEFAULT_STREAM)


def within_reach(array: Array, context: Context, what: str) -> Any:
    """The same for an array that must be on the host or the context's device."""
    if isinstance(array, np.ndarray):
        return array
    require_reach(context, array, what)
    return handed_over(array, context)


@functools.cache
def importer_of(framework: str) -> Any:
    module = sys.modules[framework]
    return (module.numpy if framework == "jax" else module).from_dlpack


def given_back(result: Any, framework: str) -> Array:
    """A native result as an array of that framework."""
    if framework == "torch":
        result = result.__dlpack__()  # It is complete, so no stream has to wait.
    elif isinstance(result, np.ndarray):
        if framework != "jax":
            return result
    elif framework == "numpy":
        return shared_context(device_of(result))._native.carry(result)
    else:
        result = result.__dlpack__() if framework == "cupy" else DeviceArray(result)
    return importer_of(framework)(result) if framework else result


def rows_of(array: Array, row: tuple[int, ...], what: str) -> Array:
    """Dense float64, whose rows have that shape or are flat. A single row may come alone."""
    if type(array) is np.ndarray and array.dtype == float and array.shape[1:] == row and array.flags.c_contiguous:
        return array  # A small batch takes less time than the steps below.
    array = converted(plain(array), "float64")
    shape, width = tuple(array.shape), math.prod(row)
    if shape[1:] in (row, (width,)):
        return array
    if shape not in (row, (width,), (0,)):
        raise InvalidArgument(f"{what} have the shape (n, {', '.join(map(str, row))}), not {shape}")
    return array.reshape(math.prod(shape) // width, width)


def rows_within_reach(array: Array, row: tuple[int, ...], context: Context, what: str) -> Any:
    """Such rows for the native code."""
    if loan := lent(array, context, ("float64",), True, row):
        return loan[1]
    return within_reach(rows_of(array, row, what), context, what)


def require_fit(numbers: Array, dtype: np.dtype[Any], what: str) -> None:
    """Integers must keep their values."""
    if dtype.kind == "f" or 0 in numbers.shape:
        return
    numbers = countable(numbers)
    with np.errstate(invalid="ignore"), on_its_device(numbers):
        if "int" not in type_name(numbers) and not (numbers.reshape(-1) % 1 == 0).all():
            raise InvalidArgument(f"the {what} are not all whole numbers")
    least, most = extremes(numbers)
    if least < np.iinfo(dtype).min or most > np.iinfo(dtype).max:
        raise InvalidArgument(f"the {what} do not all fit {dtype}")


def exact_framework(array: Array) -> str:
    """For results of 64 bits, which JAX would round."""
    framework = framework_of(array)
    return "" if framework == "jax" else framework
