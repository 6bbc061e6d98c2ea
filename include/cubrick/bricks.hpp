#pragma once

#include <cubrick/geometry.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace cubrick {

/// Counts changes to a volume. The first contents are version 1, so every brick has changed since 0.
using Version = std::uint64_t;

/// Cuts a volume into bricks, the unit of change tracking. Bricks are numbered with x fastest.
class BrickGrid {
public:
  static constexpr std::int64_t kEdge = 64;

  explicit BrickGrid(const Index3& volume_size);

  [[nodiscard]] std::size_t count() const;
  /// How many there are along each axis.
  [[nodiscard]] const Index3& size() const { return bricks_; }
  /// A brick's voxels. Bricks at the far borders are cut short.
  [[nodiscard]] Box box(std::size_t brick) const;

  /// Sets the stamp of each brick that a region touches. If one sticks out, it sets none and throws InvalidArgument.
  void stamp(std::span<Version> stamps, std::span<const Box> regions, Version version) const;
  /// The bricks whose stamp is above `version`, in order.
  [[nodiscard]] std::vector<Box> newer_than(std::span<const Version> stamps, Version version) const;

private:
  Index3 volume_size_;
  Index3 bricks_;
};

} // namespace cubrick
