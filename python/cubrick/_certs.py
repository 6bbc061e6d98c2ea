import math
import operator
import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core, _files
from ._arrays import Array, framework_of, given_back, rows_of, rows_within_reach
from ._context import Context, Device, context_for, is_second
from ._errors import InvalidArgument
from ._volume import Path, Volume, VolumeLike, ready

PATHS = (str, os.PathLike)
NO_POINTS = np.empty((0, 3))
Bounds = tuple[Sequence[float], Sequence[float]] | None
Seeds = int | Path | ArrayLike


class Region(NamedTuple):
    """The points x with A x <= b."""

    A: NDArray[np.float64]
    b: NDArray[np.float64]
    name: str = ""


class Locations(NamedTuple):
    region: Array
    """The lowest index of a region that holds each point, or -1."""
    margin: Array
    """The distance to that region's nearest face, less the clearance."""


class Verdicts(NamedTuple):
    certified: Array
    reach: Array
    """The fraction of the way that is certified."""
    region: Array
    """The last region on the way, and which of its faces stops which vertex, or -1."""
    face: Array
    vertex: Array
    version: Array
    """Of the live volume that this holds for, or 0."""


RegionLike = Region | tuple[ArrayLike, ArrayLike]


def region_to_native(region: RegionLike) -> _core.Region:
    normals, offsets = np.asarray(region[0], float), np.asarray(region[1], float)
    if normals.ndim != 2 or offsets.shape != normals.shape[:1]:
        raise InvalidArgument(f"a region is A (m, n) and b (m,), not {normals.shape} and {offsets.shape}")
    return _core.Region(
        np.ascontiguousarray(np.column_stack([normals, offsets])), region.name if isinstance(region, Region) else ""
    )


def region_from_native(region: _core.Region) -> Region:
    faces = np.reshape(region.faces, (-1, region.dimension + 1))
    return Region(faces[:, :-1], faces[:, -1], region.name)


def parts_of(parts: Iterable[ArrayLike], radius: ArrayLike) -> list[_core.Convex]:
    """One (n, 3) array is one part."""
    arrays = [np.asarray(part, float) for part in parts]
    arrays = [np.array(arrays)] if arrays and arrays[0].ndim == 1 else arrays
    radii = np.broadcast_to(radius, len(arrays)).tolist()
    return [_core.Convex(rows_of(part, (3,), "vertices"), size) for part, size in zip(arrays, radii, strict=True)]


def scene_of(
    parts: Iterable[ArrayLike] | None, radius: ArrayLike, cylinders: ArrayLike | None, points: ArrayLike | None
) -> _core.Scene | None:
    if parts is None and cylinders is None and points is None:
        return None
    convex = parts_of(() if parts is None else parts, radius)
    rods = rows_of(np.asarray(() if cylinders is None else cylinders), (7,), "cylinders")
    cloud = rows_of(np.asarray(() if points is None else points), (3,), "points")
    return _core.Scene(convex, rods, cloud) if convex or len(rods) or len(cloud) else None


def wish_for(seeds: Seeds, bounds: Bounds, reach: float, random_seed: int) -> _core.Wish:
    if isinstance(seeds, (int, np.integer)):
        return _core.Wish(int(seeds), NO_POINTS, bounds, reach, random_seed)
    points = _core.read_queries(seeds, "points", 3) if isinstance(seeds, PATHS) else np.asarray(seeds)
    return _core.Wish(0, rows_of(points, (3,), "seeds"), bounds, reach, random_seed)


def occupied_by(level: float | None, inside: str) -> _core.Occupied:
    return _core.Occupied(level, is_second("inside", inside, "above", "below"))


class Body:
    """A rigid body: an OBJ file, the (n, 3) vertices of a convex part, or several such parts.

    A part takes in all within its `radius`, so one vertex makes a sphere.
    """

    def __init__(self, parts: Path | Iterable[ArrayLike], radius: ArrayLike = 0) -> None:
        is_file = isinstance(parts, PATHS)
        if is_file and np.any(radius):
            raise InvalidArgument("a file's parts take no radius: query with a clearance")
        convex = _core.read_parts(parts) if isinstance(parts, PATHS) else parts_of(parts, radius)
        self._native, self._parts = _core.Body(convex), len(convex)

    def __repr__(self) -> str:
        return f"<Body of {self._parts} parts>"


class Obstacles:
    """What regions grow among: a scene or volume file, a volume, or convex `parts`, `cylinders` and `points`.

    A cylinder is a row of seven: the centres of its two ends, and its radius.
    A voxel is occupied if it is inside `level`, or without one, unless it is zero. NaN always is.
    """

    def __init__(
        self,
        source: Path | VolumeLike | None = None,
        *,
        level: float | None = None,
        inside: str = "above",
        parts: Iterable[ArrayLike] | None = None,
        radius: ArrayLike = 0,
        cylinders: ArrayLike | None = None,
        points: ArrayLike | None = None,
        point_radius: float = 0,
        device: Device = None,
    ) -> None:
        scene = scene_of(parts, radius, cylinders, points)
        if (source is None) == (scene is None):
            raise InvalidArgument("give either a file or a volume, or parts, cylinders and points")
        if isinstance(source, PATHS):
            scene, source = (
                (_core.read_scene(source), None) if _core.is_scene_file(source) else (None, _files.open(source))
            )
        if point_radius if scene is None else level is not None:
            raise InvalidArgument("only a volume takes a level, and only points take a point_radius")
        if scene is None:
            self._context, voxels, _ = ready(source, device)
            self._native = _core.Obstacles(self._context._native, voxels, occupied_by(level, inside))
        else:
            scene.point_radius = point_radius
            self._context = context_for(device, "cpu")
            self._native = _core.Obstacles(self._context._native, scene)

    def grow(self, seeds: Seeds, *, bounds: Bounds = None, reach: float = math.inf, random_seed: int = 0) -> "CertSet":
        """So many free regions, or one around each point of an array or a table. `blocked` lists seeds without one."""
        certs = CertSet(device=self._context)
        certs.blocked = self._native.grow(wish_for(seeds, bounds, reach, random_seed), certs._native)
        return certs

    def __repr__(self) -> str:
        return f"<Obstacles on {self._context.device}>"


