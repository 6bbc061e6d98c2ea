#include <cubrick/geometry.hpp>

#include "core/vectors.hpp"

namespace cubrick {

Affine Affine::scaling(const Vec3d& factors, const Vec3d& origin) {
  return {{{{factors.x, 0, 0, origin.x}, {0, factors.y, 0, origin.y}, {0, 0, factors.z, origin.z}}}};
}

Vec3d Affine::column(int index) const { return {rows[0].at(index), rows[1].at(index), rows[2].at(index)}; }

void Affine::set_column(int index, const Vec3d& value) {
  for (int row = 0; row < 3; ++row) {
    rows[row].at(index) = value[row];
  }
}

Vec3d Affine::apply(const Vec3d& point) const {
  const auto along = [&](int r) { return dot({rows[r][0], rows[r][1], rows[r][2]}, point) + rows[r][3]; };
  return {along(0), along(1), along(2)};
}

Vec3d Affine::spacing() const {
  return each_axis([&](int axis) { return length(column(axis)); });
}

double Affine::determinant() const { return dot(column(0), cross(column(1), column(2))); }

bool Affine::invertible() const { return std::isnormal(determinant()) && is_finite(column(3)); }

Affine Affine::inverse() const {
  Affine inverted;
  for (int row = 0; row < 3; ++row) {
    const Vec3d normal = cross(column((row + 1) % 3), column((row + 2) % 3));
    const double scale = dot(normal, column(row));
    const Vec3d entries{normal.x / scale, normal.y / scale, normal.z / scale};
    inverted.rows.at(row) = {entries.x, entries.y, entries.z, -dot(entries, column(3))};
  }
  return inverted;
}

} // namespace cubrick
