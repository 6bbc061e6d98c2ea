import functools
import threading
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._arrays import (
    Array,
    converted,
    device_of,
    exact_framework,
    framework_of,
    given_back,
    handed_over,
    lent,
    name_of,
    plain,
    require_fit,
    require_reach,
    type_name,
)
from ._context import Context, Device, context_for
from ._errors import InvalidArgument


def dtype_of(given: Any) -> np.dtype[Any]:
    """PyTorch's will do."""
    dtype: np.dtype[Any] = np.dtype(name_of(given) if type(given).__module__ == "torch" else given)
    return dtype


@functools.cache
def example_of(dtype: np.dtype[Any], kinds: str) -> NDArray[Any]:
    """An array of that type, which shows it to the native code."""
    if dtype.kind not in kinds or dtype.itemsize not in (4, 8):
        raise InvalidArgument(f"keys are integers and values are numbers, of 32 or 64 bits, not {dtype}")
    return np.zeros(1, dtype.newbyteorder("="))


class HashMap:
    """Maps 32 or 64-bit integers to numbers of 32 or 64 bits, in bulk. Every key is legal.

    Without a `device`, it lives where the first keys are.
    """

    def __init__(
        self, key_dtype: DTypeLike, value_dtype: DTypeLike, *, capacity: int = 0, device: Device = None
    ) -> None:
        self._examples = key, value = example_of(dtype_of(key_dtype), "iu"), example_of(dtype_of(value_dtype), "iuf")
        self.key_dtype, self.value_dtype = key.dtype, value.dtype
        self._capacity, self._device = int(capacity), device
        self._home: tuple[Context, _core.Table] | None = None
        self._lock = threading.Lock()

    def _settled(self, keys: Array) -> tuple[Context, _core.Table]:
        if self._home is not None:
            return self._home
        with self._lock:
            if self._home is None:
                context = context_for(self._device, device_of(keys))
                self._home = context, _core.Table(context._native, *self._examples, self._capacity)
            return self._home

    @staticmethod
    def _column(array: Array, dtype: np.dtype[Any], context: Context, what: str) -> Any:
        if type(array) is np.ndarray and array.dtype == dtype and array.flags.c_contiguous and context.device == "cpu":
            return array  # A small batch takes less time than the steps below.
        if loan := lent(array, context, (name_of(dtype),), True):
            return loan[1]
        given = plain(np.array(array, object) if isinstance(array, (int, list, tuple, range)) else array)
        require_reach(context, given, what)
        is_numpy = isinstance(given, np.ndarray)
        is_same = given.dtype == dtype if is_numpy else type_name(given) == name_of(dtype)
        if not is_same:
            if is_numpy and given.dtype.kind not in "biuf" and not all(isinstance(n, Real) for n in given.flat):
                raise InvalidArgument(f"the {what} are not all real numbers")
            require_fit(given, dtype, what)
        column = np.asarray(given, dtype, order="C") if is_numpy else converted(given, name_of(dtype))
        return context._native.carry(column) if device_of(column) != context.device else handed_over(column, context)

    def insert(self, keys: Array, values: Array) -> int:
        """As if each pair were assigned in turn. Returns how many keys are new."""
        context, table = self._settled(keys)
        key_column = self._column(keys, self.key_dtype, context, "keys")
        return table.insert(key_column, self._column(values, self.value_dtype, context, "values"))

    def find(self, keys: Array) -> tuple[Array, Array]:
        """The value of each key, or 0, and whether it was found."""
        context, table = self._settled(keys)
        values, found = table.find(self._column(keys, self.key_dtype, context, "keys"))
        framework = exact_framework(keys) if self.value_dtype.itemsize == 8 else framework_of(keys)
        return given_back(values, framework), given_back(found, framework)

    def erase(self, keys: Array) -> int:
        """Returns how many keys it took out."""
        context, table = self._settled(keys)
        return table.erase(self._column(keys, self.key_dtype, context, "keys"))

    def items(self) -> tuple[Array, Array]:
        """All keys and their values, in no stated order."""
        keys, values = self._settled(None)[1].items()
        return given_back(keys, ""), given_back(values, "")

    def __len__(self) -> int:
        return self._home[1].size() if self._home else 0

    def __repr__(self) -> str:
        return f"<HashMap of {len(self)} {self.key_dtype} keys and {self.value_dtype} values>"
