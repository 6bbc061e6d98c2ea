#pragma once

#include "core/arithmetic.hpp"

#include <cmath>

namespace cubrick {

/// The vector of what `component(axis)` gives.
template <class Component> CUBRICK_INLINE auto each_axis(Component component) {
  return Vec3<decltype(component(0))>{component(0), component(1), component(2)};
}

template <class T> CUBRICK_INLINE T length(const Vec3<T>& v) { return std::sqrt(dot(v, v)); }

template <class T> CUBRICK_INLINE Vec3<T> normalized(const Vec3<T>& v) { return v * (1 / length(v)); }

template <class T> CUBRICK_INLINE bool is_finite(const Vec3<T>& v) {
  return is_finite(v.x) && is_finite(v.y) && is_finite(v.z);
}

/// Three rows times a column.
template <class T> CUBRICK_INLINE Vec3<T> times(const Vec3<Vec3<T>>& rows, const Vec3<T>& v) {
  return {dot(rows.x, v), dot(rows.y, v), dot(rows.z, v)};
}

/// The rows of a matrix without its translation.
inline Vec3<Vec3d> linear_rows(const Affine& matrix) {
  const auto row = [&](int r) { return Vec3d{matrix.rows.at(r)[0], matrix.rows.at(r)[1], matrix.rows.at(r)[2]}; };
  return {row(0), row(1), row(2)};
}

/// The axis along which a vector is longest.
inline int dominant_axis(const Vec3d& v) {
  const int y_or_z = std::abs(v.y) > std::abs(v.z) ? 1 : 2;
  return std::abs(v.x) > std::abs(v[y_or_z]) ? 0 : y_or_z;
}

} // namespace cubrick
