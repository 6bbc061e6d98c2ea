#pragma once

#include "core/vectors.hpp"

#include <cubrick/edit.hpp>

#include <vector>

namespace cubrick {

/// Tells which voxels a sphere holds. The host and the GPU give the same answers.
class BrushShape {
public:
  /// Throws InvalidArgument unless the sphere is finite and its radius at least zero.
  BrushShape(const VolumeInfo& volume, const Sphere& sphere);

  [[nodiscard]] CUBRICK_INLINE bool holds(const Index3& voxel) const {
    const Vec3d offset = from_centre(voxel.as<double>());
    return dot(offset, offset) <= radius_ * radius_;
  }

  /// For each brick in which it holds a voxel of `within`, a box in that brick around all those.
  [[nodiscard]] std::vector<Box> touched_bricks(const Box& within) const;

private:
  [[nodiscard]] CUBRICK_INLINE Vec3d from_centre(const Vec3d& index) const { return times(rows_, index) + origin_; }
  [[nodiscard]] bool touches(const Box& box) const;

  Vec3<Vec3d> rows_;
  /// Of the volume, as seen from the centre.
  Vec3d origin_;
  double radius_;
  Vec3d spacing_;
  /// In index units, a box around the sphere.
  Vec3d centre_{};
  Vec3d reach_{};
};

} // namespace cubrick
