import functools

from . import _core
from ._arrays import Array, given_back
from ._context import Device, is_second
from ._volume import Path, Progress, Volume, VolumeLike, ready


class Mesh:
    """An indexed triangle mesh. Its arrays are of the kind that went in."""

    def __init__(self, native: _core.Mesh, framework: str, has_normals: bool) -> None:
        self._native, self._framework, self._has_normals = native, framework, has_normals

    @functools.cached_property
    def vertices(self) -> Array:
        """(n, 3) float32."""
        return given_back(self._native.vertices(), self._framework)

    @functools.cached_property
    def triangles(self) -> Array:
        """(m, 3) int32, anticlockwise from outside. It is uint32 past 2**31 - 1 vertices."""
        return given_back(self._native.triangles(), self._framework)

    @functools.cached_property
    def normals(self) -> Array | None:
        """(n, 3) float32, if they were asked for."""
        return given_back(self._native.normals(), self._framework) if self._has_normals else None

    def save(self, path: Path) -> None:
        """Writes a .ply, .stl or .obj file, whole or not at all."""
        self._native.save(path)

    def __repr__(self) -> str:
        return "<Mesh of {} vertices and {} triangles>".format(*self._native.counts)


@functools.cache
def options_of(inside: str, space: str, close: bool, normals: bool) -> _core.SurfaceOptions:
    is_below, in_indices = is_second("inside", inside, "above", "below"), is_second("space", space, "world", "index")
    return _core.SurfaceOptions(is_below, in_indices, bool(close), bool(normals))


def options_for(volume: VolumeLike, inside: str, space: str, close: bool, normals: bool) -> _core.SurfaceOptions:
    """A bare array's indices are its world, whichever axis is the fastest."""
    return options_of(inside, "world" if space == "index" and not isinstance(volume, Volume) else space, close, normals)


def isosurface(
    volume: VolumeLike,
    level: float,
    *,
    inside: str = "above",
    space: str = "world",
    close: bool = False,
    normals: bool = False,
    device: Device = None,
    progress: Progress = None,
) -> Mesh:
    """The surface where a volume crosses `level`.

    For a bare array, component i of a vertex is its coordinate along axis i. For a `Volume` it is in the world, or with
    `space="index"` in the indices x, y, z. `inside="below"` suits distance fields. `close` caps it at the border.
    """
    context, native, framework = ready(volume, device)
    options = options_for(volume, inside, space, close, normals)
    return Mesh(_core.isosurface(context._native, native, float(level), options, progress), framework, normals)


def write_isosurface(
    volume: VolumeLike,
    level: float,
    path: Path,
    *,
    inside: str = "above",
    space: str = "world",
    close: bool = False,
    normals: bool = False,
    device: Device = None,
    progress: Progress = None,
) -> tuple[int, int]:
    """Writes that surface as it is made, so that it need not fit in memory. Returns its vertex and triangle counts."""
    context, native, _ = ready(volume, device)
    options = options_for(volume, inside, space, close, normals)
    return _core.write_isosurface(context._native, native, float(level), options, path, progress)
