#pragma once

#include <cubrick/detail/voxel_loop.hpp>

#include <cmath>
#include <limits>

namespace cubrick {
namespace detail {

/// Applies a function of values to stored voxels.
template <class T, class Function> struct ValueRule {
  static constexpr auto kLowest = static_cast<double>(std::numeric_limits<T>::lowest());
  static constexpr auto kHighest = static_cast<double>(std::numeric_limits<T>::max());

  Function function;
  double slope;
  double intercept;

  CUBRICK_HOST_DEVICE T operator()(T voxel, const Index3& index) const {
    const double before = slope * static_cast<double>(voxel) + intercept;
    const double after = function(before, index);
    const double stored = slope == 1 ? after - intercept : (after - intercept) / slope;
    if constexpr (std::is_floating_point_v<T>) {
      return after == before ? voxel : static_cast<T>(stored); // Scaling there and back may round.
    } else {
      if (after == before || std::isnan(stored)) {
        return voxel;
      }
      const double at_most = stored < kHighest ? stored : kHighest;
      return static_cast<T>(std::rint(at_most > kLowest ? at_most : kLowest));
    }
  }
};

} // namespace detail

/// Replaces each value with `function(double value, Index3 index)`, where the index is in the whole volume.
/// Calls come from many threads, in no order. An integer voxel takes the nearest value that it can hold, and
/// stays as it was for NaN.
///
/// Compiled by nvcc, the function must be CUBRICK_HOST_DEVICE, and runs where the volume is. Otherwise it runs
/// on the CPU, and a volume on a GPU is streamed there and back.
template <class Function, detail::RunsOn kRunsOn = detail::kCompiledFor>
void transform(const Context& context, const EditTarget& target, const Function& function) {
  const auto edit = [&](const Context& local, const MutableVolumeView& rows, const Index3& origin) {
    const VolumeInfo& info = rows.info;
    with_voxel_type(info.type, [&](auto zero) {
      using T = decltype(zero);
      detail::edit_rows<T>(local, rows, origin, detail::ValueRule<T, Function>{function, info.slope, info.intercept});
    });
  };
  detail::run_edit(context, target, target.box(), {&target.box(), 1}, kRunsOn, edit);
}

} // namespace cubrick
