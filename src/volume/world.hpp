#pragma once

#include <cubrick/view.hpp>

namespace cubrick {

/// Multiplies the world coordinates on each axis.
inline void scale_world(Affine& index_to_world, const Vec3d& factors) {
  for (int row = 0; row < 3; ++row) {
    for (double& entry : index_to_world.rows.at(row)) {
      entry *= factors[row];
    }
  }
}

/// The same volume in another anatomical space, if it names one at all.
inline VolumeInfo in_space(VolumeInfo volume, Space space) {
  if (volume.space != Space::none) {
    for (const Space either : {volume.space, space}) {
      scale_world(volume.index_to_world, {either == Space::ras ? 1.0 : -1.0, either == Space::lps ? -1.0 : 1.0, 1});
    }
    volume.space = space;
  }
  return volume;
}

} // namespace cubrick
