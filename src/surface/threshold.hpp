#pragma once

#include <cubrick/isosurface.hpp>

namespace cubrick::surface {

/// The level as a test on stored voxels. It gives exactly the answer of comparing each scaled value
/// with the level in double precision.
struct Threshold {
  /// A value of the voxel type.
  double limit = 0;
  /// Whether the inside voxels are those stored below `limit`, or the others.
  bool inside_is_low = false;

  static Threshold of(const VolumeInfo& info, double level, Inside inside);
};

} // namespace cubrick::surface
