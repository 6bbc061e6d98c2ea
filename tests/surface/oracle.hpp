#pragma once

#include "support/field.hpp"

#include <cubrick/isosurface.hpp>

#include <gtest/gtest.h>

// What an isosurface must be, worked out naively in double precision and without the case table.
namespace cubrick::test {

struct HostMesh {
  std::vector<Vec3f> vertices;
  std::vector<Vec3f> normals;
  std::vector<Triangle> triangles;

  // NOLINTNEXTLINE(google-explicit-constructor)
  HostMesh(const Mesh& mesh)
      : vertices(mesh.vertices.to_host()), normals(mesh.normals.to_host()), triangles(mesh.triangles.to_host()) {}

  friend bool operator==(const HostMesh&, const HostMesh&) = default;
  friend void PrintTo(const HostMesh& mesh, std::ostream* out) { // NOLINT(readability-identifier-naming)
    *out << mesh.vertices.size() << " vertices and " << mesh.triangles.size() << " triangles";
  }
};

inline Vec3d widen(const Vec3f& v) { return {v.x, v.y, v.z}; }

/// Twice the area, along the side from which the triangle is anticlockwise.
Vec3d area_vector(const HostMesh& mesh, const Triangle& triangle);
double area(const HostMesh& mesh);
double enclosed_volume(const HostMesh& mesh);

/// Checks a mesh in index coordinates against the scaled values that it was made from:
/// - each crossing edge of a finite cell has one vertex, at the right place, and there is no other;
/// - each finite cell has as many triangles as its loops need, and none spans two cells;
/// - no triangle repeats or uses an index twice;
/// - no directed edge repeats, and each has its reverse unless it lies at the border or next to a hole.
testing::AssertionResult is_isosurface(const HostMesh& mesh, const Field<double>& values, double level,
                                       const IsosurfaceOptions& options = {});

template <class T> Field<double> values_of(const Field<T>& field) {
  return {field.size, {field.values.begin(), field.values.end()}};
}

} // namespace cubrick::test
