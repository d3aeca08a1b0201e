"""The exceptions: one for each of libokl's statuses. Each is also the built-in one that callers expect."""

__all__ = [
    "ArgumentError",
    "CompilerError",
    "DeviceError",
    "Error",
    "FileError",
    "IndexingError",
    "LaunchError",
    "OutOfMemoryError",
    "PropertyError",
    "SourceError",
    "UnsupportedError",
]


class Error(Exception):
    """The base of the others."""


class ArgumentError(Error, ValueError, TypeError):
    """A wrong count, type, shape, axis or device."""


class IndexingError(ArgumentError, IndexError):
    """An index that does not suit the array."""


class PropertyError(Error, ValueError):
    """A property or environment variable has a bad value."""


class FileError(Error, OSError):
    """A file cannot be found, read or written."""


class SourceError(Error):
    """A kernel has errors. The message gives their lines."""


class CompilerError(Error):
    """The back end's compiler is missing or failed."""


class DeviceError(Error):
    """An unknown or absent mode, or a driver's failure."""


class LaunchError(Error):
    """A kernel's host-side code failed, or check mode found a fault."""


class OutOfMemoryError(Error, MemoryError):
    """On the host or the device."""


class UnsupportedError(Error, NotImplementedError):
    """The device or this package cannot do that."""
