#include "core/fail.hpp"
#include "device/backend_cuda.hpp"
#include "transfer/cuda.hpp"

namespace cubrick::cuda {
namespace {

cudaChannelFormatDesc format_of(VoxelType type, int channels) {
  const bool is_pair = type == VoxelType::float64;
  const int count = is_pair ? 2 * channels : channels;
  const int bits = is_pair ? 32 : 8 * static_cast<int>(voxel_bytes(type));
  const cudaChannelFormatKind kind = with_voxel_type(type, []<class T>(T) {
    const cudaChannelFormatKind integer =
        std::is_signed_v<T> ? cudaChannelFormatKindSigned : cudaChannelFormatKindUnsigned;
    return std::is_same_v<T, float> ? cudaChannelFormatKindFloat : integer;
  });
  return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 2 ? bits : 0, kind};
}

cudaExtent extent_of(const Index3& size) {
  const auto [x, y, z] = size.as<std::size_t>();
  return {x, y, z};
}

cudaResourceDesc resource_of(cudaArray* array) {
  cudaResourceDesc resource{};
  resource.resType = cudaResourceTypeArray;
  resource.res.array.array = array;
  return resource;
}

template <class Destroy>
ArrayObject own_object(const Context& context, unsigned long long object, const Destroy& destroy) {
  const auto stored = std::make_shared<unsigned long long>(object);
  return own(context.device().ordinal, stored.get(), [stored, destroy](const unsigned long long* owned) {
    cudaDeviceSynchronize(); // A kernel on any stream may still use it.
    destroy(*owned);
  });
}

} // namespace

std::shared_ptr<cudaArray> make_array(const Context& context, const Index3& size, VoxelType type, int channels) {
  CudaBackend& backend = backend_of(context);
  const Index3 most = backend.info().limits.texture_3d;
  if (size.x > most.x || size.y > most.y || size.z > most.z) {
    fail<LimitExceeded>("cannot make an array of {}x{}x{}: this GPU's limit is {}x{}x{}", size.x, size.y, size.z,
                        most.x, most.y, most.z);
  }
  const DeviceScope scope(context.device().ordinal);
  const std::uint64_t bytes = product(size) * voxel_bytes(type) * channels;
  cudaArray* array = backend.account()->spend(bytes, [&] {
    backend.fit_cache_to_budget();
    const cudaChannelFormatDesc format = format_of(type, channels);
    cudaArray* made = nullptr;
    check(cudaMalloc3DArray(&made, &format, extent_of(size), cudaArraySurfaceLoadStore), "allocate an array");
    return made;
  });
  return own(context.device().ordinal, array, [bytes, account = backend.account()](cudaArray* owned) {
    cudaFreeArray(owned);
    account->refund(bytes);
  });
}

ArrayFacts examine_array(const Context& context, const std::shared_ptr<cudaArray>& array) {
  const DeviceScope scope(context.device().ordinal);
  cudaChannelFormatDesc format{};
  cudaExtent extent{};
  unsigned flags = 0;
  check(cudaArrayGetInfo(&format, &extent, &flags, array.get()), "look an array up");
  const bool is_plain =
      format.f <= cudaChannelFormatKindFloat ||
      (format.f >= cudaChannelFormatKindUnsignedNormalized8X1 && format.f <= cudaChannelFormatKindSignedNormalized16X4);
  if (extent.height == 0 || extent.depth == 0 || (flags & (cudaArrayLayered | cudaArrayCubemap)) != 0 || !is_plain) {
    fail<InvalidArgument>("cannot use this array: it must be 3D, and neither layered, a cube map nor compressed");
  }
  ArrayFacts facts{Vec3<std::size_t>{extent.width, extent.height, extent.depth}.as<std::int64_t>(),
                   (format.x + format.y + format.z + format.w) / 8, nullptr};
  if ((flags & cudaArraySurfaceLoadStore) != 0) {
    const cudaResourceDesc resource = resource_of(array.get());
    cudaSurfaceObject_t surface = 0;
    check(cudaCreateSurfaceObject(&surface, &resource), "make a surface of an array");
    facts.surface =
        own_object(context, surface, [array](cudaSurfaceObject_t owned) { cudaDestroySurfaceObject(owned); });
  }
  return facts;
}

ArrayObject make_texture(const Context& context, cudaArray* array, VoxelType type, Interpolation interpolation) {
  const DeviceScope scope(context.device().ordinal);
  const bool filters = interpolation == Interpolation::trilinear;
  cudaTextureDesc description{};
  std::ranges::fill(description.addressMode, cudaAddressModeClamp);
  description.filterMode = filters ? cudaFilterModeLinear : cudaFilterModePoint;
  description.readMode = filters && type != VoxelType::float32 ? cudaReadModeNormalizedFloat : cudaReadModeElementType;
  const cudaResourceDesc resource = resource_of(array);
  cudaTextureObject_t texture = 0;
  check(cudaCreateTextureObject(&texture, &resource, &description, nullptr), "make a texture");
  return own_object(context, texture, cudaDestroyTextureObject);
}

void copy_array_part(const Context& context, const Array& array, Direction direction, const Part& part) {
  const CudaBackend::Turn turn(backend_of(context));
  const Vec3<std::size_t> origin = part.box.origin.as<std::size_t>();
  const auto pitch = static_cast<std::size_t>(part.strides.y);
  const bool inward = direction == Direction::into_whole;
  cudaMemcpy3DParms copy{};
  (inward ? copy.dstArray : copy.srcArray) = array.get();
  (inward ? copy.dstPos : copy.srcPos) = {origin.x, origin.y, origin.z};
  (inward ? copy.srcPtr : copy.dstPtr) = {part.data, pitch, pitch, part.strides.z / pitch};
  copy.extent = extent_of(part.box.size);
  copy.kind = cudaMemcpyDeviceToDevice;
  check(cudaMemcpy3DAsync(&copy, context.stream()), "copy to or from an array");
}

} // namespace cubrick::cuda
