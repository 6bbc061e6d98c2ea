#pragma once

#include "cert/grid.hpp"

// Queries of points and segments.
namespace cubrick::cert {

/// Adds the point's magnitudes to `sum`.
template <int kDimension>
CUBRICK_INLINE Point<kDimension> load_point(Dimension<kDimension> dimension, const double* numbers, double& sum) {
  Point<kDimension> point{};
  dimension.each([&](int axis) {
    point.at[axis] = numbers[axis];
    sum += std::abs(point.at[axis]);
  });
  return point;
}

template <int kDimension> CUBRICK_INLINE Location locate(const SetView<kDimension>& set, const double* numbers) {
  const Faces<kDimension>& faces = set.faces;
  double sum = 0;
  const Point<kDimension> point = load_point(faces.dimension, numbers, sum);
  if (!(sum <= kLargestCoordinate)) {
    return {0, -1};
  }
  const double rounding = rounding_at(sum + set.clearance);
  const double outside = rounding - set.clearance;
  Candidates candidates = set.around(point, sum);
  for (std::uint32_t region = candidates.next(); region != kNoRegion; region = candidates.next()) {
    const std::uint32_t first = faces.starts[region];
    const std::uint32_t end = faces.starts[region + 1];
    double highest = -kInfinity;
    // In threes, whose loads overlap.
    for (std::uint32_t face = first; face < end && highest <= outside; face += 3) {
      highest = greatest(std::max(highest, faces.height(face, point)), faces.height(std::min(face + 1, end - 1), point),
                         faces.height(std::min(face + 2, end - 1), point));
    }
    bool inside = highest <= outside;
    if (highest + set.clearance >= -rounding) {
      for (std::uint32_t face = first; face < end && inside; ++face) {
        inside = faces.holds(face, point, faces.height(face, point), set.clearance, rounding);
      }
    }
    if (inside) {
      return {std::max(0.0, -highest - set.clearance), region};
    }
  }
  return {0, -1};
}

/// Follows a segment from each region to the one that takes it farthest.
template <int kDimension> class Coverer {
public:
  CUBRICK_INLINE Coverer(const SetView<kDimension>& set, const double* numbers)
      : set_(set), start_(load_point(set.faces.dimension, numbers, sum_)),
        end_(load_point(set.faces.dimension, numbers + set.faces.dimension.count(), sum_)),
        rounding_(rounding_at(sum_ + set.clearance)) {}

  [[nodiscard]] CUBRICK_INLINE CertVerdict run() const {
    if (!(sum_ <= kLargestCoordinate)) {
      return set_.refusal();
    }
    Exit last{kNoRegion, kNoFace, -1, -1};
    while (last.at < 1) {
      const double from = std::max(last.at, 0.0);
      Point<kDimension> point{};
      set_.faces.dimension.each(
          [&](int axis) { point.at[axis] = multiply_add(end_.at[axis] - start_.at[axis], from, start_.at[axis]); });
      Exit best = last;
      Candidates candidates = set_.around(point, sum_);
      for (std::uint32_t region = candidates.next(); region != kNoRegion && best.at < 1; region = candidates.next()) {
        if (const Exit exit = exit_from(region, from, last); exit.at > best.at) {
          best = exit;
        }
      }
      if (best.at == last.at) {
        break;
      }
      last = best;
    }
    if (last.region == kNoRegion) {
      return set_.refusal();
    }
    const int face = last.at < 1 ? static_cast<int>(last.face - set_.faces.starts[last.region]) : -1;
    return {last.at, set_.version, static_cast<int>(last.region), face, -1, last.at == 1};
  }

private:
  static constexpr std::uint32_t kNoFace = UINT32_MAX;
  static constexpr double kSlightlyLess = 1 - 0x1p-48;

  struct Exit {
    std::uint32_t region;
    std::uint32_t face;
    double at;
    /// How far the region's other faces hold.
    double others;
  };

  /// Where the segment leaves a region that holds it at `from`, and otherwise a negative place. The two sides of a seam
  /// cover it without overlap, so a face that meets the `last` one need not hold until that region's others end.
  [[nodiscard]] CUBRICK_INLINE Exit exit_from(std::uint32_t region, double from, const Exit& last) const {
    const Faces<kDimension>& faces = set_.faces;
    const Exit none{region, kNoFace, -1, -1};
    Exit exit{region, kNoFace, 1, 1};
    double entry = from;
    for (std::uint32_t face = faces.starts[region]; face < faces.starts[region + 1]; ++face) {
      const double first = faces.height(face, start_);
      const double second = faces.height(face, end_);
      const bool holds_start = faces.holds(face, start_, first, set_.clearance, rounding_);
      const bool holds_end = faces.holds(face, end_, second, set_.clearance, rounding_);
      if (holds_start == holds_end) {
        if (!holds_start) {
          return none;
        }
        continue;
      }
      // The share of the way, from the end that holds, for which the face is sure to.
      const double spare = -((holds_start ? first : second) + set_.clearance + rounding_);
      const double share = spare > 0 ? std::min(spare / std::abs(second - first), 1.0) * kSlightlyLess : 0;
      if (holds_start) {
        if (share < from) {
          return none;
        }
        exit.others = std::min(exit.others, std::max(exit.at, share));
        exit.face = share < exit.at ? face : exit.face;
        exit.at = std::min(exit.at, share);
      } else if (const double enters = std::min((1 - share) / kSlightlyLess, 1.0); enters > from) {
        if (set_.clearance != 0 || enters > last.others || !faces.meet(face, last.face)) {
          return none;
        }
        entry = std::max(entry, enters);
      }
    }
    return exit.at >= entry ? exit : none;
  }

  const SetView<kDimension>& set_;
  double sum_ = 0;
  Point<kDimension> start_;
  Point<kDimension> end_;
  double rounding_;
};

} // namespace cubrick::cert
