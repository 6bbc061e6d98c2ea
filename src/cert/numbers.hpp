#pragma once

#include "core/vectors.hpp"

#include <cubrick/certs.hpp>

#include <algorithm>
#include <limits>

// The arithmetic of certificates. Every test allows for its own rounding, so the back ends need not round alike.
namespace cubrick::cert {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// Past this a query is outside, so that no product overflows.
constexpr double kLargestCoordinate = 1e100;

/// Fused where that is free.
template <class T> CUBRICK_INLINE T multiply_add(T a, T b, T c) {
#ifdef __CUDA_ARCH__
  return fma(a, b, c);
#else
  return a * b + c;
#endif
}

/// The form of std::max that takes a list would go through memory on a GPU.
CUBRICK_INLINE double greatest(double a, double b, double c) {
  const double a_or_b = std::max(a, b);
  return std::max(a_or_b, c);
}

CUBRICK_INLINE double dot_plus(const Vec3d& a, const Vec3d& b, double c) {
  return multiply_add(a.z, b.z, multiply_add(a.y, b.y, multiply_add(a.x, b.x, c)));
}

CUBRICK_INLINE Vec3d scaled_plus(const Vec3d& v, double factor, const Vec3d& plus) {
  return each_axis([&](int axis) { return multiply_add(v[axis], factor, plus[axis]); });
}

CUBRICK_INLINE Vec3d magnitudes(const Vec3d& v) { return {std::abs(v.x), std::abs(v.y), std::abs(v.z)}; }
CUBRICK_INLINE double magnitude(const Vec3d& v) { return std::abs(v.x) + std::abs(v.y) + std::abs(v.z); }

/// Bounds the error of a distance from a face, where that is near zero and comes from numbers whose magnitudes add up
/// to `sum`. It is 512 roundings, of which the longest chain here takes under 100.
CUBRICK_INLINE double rounding_at(double sum) { return multiply_add(0x1p-44, sum, 1e-150); }

/// Code for 3D knows its dimension. Any other knows only a limit, which is negated here.
constexpr int kAnyDimension = -Region::kMostDimensions;

template <int kDimension> struct Dimension {
  static constexpr int kMost = kDimension < 0 ? -kDimension : kDimension;
  int given;

  [[nodiscard]] CUBRICK_INLINE int count() const { return kDimension < 0 ? given : kDimension; }

  /// Unrolled, so that arrays stay in registers.
  template <class Visit> CUBRICK_INLINE void each(Visit visit) const {
    CUBRICK_UNROLL
    for (int axis = 0; axis < kMost; ++axis) {
      if (axis >= count()) {
        break;
      }
      visit(axis);
    }
  }
};

/// Calls `function` with the Dimension for `count`.
template <class Function> void with_dimension(int count, Function function) {
  if (count == 3) {
    function(Dimension<3>{count});
  } else {
    function(Dimension<kAnyDimension>{count});
  }
}

template <int kDimension> struct Point {
  double at[Dimension<kDimension>::kMost];
};

} // namespace cubrick::cert
