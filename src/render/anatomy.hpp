#pragma once

#include <cubrick/view.hpp>

namespace cubrick::rendering {

/// The same volume in a world whose x, y and z point right, anterior and superior, if it names a space at all.
inline VolumeInfo in_ras(VolumeInfo volume) {
  const Vec3d signs{volume.space == Space::las || volume.space == Space::lps ? -1.0 : 1.0,
                    volume.space == Space::lps ? -1.0 : 1.0, 1};
  for (int row = 0; row < 3; ++row) {
    for (double& entry : volume.index_to_world.rows.at(row)) {
      entry *= signs[row];
    }
  }
  return volume;
}

} // namespace cubrick::rendering
