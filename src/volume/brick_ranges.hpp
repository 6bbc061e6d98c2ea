#pragma once

#include "volume/access.hpp"

#include <limits>
#include <span>

namespace cubrick {

/// Stands for a brick with a voxel that is not finite, and for one of which nothing is known.
constexpr ValueRange kAnyValue{-std::numeric_limits<double>::infinity(), std::numeric_limits<double>::infinity()};

/// Sets `ranges[brick]` to the range of the stored values, for some bricks of a dense resident volume, and waits.
/// Where there is no memory for that, they become kAnyValue.
void find_brick_ranges(const Context& context, const VolumeView& volume, std::span<const std::size_t> bricks,
                       std::span<ValueRange> ranges);

CUBRICK_INLINE ValueRange merged(const ValueRange& a, const ValueRange& b) {
  return {a.min < b.min ? a.min : b.min, a.max > b.max ? a.max : b.max};
}

/// The extremes of a few voxels side by side, each with those that follow it down a brick.
template <class T, int kLanes> struct Columns {
  T min[kLanes];
  T max[kLanes];
  /// Stays zero while all are finite.
  T residue[kLanes];

  CUBRICK_INLINE Columns() {
    for (int lane = 0; lane < kLanes; ++lane) {
      min[lane] = std::numeric_limits<T>::max();
      max[lane] = std::numeric_limits<T>::lowest();
      residue[lane] = 0;
    }
  }

  CUBRICK_INLINE void add(int lane, T value) {
    min[lane] = value < min[lane] ? value : min[lane];
    max[lane] = value > max[lane] ? value : max[lane];
    if constexpr (std::is_floating_point_v<T>) {
      residue[lane] += value * 0;
    }
  }

  [[nodiscard]] CUBRICK_INLINE ValueRange range() const {
    constexpr ValueRange any = kAnyValue;
    ValueRange all{any.max, any.min};
    for (int lane = 0; lane < kLanes; ++lane) {
      all = merged(all, residue[lane] == 0 ? ValueRange{static_cast<double>(min[lane]), static_cast<double>(max[lane])}
                                           : any);
    }
    return all;
  }
};

namespace cuda {
/// One range for each box. Throws OutOfMemory.
std::vector<ValueRange> find_ranges(const Context& context, const VolumeView& volume, std::span<const Box> bricks);
} // namespace cuda

} // namespace cubrick
