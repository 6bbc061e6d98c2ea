#pragma once

#include "core/vectors.hpp"

#include <optional>
#include <utility>
#include <vector>

namespace cubrick {

/// Bytes from an element to the next on each axis, without gaps and with x fastest.
constexpr Index3 dense_strides(const Index3& size, std::int64_t element_bytes) {
  return Index3{1, size.x, size.x * size.y} * element_bytes;
}

/// Whether the box has voxels, all of them in a volume of that size.
inline bool is_within(const Box& box, const Index3& size) {
  const auto fits = [&](int axis) {
    return box.origin[axis] >= 0 && box.size[axis] >= 1 && box.size[axis] <= size[axis] - box.origin[axis];
  };
  return fits(0) && fits(1) && fits(2);
}

/// Throws InvalidArgument unless it is.
void require_within(const Box& box, const Index3& size);

std::optional<Box> intersection(const Box& a, const Box& b);
/// The smallest box around both.
Box hull(const Box& a, const Box& b);
/// The box must be at least two voxels long on that axis.
std::pair<Box, Box> halves(const Box& box, int axis);
/// The same voxels in fewer boxes: neighbours that make a box together are joined.
std::vector<Box> joined(std::vector<Box> boxes);

} // namespace cubrick
