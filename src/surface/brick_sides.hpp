#pragma once

#include "surface/grid.hpp"

#include <cubrick/bricks.hpp>
#include <cubrick/buffer.hpp>
#include <cubrick/source.hpp>

#include <algorithm>
#include <utility>

// Bricks whose range of values lies on one side of the level are classified without being read.
namespace cubrick::surface {

/// Where voxels are stored against a Threshold's limit. `both` stands for unknown too.
enum class Side : std::uint8_t { both, below, not_below };

/// The sides as one slab sees them.
struct BrickSides {
  /// Null if nothing is known.
  const Side* table = nullptr;
  std::int32_t row_bricks = 0;
  std::int32_t layer_rows = 0;
  std::int32_t first_layer = 0;
  /// The share of the bricks that must be read.
  double open_share = 1;

  /// Needs a table.
  [[nodiscard]] CUBRICK_INLINE Side of(const WordVoxels& voxels) const {
    if (voxels.count == 0) {
      return Side::not_below;
    }
    const auto x = static_cast<std::uint32_t>(voxels.first.x);
    const Side* row = row_of(voxels);
    return row[x / kEdge] == row[(x + voxels.count - 1) / kEdge] ? row[x / kEdge] : Side::both;
  }

  /// The word's side, and for how many voxels from its first on that holds, in a row of that length.
  [[nodiscard]] std::pair<Side, std::int64_t> run_from(const WordVoxels& voxels, std::int64_t row_voxels) const {
    if (table == nullptr || voxels.count == 0) {
      return {Side::both, row_voxels - voxels.first.x};
    }
    const Side side = of(voxels);
    const Side* row = row_of(voxels);
    const Side* other =
        std::find_if(row + voxels.first.x / kEdge, row + row_bricks, [&](Side next) { return next != side; });
    return {side, std::min((other - row) * kEdge, row_voxels) - voxels.first.x};
  }

private:
  static constexpr std::uint32_t kEdge = BrickGrid::kEdge;

  [[nodiscard]] CUBRICK_INLINE const Side* row_of(const WordVoxels& voxels) const {
    const auto y = static_cast<std::uint32_t>(voxels.first.y);
    const auto z = static_cast<std::uint32_t>(voxels.first.z + first_layer);
    return table + (std::int64_t{z / kEdge} * layer_rows + y / kEdge) * row_bricks;
  }
};

/// Holds the sides on a device. It is empty unless the source has ranges that save reading, and there is room.
class SideTable {
public:
  SideTable(const Context& context, const VolumeSource& source, double limit);

  [[nodiscard]] BrickSides from_layer(std::int64_t first_layer) const {
    BrickSides sides = sides_;
    sides.first_layer = static_cast<std::int32_t>(first_layer);
    return sides;
  }

private:
  Buffer<Side> table_;
  BrickSides sides_;
};

} // namespace cubrick::surface
