#include <cubrick/bricks.hpp>

#include "core/arithmetic.hpp"

#include <algorithm>

namespace cubrick {

BrickGrid::BrickGrid(const Index3& volume_size)
    : volume_size_(volume_size),
      bricks_{divide_up(volume_size.x, kEdge), divide_up(volume_size.y, kEdge), divide_up(volume_size.z, kEdge)} {}

std::size_t BrickGrid::count() const { return static_cast<std::size_t>(product(bricks_)); }

Box BrickGrid::box(std::size_t brick) const {
  const auto index = static_cast<std::int64_t>(brick);
  const Index3 origin{index % bricks_.x * kEdge, index / bricks_.x % bricks_.y * kEdge,
                      index / (bricks_.x * bricks_.y) * kEdge};
  const auto length = [&](int axis) { return std::min(kEdge, volume_size_[axis] - origin[axis]); };
  return {origin, {length(0), length(1), length(2)}};
}

void BrickGrid::stamp(std::span<Version> stamps, const Box& region, Version version) const {
  const auto first = [&](int axis) { return region.origin[axis] / kEdge; };
  const auto end = [&](int axis) { return divide_up(region.origin[axis] + region.size[axis], kEdge); };
  for (std::int64_t z = first(2); z < end(2); ++z) {
    for (std::int64_t y = first(1); y < end(1); ++y) {
      const auto row = stamps.begin() + (z * bricks_.y + y) * bricks_.x;
      std::fill(row + first(0), row + end(0), version);
    }
  }
}

std::vector<Box> BrickGrid::newer_than(std::span<const Version> stamps, Version version) const {
  std::vector<Box> boxes;
  for (std::size_t brick = 0; brick < stamps.size(); ++brick) {
    if (stamps[brick] > version) {
      boxes.push_back(box(brick));
    }
  }
  return boxes;
}

} // namespace cubrick
