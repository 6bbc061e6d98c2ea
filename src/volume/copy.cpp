#include "volume/copy.hpp"

#include "core/byte_size.hpp"
#include "core/fail.hpp"
#include "device/backend.hpp"
#include "volume/access.hpp"
#include "volume/copier.hpp"
#include "volume/monitor.hpp"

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

void require_same_voxels(const VolumeInfo& from, const VolumeInfo& to) {
  const auto describe = [](const VolumeInfo& info) {
    return fmt::format("{}x{}x{} {} with slope {} and intercept {}", info.size.x, info.size.y, info.size.z,
                       to_string(info.type), info.slope, info.intercept);
  };
  if (from.size != to.size || from.type != to.type || from.slope != to.slope || from.intercept != to.intercept) {
    fail<InvalidArgument>("cannot copy {} into {}: they must match", describe(from), describe(to));
  }
}

/// Short transfers take microseconds, so they skip all planning. Returns false if it takes more than one.
bool copy_at_once(const Context& context, const VolumeView& source, const MutableVolumeView& target) {
  const bool inward = !source.device.is_cuda() && target.device == context.device();
  const bool outward = !target.device.is_cuda() && source.device == context.device();
  if (!(inward || outward) || !source.dense() || !target.dense()) {
    return false;
  }
  inward ? context.backend().copy_in(target.data, source.data, target.info.bytes())
         : context.backend().copy_out(target.data, source.data, target.info.bytes());
  return true;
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

// NOLINTNEXTLINE(misc-no-recursion): through a copy of the source, once
void copy(const Context& context, const VolumeSource& source, const MutableVolumeView& target, const Monitor& monitor) {
  validate(source);
  validate(target);
  require_same_voxels(source.info(), target.info);
  if (may_overlap(source, target)) {
    const Context local =
        target.device.is_cuda() && target.device != context.device() ? Context(target.device) : context;
    copy(context, Volume(target.device.is_cuda() ? local : context.host(), source).view(), target, monitor);
    return;
  }
  const bool monitored = monitor.progress || monitor.stop.stop_possible();
  if (!monitored && source.memory() != nullptr && copy_at_once(context, *source.memory(), target)) {
    return;
  }
  context.synchronize(); // The host may be about to read the source.
  const std::int64_t layers = target.info.size.z;
  const ChunkPlan runs(layers, monitored ? divide_up<std::int64_t>(64 * kMiB, layer_bytes(target.info)) : layers);
  Copier copier(context, [&] { throw_if_stopped(monitor); });
  for (std::int64_t run = 0; run < runs.count(); ++run) {
    throw_if_stopped(monitor);
    try {
      copier.read(source, runs[run].first, layers_of(target, runs[run]));
    } catch (...) {
      settle(context); // Pieces may still be on their way to the target.
      throw;
    }
    context.synchronize();
    report_progress(monitor, runs[run].end(), layers);
  }
}

} // namespace cubrick
