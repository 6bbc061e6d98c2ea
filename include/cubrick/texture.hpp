#pragma once

#include <cubrick/array.hpp>
#include <cubrick/live.hpp>
#include <cubrick/sample.hpp>

namespace cubrick {

/// A CUDA texture that follows a live volume. It holds stored values, without slope or intercept. Voxel (i, j, k)
/// has its centre at coordinates (i + 0.5, j + 0.5, k + 0.5), which are clamped to the volume. Move-only.
class Texture {
public:
  /// With `trilinear`, fetches give floats: 8 and 16-bit integers are divided by their type's greatest value.
  /// CUDA cannot interpolate wider ones or float64, for which it throws InvalidArgument.
  Texture(const Context& context, const VolumeInfo& info, Interpolation interpolation = Interpolation::nearest);

  /// Copies the bricks in which the lease differs from what the texture holds, waits, and returns their number.
  /// Kernels that fetch on other streams must have finished. Throws InvalidArgument for another size or type.
  std::size_t update(const Lease& lease);

  /// A cudaTextureObject_t. It stays the same across updates.
  [[nodiscard]] unsigned long long object() const { return object_ ? *object_ : 0; }
  [[nodiscard]] const Array& array() const { return array_; }
  /// 0 before the first update.
  [[nodiscard]] Version version() const { return version_; }

private:
  Context context_;
  VoxelType type_;
  Array array_;
  std::shared_ptr<unsigned long long> object_;
  std::uint64_t publisher_id_ = 0;
  Version version_ = 0;
};

} // namespace cubrick
