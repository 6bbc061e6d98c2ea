#pragma once

#include "cert/numbers.hpp"

// Directions, sorted into `side` by `side` cells on each face of a cube. Few vertices can be the farthest along any
// direction of one cell.
namespace cubrick::cert {

/// For a direction that is not zero. With a side of 0, all are in one cell.
CUBRICK_INLINE std::uint32_t cell_of_direction(const Vec3f& direction, int side) {
  if (side == 0) {
    return 0;
  }
  const int y_or_z = std::abs(direction.y) > std::abs(direction.z) ? 1 : 2;
  const int axis = std::abs(direction.x) > std::abs(direction[y_or_z]) ? 0 : y_or_z;
  const float half = 0.5F * static_cast<float>(side);
  const float scale = half / std::abs(direction[axis]);
  const auto step = [&](int other) {
    return std::min(static_cast<int>(multiply_add(direction[other % 3], scale, half)), side - 1);
  };
  return ((2 * axis + (direction[axis] > 0 ? 1 : 0)) * side + step(axis + 2)) * side + step(axis + 1);
}

struct Ball {
  Vec3f centre;
  float radius;
};

struct DirectionCells {
  int side;
  /// For each cell, some balls, one of which has the greatest `direction . centre + radius` for each of its directions.
  std::vector<std::vector<std::uint32_t>> candidates;

  /// It takes one cell where more would not pay.
  static DirectionCells of(std::span<const Ball> balls);
};

} // namespace cubrick::cert
