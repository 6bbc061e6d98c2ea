#pragma once

#include <cubrick/buffer.hpp>
#include <cubrick/geometry.hpp>

#include <cstdint>
#include <span>

namespace cubrick {

/// Three vertex numbers, anticlockwise when seen from outside.
using Triangle = Vec3<std::uint32_t>;

/// An indexed triangle mesh on one device.
struct Mesh {
  Buffer<Vec3f> vertices;
  /// Unit length, one for each vertex, or none at all.
  Buffer<Vec3f> normals;
  Buffer<Triangle> triangles;
};

/// The next vertices and triangles of a mesh, on the host. Triangles use the whole mesh's vertex numbers,
/// and may name vertices of later pieces.
struct MeshPiece {
  // NOLINTBEGIN(readability-redundant-member-init): GCC lets designated initialisers omit only such members
  std::span<const Vec3f> vertices{};
  std::span<const Vec3f> normals{};
  std::span<const Triangle> triangles{};
  // NOLINTEND(readability-redundant-member-init)
};

} // namespace cubrick
