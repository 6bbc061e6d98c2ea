#include "volume/copy.hpp"

#include "core/byte_size.hpp"
#include "core/fail.hpp"
#include "device/backend.hpp"
#include "volume/access.hpp"
#include "volume/copier.hpp"
#include "volume/monitor.hpp"
#include "volume/parts.hpp"

namespace cubrick {

void require_same_voxels(const VolumeInfo& from, const VolumeInfo& to) {
  const auto describe = [](const VolumeInfo& info) {
    return fmt::format("{}x{}x{} {} with slope {} and intercept {}", info.size.x, info.size.y, info.size.z,
                       to_string(info.type), info.slope, info.intercept);
  };
  if (from.size != to.size || from.type != to.type || from.slope != to.slope || from.intercept != to.intercept) {
    fail<InvalidArgument>("cannot copy {} into {}: they must match", describe(from), describe(to));
  }
}

namespace {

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
  std::vector<Part> parts;
  parts.reserve(boxes.size());
  for (const Box& box : boxes) {
    parts.push_back({const_cast<std::byte*>(source.data) + dot(box.origin, source.strides), source.strides, box});
  }
  copy_parts(context, whole_of(target), Direction::into_whole, parts);
}

// NOLINTNEXTLINE(misc-no-recursion): through a copy of the source, once
void copy(const Context& context, const VolumeSource& source, const MutableVolumeView& target, const Monitor& monitor) {
  validate(source);
  validate(target);
  require_same_voxels(source.info(), target.info);
  if (may_overlap(source, target)) {
    copy(context, Volume(context_on(target.device, context), source).view(), target, monitor);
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
    try {
      throw_if_stopped(monitor);
      copier.read(source, runs[run].first, layers_of(target, runs[run]));
      // A function is never more than a few pieces ahead of its upload, which a wait would interrupt.
      if (source.memory() != nullptr || run + 1 == runs.count()) {
        context.synchronize();
      }
      report_progress(monitor, runs[run].end(), layers);
    } catch (...) {
      settle(context); // Pieces may still be on their way to the target.
      throw;
    }
  }
}

} // namespace cubrick
