"""Shares, meshes and draws 3D volumes, and certifies motions, on the GPU or the CPU.

NumPy, PyTorch, CuPy and JAX arrays go in and come out without a copy. Work runs where its data is, unless it is given a
`device`.
"""

from ._arrays import DeviceArray
from ._bricks import BrickBatch
from ._certs import Body, CertSet, LiveCertSet, Locations, Obstacles, Region, Verdicts
from ._context import Context, release_cached_memory
from ._core import DeviceInfo, devices
from ._core import version as __version__
from ._errors import (
    DeviceError,
    Error,
    FileError,
    InvalidArgument,
    LimitExceeded,
    LiveError,
    OutOfMemory,
    OverBudget,
    PublisherGone,
)
from ._files import load, open_raw, save
from ._files import open as open
from ._hash_map import HashMap
from ._ipc import export_brick, import_brick
from ._live import Publisher, Reader, attach, publish
from ._pictures import Image, draw_slice, oblique_slice, render, sample
from ._pictures import slice as slice
from ._streaming import Chunk, chunks, generate, value_range
from ._surface import Mesh, isosurface, write_isosurface
from ._volume import Volume

# `open` and `slice` are left out, so that `import *` hides no builtin.
__all__ = [
    "Body",
    "BrickBatch",
    "CertSet",
    "Chunk",
    "Context",
    "DeviceArray",
    "DeviceError",
    "DeviceInfo",
    "Error",
    "FileError",
    "HashMap",
    "Image",
    "InvalidArgument",
    "LimitExceeded",
    "LiveCertSet",
    "LiveError",
    "Locations",
    "Mesh",
    "Obstacles",
    "OutOfMemory",
    "OverBudget",
    "Publisher",
    "PublisherGone",
    "Reader",
    "Region",
    "Verdicts",
    "Volume",
    "__version__",
    "attach",
    "chunks",
    "devices",
    "draw_slice",
    "export_brick",
    "generate",
    "import_brick",
    "isosurface",
    "load",
    "oblique_slice",
    "open_raw",
    "publish",
    "release_cached_memory",
    "render",
    "sample",
    "save",
    "value_range",
    "write_isosurface",
]
