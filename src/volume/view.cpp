#include <cubrick/view.hpp>

#include "core/boxes.hpp"
#include "core/fail.hpp"

#include <array>
#include <cmath>

namespace cubrick {

std::string_view to_string(VoxelType type) {
  constexpr std::array names{"int8", "uint8", "int16", "uint16", "int32", "uint32", "float32", "float64"};
  return names.at(std::to_underlying(type));
}

std::string_view to_string(Space space) {
  constexpr std::array names{"none", "RAS", "LAS", "LPS"};
  return names.at(static_cast<std::size_t>(space));
}

std::string_view to_string(Unit unit) {
  constexpr std::array names{"none", "angstrom", "nm", "um", "mm", "cm", "inch", "m"};
  return names.at(std::to_underlying(unit));
}

double VolumeInfo::value(double stored) const { return slope * stored + intercept; }

Index3 VolumeInfo::dense_strides() const { return cubrick::dense_strides(size, voxel_bytes(type)); }

VolumeInfo VolumeInfo::cropped(const Box& box) const {
  require_within(box, size);
  VolumeInfo part = *this;
  part.size = box.size;
  part.index_to_world.set_column(3, index_to_world.apply(box.origin.as<double>()));
  return part;
}

void VolumeInfo::validate() const {
  // Up to here float32 tells the voxels of an axis, and the midpoints between them, apart.
  constexpr std::int64_t longest_axis = std::int64_t{1} << 23;
  constexpr std::int64_t most_voxels = std::int64_t{1} << 48;
  const auto [x, y, z] = size;
  if (x < 1 || y < 1 || z < 1) {
    fail<InvalidArgument>("a volume cannot be {}x{}x{}: each axis needs at least one voxel", x, y, z);
  }
  if (x > longest_axis || y > longest_axis || z > longest_axis || x * y > most_voxels / z) {
    fail<LimitExceeded>("a volume cannot be {}x{}x{}: the limits are 2^23 voxels an axis and 2^48 in all", x, y, z);
  }
  if (!std::isnormal(slope) || !std::isfinite(intercept)) {
    fail<InvalidArgument>("slope {} and intercept {} cannot scale voxels: both must be finite, the slope nonzero",
                          slope, intercept);
  }
  if (!index_to_world.invertible()) {
    fail<InvalidArgument>("the index-to-world matrix is singular or not finite: check the spacing and directions");
  }
}

} // namespace cubrick
