#pragma once

#include <cubrick/context.hpp>
#include <cubrick/view.hpp>

#include <span>

namespace cubrick {

/// Copies the same boxes from one view to another. The views match in size and type, lie on the
/// context's device and do not overlap. Work on a GPU is queued, not waited for.
void copy_boxes(const Context& context, const VolumeView& source, const MutableVolumeView& target,
                std::span<const Box> boxes);

inline void copy_whole(const Context& context, const VolumeView& source, const MutableVolumeView& target) {
  const Box whole{{}, source.info.size};
  copy_boxes(context, source, target, {&whole, 1});
}

/// Throws InvalidArgument unless a copy from one to the other would keep every value.
void require_same_voxels(const VolumeInfo& from, const VolumeInfo& to);

} // namespace cubrick
