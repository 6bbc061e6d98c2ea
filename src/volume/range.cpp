#include "volume/range.hpp"

#include <tbb/blocked_range.h>
#include <tbb/parallel_reduce.h>

#include <algorithm>

namespace cubrick {
namespace {

template <class T> Extremes<T> row_extremes(const std::byte* row, std::int64_t length, std::int64_t stride) {
  Extremes<T> found;
  if (stride == sizeof(T)) { // A known stride lets the compiler vectorise.
    std::for_each_n(reinterpret_cast<const T*>(row), length, [&](T value) { found.add(value); });
  } else {
    for (std::int64_t x = 0; x < length; ++x) {
      found.add(Voxels<T>::load(row + x * stride));
    }
  }
  return found;
}

Extremes<double> find_extremes_on_cpu(const VolumeView& volume) {
  const Index3 size = volume.info.size;
  const auto add_rows = [&](const tbb::blocked_range<std::int64_t>& rows, Extremes<double> found) {
    with_voxel_type(volume.info.type, [&]<class T>(T) {
      for (std::int64_t row = rows.begin(); row < rows.end(); ++row) {
        const std::byte* start = volume.data + dot({0, row % size.y, row / size.y}, volume.strides);
        found = found.merged(row_extremes<T>(start, size.x, volume.strides.x));
      }
    });
    return found;
  };
  return tbb::parallel_reduce(tbb::blocked_range<std::int64_t>(0, size.y * size.z), Extremes<double>{}, add_rows,
                              [](const Extremes<double>& a, const Extremes<double>& b) { return a.merged(b); });
}

} // namespace

Extremes<double> find_extremes(const Context& context, const VolumeView& volume) {
  return context.device().is_cuda() ? cuda::find_extremes(context, volume) : find_extremes_on_cpu(volume);
}

} // namespace cubrick
