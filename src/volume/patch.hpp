#pragma once

#include <cubrick/chunks.hpp>
#include <cubrick/source.hpp>

#include <algorithm>

namespace cubrick {

/// A box of a volume that a job works on, with the voxels around it that the job reads. Jobs give the same bits as on
/// the whole volume.
struct Patch {
  /// All of the volume.
  explicit Patch(const VolumeSource& given) : source(given), whole(given.info()), owned{{}, given.info().size} {}
  Patch(const VolumeSource& given, const VolumeInfo& volume, const Index3& first_voxel, const Box& box)
      : source(given), whole(volume), origin(first_voxel), owned(box) {}

  const VolumeSource& source;
  const VolumeInfo& whole;
  /// Where the source starts. Like `owned`, it is in the volume's indices.
  Index3 origin{};
  Box owned;

  /// The owned ones among some layers of the source. There may be none.
  [[nodiscard]] Range own_among(const Range& layers) const {
    const auto within = [&](std::int64_t z) { return std::clamp(z - origin.z, layers.first, layers.end()); };
    return {within(owned.origin.z), within(owned.end().z) - within(owned.origin.z)};
  }
};

} // namespace cubrick
