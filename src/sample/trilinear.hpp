#pragma once

#include "volume/access.hpp"

namespace cubrick {

/// Keeps equal values exactly, and infinite ones infinite.
CUBRICK_INLINE double blend(double a, double b, double weight) { return a == b ? a : (1 - weight) * a + weight * b; }
/// Rays take this shorter form, since to them infinity and NaN are alike.
CUBRICK_INLINE float blend(float a, float b, float weight) { return a + weight * (b - a); }

/// The eight voxels around a point, x fastest.
template <class Real> struct Corners {
  Real values[8];
  Vec3<Real> weights;

  /// `beyond` is how far past voxel `lower` the point is, from 0 to below 1. Where that is 0, no next voxel is read.
  template <class T>
  CUBRICK_INLINE Corners(const Voxels<T>& voxels, const Index3& lower, const Vec3<Real>& beyond) : weights(beyond) {
    const std::byte* first = voxels.address(lower);
    const Index3 step{beyond.x > 0 ? voxels.strides.x : 0, beyond.y > 0 ? voxels.strides.y : 0,
                      beyond.z > 0 ? voxels.strides.z : 0};
    CUBRICK_UNROLL
    for (std::size_t row = 0; row < 4; ++row) {
      const std::byte* start = first + (row % 2 == 1 ? step.y : 0) + (row / 2 == 1 ? step.z : 0);
      values[2 * row] = static_cast<Real>(Voxels<T>::load(start));
      values[2 * row + 1] = static_cast<Real>(Voxels<T>::load(start + step.x));
    }
  }

  [[nodiscard]] CUBRICK_INLINE Real value() const {
    const Real near = blend(blend(values[0], values[1], weights.x), blend(values[2], values[3], weights.x), weights.y);
    const Real far = blend(blend(values[4], values[5], weights.x), blend(values[6], values[7], weights.x), weights.y);
    return blend(near, far, weights.z);
  }

  /// At the cell's centre, in values a voxel.
  [[nodiscard]] CUBRICK_INLINE Vec3<Real> gradient() const {
    const Real* v = values;
    return Vec3<Real>{(v[1] - v[0]) + (v[3] - v[2]) + (v[5] - v[4]) + (v[7] - v[6]),
                      (v[2] - v[0]) + (v[3] - v[1]) + (v[6] - v[4]) + (v[7] - v[5]),
                      (v[4] - v[0]) + (v[5] - v[1]) + (v[6] - v[2]) + (v[7] - v[3])} *
           Real{0.25};
  }
};

} // namespace cubrick
