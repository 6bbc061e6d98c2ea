#include "volume/copy.hpp"

#include "core/fail.hpp"
#include "device/backend.hpp"
#include "volume/access.hpp"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <cstring>

namespace cubrick {
namespace {

template <std::int64_t kVoxelBytes>
void copy_box_on_cpu(const VolumeView& source, const MutableVolumeView& target, const Box& box) {
  constexpr std::int64_t bytes_per_task = 256 << 10;
  const std::int64_t row_bytes = box.size.x * kVoxelBytes;
  const bool whole_rows = source.strides.x == kVoxelBytes && target.strides.x == kVoxelBytes;
  const tbb::blocked_range<std::int64_t> rows(0, box.size.y * box.size.z, divide_up(bytes_per_task, row_bytes));
  tbb::parallel_for(rows, [&](const auto& part) {
    for (std::int64_t row = part.begin(); row < part.end(); ++row) {
      const Index3 start{box.origin.x, box.origin.y + row % box.size.y, box.origin.z + row / box.size.y};
      const std::byte* from = source.data + dot(start, source.strides);
      std::byte* to = target.data + dot(start, target.strides);
      if (whole_rows) {
        std::memcpy(to, from, row_bytes);
        continue;
      }
      for (std::int64_t x = 0; x < box.size.x; ++x) {
        std::memcpy(to + x * target.strides.x, from + x * source.strides.x, kVoxelBytes);
      }
    }
  });
}

/// The lowest address of a view, and the one past its highest.
std::pair<std::intptr_t, std::intptr_t> address_range(const VolumeView& view) {
  auto low = reinterpret_cast<std::intptr_t>(view.data);
  auto high = low + voxel_bytes(view.info.type);
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t reach = (view.info.size[axis] - 1) * view.strides[axis];
    (reach < 0 ? low : high) += reach;
  }
  return {low, high};
}

bool may_overlap(const VolumeView& a, const VolumeView& b) {
  const auto [a_low, a_high] = address_range(a);
  const auto [b_low, b_high] = address_range(b);
  return a.device == b.device && a_low < b_high && b_low < a_high;
}

void require_same_voxels(const VolumeInfo& from, const VolumeInfo& to) {
  const auto describe = [](const VolumeInfo& info) {
    return fmt::format("{}x{}x{} {} with slope {} and intercept {}", info.size.x, info.size.y, info.size.z,
                       to_string(info.type), info.slope, info.intercept);
  };
  if (from.size != to.size || from.type != to.type || from.slope != to.slope || from.intercept != to.intercept) {
    fail<InvalidArgument>("cannot copy {} into {}: they must match", describe(from), describe(to));
  }
}

Context context_on(Device device, const Context& preferred) {
  return preferred.device() == device ? preferred : Context(device);
}

} // namespace

void copy_boxes(const Context& context, const VolumeView& source, const MutableVolumeView& target,
                std::span<const Box> boxes) {
  if (context.device().is_cuda()) {
    cuda::copy_boxes(context, source, target, boxes);
    return;
  }
  with_voxel_type(source.info.type, [&]<class T>(T) {
    tbb::parallel_for(std::size_t{0}, boxes.size(),
                      [&](std::size_t index) { copy_box_on_cpu<sizeof(T)>(source, target, boxes[index]); });
  });
}

// NOLINTNEXTLINE(misc-no-recursion): through a dense copy, at most twice
void copy(const Context& context, const VolumeView& source, const MutableVolumeView& target) {
  validate(source);
  validate(target);
  require_same_voxels(source.info, target.info);
  const bool same_device = source.device == target.device;

  if (may_overlap(source, target) || (!same_device && !source.dense())) {
    copy(context, Volume(context_on(source.device, context), source).view(), target);
  } else if (!same_device && !target.dense()) {
    copy(context, Volume(context_on(target.device, context), source).view(), target);
  } else if (!same_device) {
    const bool target_drives =
        !source.device.is_cuda() || (target.device.is_cuda() && target.device == context.device());
    const Context driver = context_on(target_drives ? target.device : source.device, context);
    driver.backend().copy_bytes(target.data, source.data, source.info.bytes());
  } else {
    const Context local = context_on(source.device, context);
    const Box whole{{}, source.info.size};
    copy_boxes(local, source, target, {&whole, 1});
    local.synchronize();
  }
}

} // namespace cubrick
