#include "support/kernels.hpp"

#include <cubrick/buffer.hpp>
#include <cubrick/transform.hpp>

namespace cubrick::test {

void ripple_on_any_device(const Context& context, const EditTarget& target) { transform(context, target, Ripple{}); }

#ifdef __CUDACC__
namespace {

__global__ void fetch_kernel(cudaTextureObject_t texture, const Vec3f* places, float* values) {
  const Vec3f place = places[blockIdx.x];
  values[blockIdx.x] = tex3D<float>(texture, place.x, place.y, place.z);
}

} // namespace

std::vector<float> fetch(const Context& context, unsigned long long texture, std::span<const Vec3f> places) {
  const Buffer<Vec3f> on_device(context, places);
  Buffer<float> values(context, places.size());
  fetch_kernel<<<places.size(), 1, 0, context.stream()>>>(texture, on_device.data(), values.data());
  return values.to_host();
}
#endif

} // namespace cubrick::test
