#pragma once

#include "volume/access.hpp"

namespace cubrick {

/// Keeps equal values exactly, and infinite ones infinite.
CUBRICK_INLINE double blend(double a, double b, double weight) { return a == b ? a : (1 - weight) * a + weight * b; }
/// Rays take this form, which is exact at both ends and for equal values. To them infinity and NaN are alike.
template <class Float> CUBRICK_INLINE Float blend(Float a, Float b, Float weight) {
  return weight == 1 ? b : a + weight * (b - a);
}

/// Bit n of `corner` takes the step on axis n.
CUBRICK_INLINE const std::byte* corner_of(const std::byte* first, const Index3& step, int corner) {
  return first + ((corner & 4) != 0 ? step.z : 0) + ((corner & 2) != 0 ? step.y : 0) + ((corner & 1) != 0 ? step.x : 0);
}

/// The eight voxels around a point, x fastest.
template <class Real> struct Corners {
  Real values[8];
  Vec3<Real> weights;

  /// `step` has the bytes from the first voxel to the next on each axis, or 0 to repeat it.
  template <class T>
  [[nodiscard]] CUBRICK_INLINE static Corners load(const std::byte* first, const Index3& step,
                                                   const Vec3<Real>& weights) {
    Corners corners{{}, weights};
    CUBRICK_UNROLL
    for (int corner = 0; corner < 8; ++corner) {
      corners.values[corner] = static_cast<Real>(Voxels<T>::load(corner_of(first, step, corner)));
    }
    return corners;
  }

  [[nodiscard]] CUBRICK_INLINE Real value() const {
    const Real near = blend(blend(values[0], values[1], weights.x), blend(values[2], values[3], weights.x), weights.y);
    const Real far = blend(blend(values[4], values[5], weights.x), blend(values[6], values[7], weights.x), weights.y);
    return blend(near, far, weights.z);
  }
};

} // namespace cubrick
