#pragma once

#include "cert/numbers.hpp"

namespace cubrick::cert {

/// Scales a row to a unit normal. No query comes near the offsets that this clamps.
CUBRICK_INLINE void normalize_face(const double* given, int dimension, double* unit) {
  constexpr double far = 1e150;
  double largest = 0;
  for (int axis = 0; axis < dimension; ++axis) {
    largest = std::max(largest, std::abs(given[axis]));
  }
  double squares = 0;
  for (int axis = 0; axis < dimension; ++axis) {
    squares += (given[axis] / largest) * (given[axis] / largest);
  }
  const double size = std::sqrt(squares);
  for (int column = 0; column <= dimension; ++column) {
    unit[column] = std::min(std::max(given[column] / largest / size, -far), +far);
  }
}

/// Whether `normal . x <= offset` in exact arithmetic, and false if a product leaves the range of double. The sum is
/// kept as terms that do not overlap (Shewchuk, "Adaptive precision floating-point arithmetic", 1997).
template <int kDimension>
CUBRICK_HOST_DEVICE __attribute__((noinline)) bool holds_exactly(const double* face, int dimension,
                                                                 Point<kDimension> point) {
  double terms[2 * Dimension<kDimension>::kMost + 1];
  int count = 0;
  const auto add = [&](double sum) {
    for (int term = 0; term < count; ++term) {
      const double rounded = sum + terms[term];
      const double share = rounded - sum;
      terms[term] = (sum - (rounded - share)) + (terms[term] - share);
      sum = rounded;
    }
    terms[count++] = sum;
  };
  add(-face[dimension]);
  for (int axis = 0; axis < dimension; ++axis) {
    if (face[axis] != 0 && point.at[axis] != 0) {
      const double product = face[axis] * point.at[axis];
      if (std::abs(product) < 1e-280 || std::abs(product) > 1e300) {
        return false;
      }
      add(product);
      add(std::fma(face[axis], point.at[axis], -product));
    }
  }
  while (count > 1 && terms[count - 1] == 0) {
    --count;
  }
  return terms[count - 1] <= 0;
}

/// A face in 3D with a unit normal.
struct alignas(32) Face3 {
  Vec3d normal;
  double offset;

  /// Positive outside.
  [[nodiscard]] CUBRICK_INLINE double height(const Vec3d& point) const { return dot_plus(normal, point, -offset); }
};

/// All the faces of a set, on its device.
template <int kDimension> struct Faces {
  Dimension<kDimension> dimension;
  const double* given;
  const double* unit;
  /// Each region's first face, and at the end the number of faces.
  const std::uint32_t* starts;

  /// For code that knows more of their dimension.
  template <int kOther> [[nodiscard]] Faces<kOther> as() const { return {{dimension.count()}, given, unit, starts}; }

  [[nodiscard]] CUBRICK_INLINE std::size_t row(std::uint32_t face) const {
    return std::size_t{face} * (dimension.count() + 1);
  }
  [[nodiscard]] CUBRICK_INLINE Face3 in_3d(std::uint32_t face) const {
    return reinterpret_cast<const Face3*>(unit)[face];
  }

  /// The distance of a point from a face's plane, positive outside.
  [[nodiscard]] CUBRICK_INLINE double height(std::uint32_t face, const Point<kDimension>& point) const {
    if constexpr (kDimension == 3) {
      return in_3d(face).height({point.at[0], point.at[1], point.at[2]});
    } else {
      const double* numbers = unit + row(face);
      double sum = -numbers[dimension.count()];
      dimension.each([&](int axis) { sum = multiply_add(numbers[axis], point.at[axis], sum); });
      return sum;
    }
  }

  /// Whether a point is within a face by `clearance`, given its height and the rounding of that.
  [[nodiscard]] CUBRICK_INLINE bool holds(std::uint32_t face, const Point<kDimension>& point, double height,
                                          double clearance, double rounding) const {
    return height + clearance < -rounding ||
           (clearance == 0 && height <= rounding && holds_exactly(given + row(face), dimension.count(), point));
  }

  /// Whether the two face opposite ways and leave no gap, so that every point is within one of them.
  [[nodiscard]] CUBRICK_INLINE bool meet(std::uint32_t one, std::uint32_t other) const {
    const double* a = given + row(one);
    const double* b = given + row(other);
    bool meets = a[dimension.count()] >= -b[dimension.count()];
    dimension.each([&](int axis) { meets = meets && a[axis] == -b[axis]; });
    return meets;
  }
};

} // namespace cubrick::cert
