#include <cubrick/array.hpp>

#include "core/fail.hpp"
#include "device/backend.hpp"
#include "transfer/cuda.hpp"

namespace cubrick {
namespace {

std::shared_ptr<cudaArray> allocate(const Context& context, const Index3& size, VoxelType type, int channels) {
  VolumeInfo{size, type}.validate();
  if ((channels != 1 && channels != 2 && channels != 4) || voxel_bytes(type) * channels > 16) {
    fail<InvalidArgument>("cannot make an array with {} channels of {}: it takes 1, 2 or 4, of 16 bytes at most",
                          channels, to_string(type));
  }
  require_gpu(context, "make an array");
  return cuda::make_array(context, size, type, channels);
}

} // namespace

Array::Array(const Context& context, const Index3& size, VoxelType type, int channels)
    : Array(context, allocate(context, size, type, channels)) {}

Array::Array(const Context& context, std::shared_ptr<cudaArray> array)
    : array_(std::move(array)), device_(context.device()) {
  cuda::ArrayFacts facts = cuda::examine_array(context, array_);
  surface_ = std::move(facts.surface);
  size_ = facts.size;
  element_bytes_ = facts.element_bytes;
}

Array Array::borrow(const Context& context, cudaArray* array) {
  require_gpu(context, "use an array");
  if (array == nullptr) {
    fail<InvalidArgument>("cannot use an array that is null");
  }
  return {context, std::shared_ptr<cudaArray>(array, [](cudaArray*) {})};
}

} // namespace cubrick
