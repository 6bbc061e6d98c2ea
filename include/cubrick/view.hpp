#pragma once

#include <cubrick/device.hpp>
#include <cubrick/error.hpp>
#include <cubrick/geometry.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace cubrick {

enum class VoxelType : std::uint8_t { int8, uint8, int16, uint16, int32, uint32, float32, float64 };

/// Calls `function` with a zero of the C++ type that `type` names.
template <class Function> constexpr decltype(auto) with_voxel_type(VoxelType type, Function&& function) {
  switch (type) {
  case VoxelType::int8: return function(std::int8_t{});
  case VoxelType::uint8: return function(std::uint8_t{});
  case VoxelType::int16: return function(std::int16_t{});
  case VoxelType::uint16: return function(std::uint16_t{});
  case VoxelType::int32: return function(std::int32_t{});
  case VoxelType::uint32: return function(std::uint32_t{});
  case VoxelType::float32: return function(float{});
  case VoxelType::float64: return function(double{});
  }
  throw InvalidArgument("the voxel type is none of those in VoxelType");
}

namespace detail {
/// A function, since nvcc 13.0 crashes on a generic lambda in a variable template.
template <class T> consteval VoxelType find_voxel_type() {
  for (int index = 0;; ++index) {
    const auto type = static_cast<VoxelType>(index);
    if (with_voxel_type(type, [](auto zero) { return std::is_same_v<decltype(zero), T>; })) {
      return type;
    }
  }
}
} // namespace detail

/// The VoxelType of a C++ type. Any other type does not compile.
template <class T> inline constexpr VoxelType voxel_type_of = detail::find_voxel_type<std::remove_cv_t<T>>();

[[nodiscard]] constexpr std::int64_t voxel_bytes(VoxelType type) {
  return with_voxel_type(type, [](auto zero) { return static_cast<std::int64_t>(sizeof zero); });
}

/// NumPy's name for the type, such as "uint8".
[[nodiscard]] std::string_view to_string(VoxelType type);

/// Where the world's x, y and z point in a patient: right or left, anterior or posterior, superior.
enum class Space : std::uint8_t { none, ras, las, lps };

/// "none", "RAS", "LAS" or "LPS".
[[nodiscard]] std::string_view to_string(Space space);

/// The length of one step in the world.
enum class Unit : std::uint8_t { none, angstrom, nanometre, micrometre, millimetre, centimetre, inch, metre };

/// "none", "angstrom", "nm", "um", "mm", "cm", "inch" or "m".
[[nodiscard]] std::string_view to_string(Unit unit);

/// All about a volume but its voxels.
struct VolumeInfo {
  Index3 size{};
  VoxelType type = VoxelType::float32;
  /// Voxel (i, j, k) has its centre at index (i, j, k).
  Affine index_to_world{};
  Space space = Space::none;
  /// A voxel's value, in all that users give or get, is `slope * stored + intercept`.
  double slope = 1;
  double intercept = 0;
  Unit unit = Unit::none;

  [[nodiscard]] std::int64_t voxels() const { return product(size); }
  [[nodiscard]] std::int64_t bytes() const { return voxels() * voxel_bytes(type); }
  [[nodiscard]] double value(double stored) const;
  /// Byte strides without gaps, x fastest.
  [[nodiscard]] Index3 dense_strides() const;
  /// The part in `box`, in its place in the world. Throws InvalidArgument if the box sticks out.
  [[nodiscard]] VolumeInfo cropped(const Box& box) const;
  /// Throws InvalidArgument or LimitExceeded unless this can describe a volume.
  void validate() const;

  friend bool operator==(const VolumeInfo&, const VolumeInfo&) = default;
};

struct ValueRange {
  double min = 0;
  double max = 0;
};

/// A volume in memory that something else owns. Trivially copyable.
template <class Byte> struct BasicVolumeView {
  VolumeInfo info;
  /// Voxel (0, 0, 0), at any alignment.
  Byte* data = nullptr;
  /// Bytes from a voxel to the next on each axis. They may be negative or zero.
  Index3 strides{};
  Device device;

  [[nodiscard]] bool dense() const { return strides == info.dense_strides(); }

  [[nodiscard]] BasicVolumeView cropped(const Box& box) const {
    return {info.cropped(box), data + dot(box.origin, strides), strides, device};
  }

  /// A mutable view converts to a constant one.
  template <std::same_as<const std::byte> Const> operator BasicVolumeView<Const>() const {
    return {info, data, strides, device};
  }
};

using VolumeView = BasicVolumeView<const std::byte>;
using MutableVolumeView = BasicVolumeView<std::byte>;

/// Views a dense array, x fastest, that lies on `device`. The view is mutable unless T is const.
template <class T> [[nodiscard]] auto view_of(T* voxels, const Index3& size, Device device = Device::cpu()) {
  using Byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;
  const VolumeInfo info{size, voxel_type_of<T>};
  info.validate();
  return BasicVolumeView<Byte>{info, reinterpret_cast<Byte*>(voxels), info.dense_strides(), device};
}

} // namespace cubrick
