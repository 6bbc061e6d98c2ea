#pragma once

#include <cubrick/volume.hpp>

// Values on planes and at points. The source may be of any size and on any device. Results lie on the context's
// device, are complete on return, and are the same on every device and under every budget.
namespace cubrick {

enum class Axis : std::uint8_t { x, y, z };

/// `nearest` rounds a half up. `trilinear` is worked out in double precision, and ignores voxels of weight zero.
enum class Interpolation : std::uint8_t { nearest, trilinear };

/// The voxels at one index of an axis, as they are stored: a volume one voxel thick, in its place in the world.
[[nodiscard]] Volume slice(const Context& context, const VolumeSource& source, Axis axis, std::int64_t index,
                           const Monitor& monitor = {});

/// A grid of world points. Point (i, j) is `origin + i * across + j * down`.
struct Plane {
  Vec3d origin{};
  Vec3d across{};
  Vec3d down{};
  std::int64_t width = 0;
  std::int64_t height = 0;

  /// A square grid, as fine as the volume's finest axis, that has `point` as one of its own and covers all that
  /// the plane cuts of the volume. Throws InvalidArgument if that is nothing. It is coarser where a side would
  /// have over 2,048 steps, and over four times the volume's longest.
  [[nodiscard]] static Plane through(const VolumeInfo& volume, const Vec3d& point, const Vec3d& normal);
};

/// The values on a plane, as sample() finds them: a float64 volume of width x height x 1, in its place in the world.
[[nodiscard]] Volume slice(const Context& context, const VolumeSource& source, const Plane& plane,
                           Interpolation interpolation = Interpolation::trilinear, const Monitor& monitor = {});

/// The values at world points, which lie on the context's device. The outermost voxels reach half a voxel beyond
/// their centres, and past that the value is NaN.
[[nodiscard]] Buffer<float> sample(const Context& context, const VolumeSource& source, const Buffer<Vec3f>& points,
                                   Interpolation interpolation = Interpolation::trilinear, const Monitor& monitor = {});
[[nodiscard]] Buffer<double> sample(const Context& context, const VolumeSource& source, const Buffer<Vec3d>& points,
                                    Interpolation interpolation = Interpolation::trilinear,
                                    const Monitor& monitor = {});

} // namespace cubrick
