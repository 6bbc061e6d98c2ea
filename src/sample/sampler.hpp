#pragma once

#include <cubrick/chunks.hpp>
#include <cubrick/sample.hpp>

namespace cubrick {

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

/// Queues the work for the points whose lower layer is in `owned`, and for those outside if that starts at 0.
/// `slab` is resident, starts at `first_layer` and holds the layer after those too, if the volume has one.
void sample_slab(const Context& context, const VolumeInfo& volume, const VolumeView& slab, std::int64_t first_layer,
                 const Range& owned, const Probes& probes, Interpolation interpolation);

/// The values at the voxel centres of another grid, as a float64 volume.
Volume resample(const Context& context, const VolumeSource& source, const Index3& size, const Affine& index_to_world,
                Interpolation interpolation, const Monitor& monitor);

/// The scaled values of a view on any device, x fastest.
std::vector<double> values_of(const Context& context, const VolumeView& view);

/// The last axis along which the view is one voxel thick. Throws InvalidArgument if there is none.
int flat_axis_of(const VolumeView& slice);

/// The world points of the corners of a volume's outermost voxels. Bit n of the index picks the side on axis n.
std::array<Vec3d, 8> corners_of(const VolumeInfo& volume);

} // namespace cubrick
