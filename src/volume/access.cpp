#include "volume/access.hpp"

#include "core/fail.hpp"

namespace cubrick {

std::pair<std::intptr_t, std::intptr_t> address_range(const VolumeView& view) {
  auto low = reinterpret_cast<std::intptr_t>(view.data);
  auto high = low + voxel_bytes(view.info.type);
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t reach = (view.info.size[axis] - 1) * view.strides[axis];
    (reach < 0 ? low : high) += reach;
  }
  return {low, high};
}

void validate(const VolumeSource& source) {
  source.info().validate();
  const VolumeView* view = source.memory();
  if (view == nullptr) {
    return;
  }
  if (view->data == nullptr) {
    fail<InvalidArgument>("the view has no voxels: its data pointer is null");
  }
  if (const std::size_t ranges = source.brick_ranges().size();
      ranges > 0 && ranges != BrickGrid(view->info.size).count()) {
    fail<InvalidArgument>("the source has {} ranges for {} bricks", ranges, BrickGrid(view->info.size).count());
  }
  // A bad address in a kernel would end all CUDA work in the process.
  if (view->device.is_cuda() && !cuda::reaches(view->device.ordinal, view->data)) {
    fail<InvalidArgument>("the view names {} but its memory is not there: give it the right device",
                          to_string(view->device));
  }
}

bool is_resident(const VolumeSource& source, Device device) {
  const VolumeView* view = source.memory();
  if (view == nullptr || view->device != device) {
    return false;
  }
  const std::int64_t bits =
      reinterpret_cast<std::intptr_t>(view->data) | view->strides.x | view->strides.y | view->strides.z;
  return bits % voxel_bytes(view->info.type) == 0;
}

bool may_overlap(const VolumeSource& source, const VolumeView& view) {
  if (source.memory() == nullptr) {
    return false;
  }
  const auto [a_low, a_high] = address_range(*source.memory());
  const auto [b_low, b_high] = address_range(view);
  return source.memory()->device == view.device && a_low < b_high && b_low < a_high;
}

} // namespace cubrick
