#include <cubrick/volume.hpp>

namespace cubrick {

Volume::Volume(const Context& context, const VolumeInfo& info) {
  info.validate();
  voxels_ = Buffer<std::byte>(context, info.bytes());
  view_ = {info, voxels_.data(), info.dense_strides(), context.device()};
  stamps_.assign(BrickGrid(info.size).count(), version_);
}

Volume::Volume(const Context& context, const VolumeSource& source, const Monitor& monitor)
    : Volume(context, source.info()) {
  copy(context, source, view_, monitor);
}

Volume Volume::borrow(const MutableVolumeView& memory) {
  memory.info.validate();
  Volume volume;
  volume.view_ = memory;
  volume.stamps_.assign(BrickGrid(memory.info.size).count(), volume.version_);
  return volume;
}

MutableVolumeView Volume::modify(const Box& box) { return modify_boxes({&box, 1}).cropped(box); }

MutableVolumeView Volume::modify_boxes(std::span<const Box> boxes) {
  BrickGrid(info().size).stamp(stamps_, boxes, version_ + 1);
  version_ += boxes.empty() ? 0 : 1;
  return view_;
}

std::vector<Box> Volume::changed_since(Version earlier) const {
  return BrickGrid(info().size).newer_than(stamps_, earlier);
}

} // namespace cubrick
