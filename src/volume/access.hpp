#pragma once

#include "core/arithmetic.hpp"

#include <cubrick/cached_access.hpp>
#include <cubrick/chunks.hpp>
#include <cubrick/volume.hpp>

namespace cubrick {

/// Typed reads from a view whose voxels are aligned to their size.
template <class T> struct Voxels {
  const std::byte* data;
  Index3 strides;

  [[nodiscard]] CUBRICK_INLINE const std::byte* address(const Index3& index) const {
    return data + dot(index, strides);
  }
  [[nodiscard]] CUBRICK_INLINE static T load(const std::byte* voxel) {
    return cubrick::load<Load::ldg>(reinterpret_cast<const T*>(voxel));
  }
  [[nodiscard]] CUBRICK_INLINE T at(const Index3& index) const { return load(address(index)); }
};

/// Throws InvalidArgument unless the source is valid, and its memory is on the device that it names.
void validate(const VolumeSource& source);
/// Whether the device's kernels can read the source as Voxels: it is aligned memory there.
bool is_resident(const VolumeSource& source, Device device);
/// The lowest address of a view, and the one past its highest.
std::pair<std::intptr_t, std::intptr_t> address_range(const VolumeView& view);
bool may_overlap(const VolumeSource& source, const VolumeView& view);

inline std::int64_t layer_bytes(const VolumeInfo& info) { return info.dense_strides().z; }

/// A volume of plain values in the same world as `info`.
inline VolumeInfo derived_from(const VolumeInfo& info, const Index3& size, VoxelType type, const Affine& to_world) {
  return {.size = size, .type = type, .index_to_world = to_world, .space = info.space, .unit = info.unit};
}

inline VolumeInfo layers_of(const VolumeInfo& info, const Range& layers) {
  return info.cropped({{0, 0, layers.first}, {info.size.x, info.size.y, layers.count}});
}

template <class Byte> BasicVolumeView<Byte> layers_of(const BasicVolumeView<Byte>& view, const Range& layers) {
  return {layers_of(view.info, layers), view.data + layers.first * view.strides.z, view.strides, view.device};
}

/// Views `data` as some layers of a volume.
inline MutableVolumeView dense_layers(const VolumeInfo& info, const Range& layers, std::byte* data, Device device) {
  return {layers_of(info, layers), data, info.dense_strides(), device};
}

namespace cuda {
/// Whether kernels on that GPU can address the pointer.
bool reaches(int ordinal, const void* pointer);
/// The allocation, or reserved range, that holds the pointer. Empty if CUDA knows of none.
std::span<const std::byte> allocation_around(const void* pointer);
} // namespace cuda

} // namespace cubrick
