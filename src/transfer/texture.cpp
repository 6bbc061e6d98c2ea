#include <cubrick/texture.hpp>

#include "core/boxes.hpp"
#include "core/fail.hpp"
#include "transfer/cuda.hpp"

#include <utility>

namespace cubrick {
namespace {

VoxelType filterable(VoxelType type, Interpolation interpolation) {
  if (interpolation == Interpolation::trilinear && voxel_bytes(type) > 2 && type != VoxelType::float32) {
    fail<InvalidArgument>("a texture cannot interpolate {}: use Interpolation::nearest, or sample()", to_string(type));
  }
  return type;
}

} // namespace

Texture::Texture(const Context& context, const VolumeInfo& info, Interpolation interpolation)
    : context_(context), type_(filterable(info.type, interpolation)), array_(context, info.size, type_),
      object_(cuda::make_texture(context, array_.get(), type_, interpolation)) {}

std::size_t Texture::update(const Lease& lease) {
  const VolumeView& volume = lease.view();
  if (volume.info.size != array_.size() || volume.info.type != type_) {
    fail<InvalidArgument>("cannot update a texture from a volume of another size or type: make a new texture");
  }
  const bool continues = lease.publisher_id() == publisher_id_ && lease.version() >= version_;
  const std::vector<Box> changed = lease.changed_since(continues ? version_ : 0);
  std::vector<Brick> bricks;
  for (const Box& box : joined(changed)) {
    bricks.push_back({volume.data, volume.device, box, volume.info.size, box.origin});
  }
  const BrickBatch batch(context_, bricks, array_.element_bytes());
  version_ = 0; // If the copy fails, the texture holds no version.
  batch.copy_to(array_);
  publisher_id_ = lease.publisher_id();
  version_ = lease.version();
  return changed.size();
}

} // namespace cubrick
