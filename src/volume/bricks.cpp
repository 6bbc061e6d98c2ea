#include <cubrick/bricks.hpp>

#include "core/boxes.hpp"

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

void BrickGrid::stamp(std::span<Version> stamps, std::span<const Box> regions, Version version) const {
  for (const Box& region : regions) {
    require_within(region, volume_size_);
  }
  for (const Box& region : regions) {
    const Index3 first = each_axis([&](int axis) { return region.origin[axis] / kEdge; });
    const Index3 end = each_axis([&](int axis) { return divide_up(region.end()[axis], kEdge); });
    for (std::int64_t z = first.z; z < end.z; ++z) {
      for (std::int64_t y = first.y; y < end.y; ++y) {
        const auto row = stamps.begin() + (z * bricks_.y + y) * bricks_.x;
        std::fill(row + first.x, row + end.x, version);
      }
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
