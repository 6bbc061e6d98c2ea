#include <cubrick/geometry.hpp>

#include <cmath>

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
  const auto length = [&](int axis) { return std::sqrt(dot(column(axis), column(axis))); };
  return {length(0), length(1), length(2)};
}

double Affine::determinant() const { return dot(column(0), cross(column(1), column(2))); }

bool Affine::invertible() const {
  const Vec3d origin = column(3);
  return std::isnormal(determinant()) && std::isfinite(origin.x + origin.y + origin.z);
}

} // namespace cubrick
