#pragma once

#include <cubrick/buffer.hpp>
#include <cubrick/geometry.hpp>

#include <cstdint>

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

} // namespace cubrick
