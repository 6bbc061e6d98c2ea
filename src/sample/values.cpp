#include "sample/values.hpp"

#include "core/fail.hpp"
#include "core/vectors.hpp"
#include "volume/access.hpp"

#include <algorithm>

namespace cubrick {

std::vector<double> values_of(const Context& context, const VolumeView& view) {
  return with_voxel_type(view.info.type, [&]<class T>(T) {
    std::vector<T> stored(view.info.voxels());
    copy(context, view, {view.info, reinterpret_cast<std::byte*>(stored.data()), view.info.dense_strides(), {}});
    std::vector<double> values(stored.size());
    std::ranges::transform(stored, values.begin(), [&](T voxel) { return view.info.value(voxel); });
    return values;
  });
}

void for_each_band(const VolumeView& slice, int flat, const std::function<void(const VolumeView&)>& visit) {
  const Index3& size = slice.info.size;
  const int slower = flat == 2 ? 1 : 2;
  const std::int64_t rows = std::max<std::int64_t>(kBandVoxels / size[flat == 0 ? 1 : 0], 1);
  for (std::int64_t first = 0; first < size[slower]; first += rows) {
    visit(slice.cropped({each_axis([&](int axis) { return axis == slower ? first : 0; }), each_axis([&](int axis) {
                           return axis == slower ? std::min(rows, size[axis] - first) : size[axis];
                         })}));
  }
}

int flat_axis_of(const VolumeView& slice, std::optional<Axis> across) {
  validate(slice);
  const Index3& size = slice.info.size;
  for (const Axis axis : {Axis::z, Axis::y, Axis::x}) {
    if (size[std::to_underlying(axis)] == 1 && axis == across.value_or(axis)) {
      return std::to_underlying(axis);
    }
  }
  fail<InvalidArgument>("{}x{}x{} voxels are no slice{}: take one with slice() first", size.x, size.y, size.z,
                        across ? " across that axis" : "");
}

} // namespace cubrick
