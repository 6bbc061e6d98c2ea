import contextlib
import math
import time
import warnings

from . import _core
from ._context import Device
from ._errors import InvalidArgument, LiveError
from ._volume import Progress, Volume, VolumeLike, as_volume, ready, wrap

LONGEST_WAIT = 0.05
"""In seconds, between two looks for Ctrl-C."""


class Edit:
    """Opens the next version when its block starts."""

    def __init__(self, publisher: _core.Publisher) -> None:
        self._publisher: _core.Publisher | None = publisher

    def __enter__(self) -> Volume:
        if self._publisher is None:
            raise InvalidArgument("an edit serves one block: call edit() again")
        self._volume, self._publisher = wrap(self._publisher.edit()), None
        self._volume._is_edit = True
        return self._volume

    def __exit__(self, kind: type[BaseException] | None, *rest: object) -> None:
        try:
            if kind is None:
                self._volume._native.commit()
        finally:
            self._volume.close()


class Publisher:
    """Owns the name of a live volume, until it is closed or collected."""

    def __init__(self, name: str, native: _core.Publisher) -> None:
        self.name = name
        self.device: str = native.device
        self._native: _core.Publisher | None = native

    def _open(self) -> _core.Publisher:
        if self._native is None:
            raise InvalidArgument(f"the publisher of {self.name!r} is closed")
        return self._native

    @property
    def version(self) -> int:
        return self._open().version

    def edit(self) -> "Edit":
        """Gives a `with` block the next version, equal to the current one. It is committed, unless the block raises.

        An array that was taken from it keeps its values after the block, and must then no longer be written.
        """
        return Edit(self._open())

    def close(self) -> None:
        """Gives the name up. Readers keep the last version."""
        self._native = None

    def __enter__(self) -> "Publisher":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<Publisher {self.name!r}, {f'version {self.version} on {self.device}' if self._native else 'closed'}>"


class Reader:
    """Follows a live volume."""

    def __init__(self, name: str, native: _core.Reader) -> None:
        self.name = name
        self.device: str = native.device
        self._native = native

    @property
    def publisher_alive(self) -> bool:
        return self._native.publisher_alive

    def snapshot(self) -> Volume:
        """The current version, whole and read-only, without a copy. Use it in a `with` block."""
        return wrap(self._native.lease())

    def wait_newer(self, version: int, timeout: float | None = None) -> Volume:
        """A snapshot as soon as there is one after `version`. Raises TimeoutError or PublisherGone."""
        end = time.monotonic() + (math.inf if timeout is None else timeout)
        while not (lease := self._native.wait_newer(version, max(0, min(LONGEST_WAIT, end - time.monotonic())))):
            if time.monotonic() >= end:
                raise TimeoutError(f"{self.name!r} got no version after {version} within {timeout} s")
        return wrap(lease)

    def __repr__(self) -> str:
        return f"<Reader of {self.name!r} on {self.device}>"


def publish(name: str, volume: VolumeLike, *, device: Device = None, progress: Progress = None) -> Publisher:
    """Makes a copy of a volume or an array the first version of a live volume, for this user's processes."""
    context, native, _ = ready(as_volume(volume), device)
    publisher = _core.Publisher(context._native, name, native, progress)
    if publisher.notice:
        warnings.warn(publisher.notice, RuntimeWarning, stacklevel=2)
    return Publisher(name, publisher)


def attach(name: str, *, timeout: float | None = 1) -> Reader:
    """Finds a live volume. It waits so many seconds for the name to appear, and then raises LiveError."""
    end = time.monotonic() + (math.inf if timeout is None else timeout)
    while time.monotonic() < end:
        with contextlib.suppress(LiveError):
            return Reader(name, _core.Reader(name))
        time.sleep(LONGEST_WAIT / 10)
    return Reader(name, _core.Reader(name))
