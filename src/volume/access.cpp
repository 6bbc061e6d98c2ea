#include "volume/access.hpp"

#include "core/fail.hpp"

namespace cubrick {
namespace {

/// Whether every voxel starts at a multiple of its size.
bool is_aligned(const VolumeView& view) {
  const std::int64_t bits =
      reinterpret_cast<std::intptr_t>(view.data) | view.strides.x | view.strides.y | view.strides.z;
  return bits % voxel_bytes(view.info.type) == 0;
}

} // namespace

void validate(const VolumeView& view) {
  view.info.validate();
  if (view.data == nullptr) {
    fail<InvalidArgument>("the view has no voxels: its data pointer is null");
  }
  // A bad address in a kernel would end all CUDA work in the process.
  if (view.device.is_cuda() && !cuda::reaches(view.device.ordinal, view.data)) {
    fail<InvalidArgument>("the view names {} but its memory is not there: give it the right device",
                          to_string(view.device));
  }
}

ReadableVolume::ReadableVolume(const Context& context, const VolumeView& volume) : view_(volume) {
  validate(volume);
  if (volume.device != context.device() || !is_aligned(volume)) {
    view_ = copy_.emplace(context, volume).view();
  }
}

} // namespace cubrick