class Certificates:
    """The queries of both kinds of set. They say "inside" or "certified" only where exact arithmetic would.

    Queries are an array, or a table in a text or .npy file.
    """

    dimension: int
    _context: Context
    _native: _core.CertSet

    def _queries(self, array: Array, row: tuple[int, ...], what: str) -> Array:
        if isinstance(array, PATHS):
            array = _core.read_queries(array, what, self.dimension)
        return rows_within_reach(array, row, self._context, what)

    def locate(self, points: Array, *, clearance: float = 0) -> Locations:
        """For (n, dimension) points. `clearance` moves every face inward."""
        columns = self._native.locate(self._queries(points, (self.dimension,), "points"), clearance)
        return Locations(*columns_like(points, columns))

    def cover(self, segments: Array, *, clearance: float = 0) -> Verdicts:
        """How far the union of the regions covers each of (n, 2, dimension) segments."""
        columns = self._native.cover(self._queries(segments, (2, self.dimension), "segments"), clearance)
        return Verdicts(*columns_like(segments, columns))

    def certify(self, body: Body, motions: Array, *, clearance: float = 0) -> Verdicts:
        """How far the body stays free along each of (n, 2, 7) motions. A pose is x, y, z, qx, qy, qz, qw."""
        columns = self._native.certify(body._native, self._queries(motions, (2, 7), "motions"), clearance)
        return Verdicts(*columns_like(motions, columns))

    def save(self, path: Path) -> None:
        """Writes Drake's region YAML."""
        _core.write_regions(path, self._native.regions())

    def __len__(self) -> int:
        return self._native.size()

    def __getitem__(self, index: int) -> Region:
        return region_from_native(self._native.region(range(len(self))[operator.index(index)]))

    def __repr__(self) -> str:
        return (
            f"<{type(self).__name__} of {len(self)} regions in {self.dimension} dimensions on {self._context.device}>"
        )


def columns_like(queries: Array, columns: tuple[Array, ...]) -> Iterable[Array]:
    if type(queries) is np.ndarray:
        return columns
    framework = framework_of(queries)
    # JAX takes no strided array, and would round these.
    return [given_back(column, "numpy" if framework == "jax" else framework) for column in columns]


class CertSet(Certificates):
    """Convex regions that are known to be free: pairs (A, b), or a .yaml, .ine, .ext or .obj file."""

    blocked: Sequence[int] = ()
    """If it was grown, the seeds that got no region."""

    def __init__(
        self, regions: Path | Iterable[RegionLike] = (), *, dimension: int = 3, device: Device = "cpu"
    ) -> None:
        """Any region overrides `dimension`."""
        natives = _core.read_regions(regions) if isinstance(regions, PATHS) else list(map(region_to_native, regions))
        self.dimension = natives[0].dimension if natives else dimension
        self._context = context_for(device, "cpu")
        self._native = _core.CertSet(self._context._native, self.dimension)
        if natives:
            self._native.insert(natives)

    def insert(self, A: ArrayLike, b: ArrayLike) -> None:
        """Adds the region A x <= b."""
        self.extend([(A, b)])

    def extend(self, regions: Iterable[RegionLike]) -> None:
        self._native.insert(list(map(region_to_native, regions)))

    def erase(self, indices: ArrayLike) -> None:
        """Takes indices or a mask, as NumPy does. The other regions keep their order, and are numbered anew."""
        self._native.erase(np.arange(len(self))[np.ravel(indices)].tolist() if np.size(indices) else [])

    def move_to(self, device: Device) -> None:
        self._context = context_for(device, "cpu")
        self._native.move_to(self._context._native)


class LiveCertSet(Certificates):
    """Free regions that follow a live volume, from a snapshot on. `level` and `inside` are as for `Obstacles`."""

    dimension = 3

    def __init__(
        self, snapshot: Volume, *, level: float | None = None, inside: str = "above", device: Device = None
    ) -> None:
        self._context, voxels, _ = ready(snapshot, device)
        self._native = _core.CertSet(self._context._native, voxels, occupied_by(level, inside))

    def grow(self, seeds: Seeds, *, bounds: Bounds = None, reach: float = math.inf, random_seed: int = 0) -> list[int]:
        """Adds regions as `Obstacles.grow` makes them, and returns the seeds that got none."""
        return self._native.grow(wish_for(seeds, bounds, reach, random_seed))

    def update(self, snapshot: Volume) -> list[int]:
        """Drops the regions that newly occupied voxels touch, and returns the indices that they had."""
        return self._native.update(snapshot._native)
