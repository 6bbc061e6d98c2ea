#pragma once

#include "volume/patch.hpp"

#include <cubrick/sample.hpp>

namespace cubrick {
namespace stream {
struct Stage;
}

/// World points, and where their values go: one of the two lists, or else a lattice.
struct Probes {
  std::int64_t count = 0;
  const Vec3f* narrow_points = nullptr;
  const Vec3d* wide_points = nullptr;
  /// Lattice point (i, j, k) is `origin + i * steps.x + j * steps.y + k * steps.z`.
  Index3 lattice{};
  Vec3d origin{};
  Vec3<Vec3d> steps{};
  /// One of these.
  float* narrow_values = nullptr;
  double* wide_values = nullptr;
};

/// Queues the work for the points whose lower voxel is in `owned`, and for those outside if that has the volume's
/// first. `slab` is resident, starts at `origin` and holds the voxels after those too, if the volume has them.
void sample_slab(const Context& context, const VolumeInfo& volume, const VolumeView& slab, const Index3& origin,
                 const Box& owned, const Probes& probes, Interpolation interpolation);

/// Does that for all of a patch, and waits.
void run_probes(const Context& context, const Patch& patch, const Probes& probes, Interpolation interpolation,
                const Monitor& monitor);

/// At the voxel centres of a dense float64 volume.
Probes probes_for(const MutableVolumeView& values);

/// How a source goes to sample_slab.
stream::Stage probing_stage(const Context& context, const VolumeSource& source);

/// The values at the voxel centres of another grid, as a float64 volume.
Volume resample(const Context& context, const VolumeSource& source, const Index3& size, const Affine& index_to_world,
                Interpolation interpolation, const Monitor& monitor);

/// The voxels of a slice along an axis, and the grid of an oblique one. Both throw InvalidArgument if there is none.
Box slice_box(const VolumeInfo& volume, Axis axis, std::int64_t index);
VolumeInfo slice_info(const VolumeInfo& volume, const Plane& plane);

enum class Cut : std::uint8_t { along_axis, oblique };

/// Throws OverBudget, naming the smallest budget that would do, unless there is room to make `result`, and then for
/// `afterwards` more bytes beside it.
void require_room_to_slice(const Context& context, const VolumeSource& source, const VolumeInfo& result, Cut cut,
                           std::uint64_t afterwards = 0);

/// The world points of the corners of a volume's outermost voxels. Bit n of the index picks the side on axis n.
std::array<Vec3d, 8> corners_of(const VolumeInfo& volume);

} // namespace cubrick
