import functools

from . import _core
from ._errors import InvalidArgument


class Context:
    """A device with a memory budget, for the `device` argument of any call.

    `device` is "auto", "cpu", "cuda" or "cuda:N". `budget` is bytes or a text such as "64MiB"; by default it is 80% of
    what is available.
    """

    def __init__(self, device: str = "auto", budget: int | str | None = None) -> None:
        self._native = _core.Context(device, None if budget is None else _core.parse_budget(str(budget)))
        self.device: str = self._native.device

    @property
    def budget(self) -> int:
        return self._native.budget

    @property
    def memory_in_use(self) -> int:
        return self._native.memory_use[0]

    @property
    def peak_memory(self) -> int:
        return self._native.memory_use[1]

    def release_cached_memory(self) -> None:
        """Gives back the freed memory that it keeps for reuse."""
        self._native.release_cached_memory()

    def __repr__(self) -> str:
        return f"Context({self.device!r}, budget={self.budget})"


Device = Context | str | None
shared_contexts: dict[str, Context] = {}


@functools.cache
def shared_context(name: str) -> Context:
    """One for each device, whatever it is called."""
    context = Context(name)
    return shared_contexts.setdefault(context.device, context)


def release_cached_memory() -> None:
    """Gives back the freed memory that calls without a `Context` keep for reuse, so that a framework can have it."""
    for context in list(shared_contexts.values()):
        context.release_cached_memory()


def context_for(device: Device, otherwise: str) -> Context:
    """A PyTorch device will do for its name."""
    return device if isinstance(device, Context) else shared_context(otherwise if device is None else str(device))


def is_second(name: str, word: str, first: str, second: str) -> bool:
    """For an argument that is one of two words."""
    if word not in (first, second):
        raise InvalidArgument(f"{name} is {first!r} or {second!r}, not {word!r}")
    return word == second
