class Error(Exception):
    """The base of Cubrick's errors. Each is also the built-in exception that fits it."""


class InvalidArgument(Error, ValueError):
    """An argument cannot work."""


class LimitExceeded(Error, ValueError):
    """The input or its result is past a documented limit."""


class DeviceError(Error, RuntimeError):
    """A device is missing or unfit, or failed while it worked."""


class OutOfMemory(Error, MemoryError):
    """A device could not supply the memory."""


class OverBudget(OutOfMemory):
    """A context's budget is too small."""


class FileError(Error, OSError):
    """A file is damaged or unsupported, or cannot be read or written."""


class LiveError(Error, ConnectionError):
    """A live volume cannot be published or reached."""


class PublisherGone(LiveError):
    """The publisher has ended, so no newer version will come."""
