#include "edit/stored.hpp"

#include "core/fail.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace cubrick {

double stored_value(const VolumeInfo& info, double value) {
  return with_voxel_type(info.type, [&]<class T>(T) {
    const double exact = (value - info.intercept) / info.slope;
    const double stored = std::is_integral_v<T> ? std::rint(exact) : exact;
    const auto lowest = static_cast<double>(std::numeric_limits<T>::lowest());
    const auto highest = static_cast<double>(std::numeric_limits<T>::max());
    if ((stored >= lowest && stored <= highest) || (std::is_floating_point_v<T> && !std::isfinite(value))) {
      return stored;
    }
    const auto [least, most] = std::minmax({info.value(lowest), info.value(highest)});
    fail<InvalidArgument>("cannot store {} in this {} volume: its values run from {} to {}", value,
                          to_string(info.type), least, most);
  });
}

double stored_amount(const VolumeInfo& info, double amount) {
  const double steps = amount / info.slope;
  const double most =
      info.type == VoxelType::float32 ? std::numeric_limits<float>::max() : std::numeric_limits<double>::max();
  if (std::isnan(steps) || std::abs(steps) > most) {
    fail<InvalidArgument>("cannot add {} to this {} volume: the amount must be finite there", amount,
                          to_string(info.type));
  }
  return with_voxel_type(info.type, [&]<class T>(T) { return std::is_integral_v<T> ? std::rint(steps) : steps; });
}

} // namespace cubrick
