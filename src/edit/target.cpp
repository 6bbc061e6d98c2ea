// Brings an edit and its voxels together.

#include <cubrick/detail/voxel_loop.hpp>
#include <cubrick/stream.hpp>

#include "core/boxes.hpp"
#include "core/fail.hpp"
#include "device/backend.hpp"
#include "volume/access.hpp"
#include "volume/copy.hpp"

namespace cubrick {
namespace {

/// Whether each axis steps over all that the shorter-stepping ones cover.
bool has_distinct_voxels(const VolumeView& view) {
  std::array axes{0, 1, 2};
  std::ranges::sort(axes, {}, [&](int axis) { return std::abs(view.strides[axis]); });
  std::int64_t covered = voxel_bytes(view.info.type);
  for (const int axis : axes) {
    if (view.info.size[axis] > 1 && std::abs(view.strides[axis]) < covered) {
      return false;
    }
    covered += (view.info.size[axis] - 1) * std::abs(view.strides[axis]);
  }
  return true;
}

} // namespace

EditTarget::EditTarget(const VolumeView& whole, const Box& box, Modify modify)
    : whole_(whole), box_(box), modify_(std::move(modify)) {
  validate(whole);
  if (!has_distinct_voxels(whole.cropped(box))) {
    fail<InvalidArgument>("cannot edit a view whose strides make voxels share memory: copy it first");
  }
}

void paste(const Context& context, const EditTarget& target, const VolumeSource& source, const Index3& origin) {
  validate(source);
  require_within({origin, source.info().size}, target.box().size);
  const Box box{target.box().origin + origin, source.info().size};
  require_same_voxels(source.info(), target.whole().info.cropped(box));
  copy(context, source, target.modify_boxes({&box, 1}).cropped(box));
}

void detail::run_edit(const Context& context, const EditTarget& target, const Box& box, std::span<const Box> touched,
                      RunsOn runs_on, const EditRows& edit) {
  const Context local = context_on(runs_on == RunsOn::cpu ? Device::cpu() : target.whole().device, context);
  const MutableVolumeView view = target.modify_boxes(touched).cropped(box);
  if (is_resident(view, local.device()) && view.strides.x == voxel_bytes(view.info.type)) {
    local.backend().run_current([&] { edit(local, view, box.origin); });
    local.synchronize();
    return;
  }
  const auto edit_chunk = [&](const Chunk& chunk) {
    local.backend().queue_copy(chunk.output.data, chunk.input.data, chunk.input.info.bytes());
    edit(local, chunk.output, box.origin + Index3{0, 0, chunk.layers.first});
  };
  stream_chunks(local, view, edit_chunk, view);
}

} // namespace cubrick
