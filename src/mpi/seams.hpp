#pragma once

#include "surface/stream_isosurface.hpp"

// A patch's source holds ghost voxels, so its surface has vertices and triangles that belong to other patches. A vertex
// belongs where the lower end of its edge is, and a triangle where the lowest corner of its cell is.
namespace cubrick::mpi {

/// From a grid point of the volume one step up an axis. A cap's may start outside.
struct Edge {
  Vec3<std::int32_t> point;
  std::int32_t axis;

  friend bool operator==(const Edge&, const Edge&) = default;
  friend auto operator<=>(const Edge& a, const Edge& b) {
    return std::tie(a.point.z, a.point.y, a.point.x, a.axis) <=> std::tie(b.point.z, b.point.y, b.point.x, b.axis);
  }
};

struct SeamVertex {
  Edge edge;
  std::uint32_t number;
};

/// What a rank's patches have given so far. Its triangles number its own vertices from 0 up, and `wanted` from
/// UINT32_MAX down.
struct Seams {
  std::uint64_t vertices = 0;
  std::uint64_t triangles = 0;
  /// The own vertices that other patches may use.
  std::vector<SeamVertex> offered;
  std::vector<Edge> wanted;
};

/// For stream_patch. It hands on to `sink` what the patch owns, numbered as in `seams`.
surface::SinkForSlab trimmed_to(const Patch& patch, Seams& seams, const surface::PieceSink& sink);

} // namespace cubrick::mpi
