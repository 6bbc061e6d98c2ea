#pragma once

#include "core/arithmetic.hpp"

#include <cubrick/volume.hpp>

#include <optional>

namespace cubrick {

/// Typed reads from a view whose voxels are aligned to their size.
template <class T> struct Voxels {
  const std::byte* data;
  Index3 strides;

  [[nodiscard]] CUBRICK_INLINE const std::byte* address(const Index3& index) const {
    return data + dot(index, strides);
  }
  [[nodiscard]] CUBRICK_INLINE static T load(const std::byte* voxel) {
#ifdef __CUDA_ARCH__
    return __ldg(reinterpret_cast<const T*>(voxel));
#else
    return *reinterpret_cast<const T*>(voxel);
#endif
  }
  [[nodiscard]] CUBRICK_INLINE T at(const Index3& index) const { return load(address(index)); }
};

template <class T> CUBRICK_INLINE bool is_finite(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return value - value == 0; // NOLINT(misc-redundant-expression): NaN for NaN and the infinities
  } else {
    return true;
  }
}

/// Throws InvalidArgument unless the view is valid and its memory is on the device that it names.
void validate(const VolumeView& view);

/// A view that a context's kernels can read as Voxels: the one given, or a copy if that one is on
/// another device or misaligned.
class ReadableVolume {
public:
  ReadableVolume(const Context& context, const VolumeView& volume);
  [[nodiscard]] const VolumeView& view() const { return view_; }

private:
  std::optional<Volume> copy_;
  VolumeView view_;
};

namespace cuda {
/// Whether kernels on that GPU can address the pointer.
bool reaches(int ordinal, const void* pointer);
} // namespace cuda

} // namespace cubrick
