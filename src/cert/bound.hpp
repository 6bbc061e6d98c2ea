#pragma once

#include "cert/numbers.hpp"

namespace cubrick::cert {

/// Bounds a coordinate over the part of a region that lies in the cube from `-half` to `half`, by the dual simplex
/// method. Its steps only choose weights for the faces. Any weights that are not negative prove a bound, and that proof
/// is worked out apart, so a wrong step can cost tightness but never truth.
///
/// `Rows` gives `count()` faces, as `normal(row, axis)` and `offset(row)`. No normal is longer than about 1.
template <int kDimension, class Rows> class Bounder {
public:
  CUBRICK_INLINE Bounder(Dimension<kDimension> dimension, const Rows& rows, double half)
      : dimension_(dimension), rows_(rows), half_(half) {}

  /// No less than the greatest `sign * x[axis]`, and minus infinity if there is proof that the part is empty.
  CUBRICK_HOST_DEVICE double upper(int axis, double sign) {
    start(axis, sign);
    for (int step = 0; step < 16 * size() + 32; ++step) {
      double excess = 0;
      const int row = most_violated(excess);
      if (excess <= 0x1p-48 * half_) {
        break;
      }
      double rates[kMost];
      if (!enter(row, excess, rates)) {
        if (proven(axis, 0, row, rates) < 0) {
          return -kInfinity;
        }
        break;
      }
    }
    double rates[kMost];
    for (int place = 0; place < size(); ++place) {
      rates[place] = -sign * edges_[place][axis];
    }
    const double bound = proven(axis, sign, kCube, rates);
    return bound < half_ ? bound : half_;
  }

private:
  static constexpr int kMost = Dimension<kDimension>::kMost;
  /// Rows from this one down are the cube's faces, two for each axis.
  static constexpr int kCube = -1;

  [[nodiscard]] CUBRICK_INLINE int size() const { return dimension_.count(); }

  [[nodiscard]] CUBRICK_INLINE double along(int row, const double* vector) const {
    double sum = 0;
    if (row <= kCube) {
      dimension_.each([&](int axis) { sum = axis == (kCube - row) / 2 ? vector[axis] : sum; });
      return (kCube - row) % 2 == 0 ? sum : -sum;
    }
    dimension_.each([&](int axis) { sum = multiply_add(rows_.normal(row, axis), vector[axis], sum); });
    return sum;
  }

  /// At a corner of the cube. The objective leans a little, or most steps would tie.
  CUBRICK_INLINE void start(int axis, double sign) {
    for (int place = 0; place < size(); ++place) {
      for (int other = 0; other < size(); ++other) {
        edges_[place][other] = 0;
      }
      edges_[place][place] = place == axis ? sign : 1;
      corner_[place] = edges_[place][place] * half_;
      weights_[place] = place == axis ? 1 : 1e-10 / (1.37 + place);
      basis_[place] = kCube;
    }
  }

  CUBRICK_INLINE int most_violated(double& excess) const {
    int worst = kCube;
    for (int row = kCube + 1 - 2 * size(); row < rows_.count(); ++row) {
      if (const double over = along(row, corner_) - offset(row); over > excess) {
        excess = over;
        worst = row;
      }
    }
    return worst;
  }

  [[nodiscard]] CUBRICK_INLINE double offset(int row) const { return row <= kCube ? half_ : rows_.offset(row); }

  /// Swaps a row into the basis, and leaves how it changes along each edge. False if no edge leads into it.
  CUBRICK_INLINE bool enter(int row, double excess, double* rates) {
    int leaving = -1;
    double weight = kInfinity;
    for (int place = 0; place < size(); ++place) {
      rates[place] = along(row, edges_[place]);
      if (rates[place] > 1e-9 && weights_[place] < weight * rates[place]) {
        weight = weights_[place] / rates[place];
        leaving = place;
      }
    }
    if (leaving < 0) {
      return false;
    }
    const double scale = 1 / rates[leaving];
    for (int axis = 0; axis < size(); ++axis) {
      const double edge = edges_[leaving][axis] * scale;
      corner_[axis] -= excess * edge;
      for (int place = 0; place < size(); ++place) {
        edges_[place][axis] = place == leaving ? edge : edges_[place][axis] - rates[place] * edge;
      }
    }
    for (int place = 0; place < size(); ++place) {
      weights_[place] = place == leaving ? weight : weights_[place] - weight * rates[place];
    }
    basis_[leaving] = row;
    return true;
  }

  /// The bound on `sign * x[axis]` that follows from row `extra`, plus the basis weighted by the negated `rates`.
  CUBRICK_INLINE double proven(int axis, double sign, int extra, const double* rates) const {
    double rest[kMost];
    for (int other = 0; other < size(); ++other) {
      rest[other] = other == axis ? sign : 0;
    }
    double bound = 0;
    double sum = half_;
    for (int place = -1; place < size(); ++place) {
      const int row = place < 0 ? extra : basis_[place];
      if (const double weight = place < 0 ? 1 : -rates[place]; row > kCube && weight > 0) {
        bound += weight * rows_.offset(row);
        sum += weight * (std::abs(rows_.offset(row)) + size() * half_);
        for (int other = 0; other < size(); ++other) {
          rest[other] -= weight * rows_.normal(row, other);
        }
      }
    }
    for (int other = 0; other < size(); ++other) {
      bound += std::abs(rest[other]) * half_;
    }
    return bound + rounding_at(sum);
  }

  Dimension<kDimension> dimension_;
  const Rows& rows_;
  double half_;
  /// The rows that meet at the corner, and for each the way that leaves it alone and keeps to the others.
  int basis_[kMost];
  double corner_[kMost];
  double edges_[kMost][kMost];
  double weights_[kMost];
};

} // namespace cubrick::cert
