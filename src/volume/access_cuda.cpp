#include "device/primary_context.hpp"
#include "volume/access.hpp"

namespace cubrick::cuda {

bool reaches(int ordinal, const void* pointer) {
  const DeviceScope scope(ordinal);
  if (const Place place = place_of(pointer); place.type == CU_MEMORYTYPE_DEVICE && place.ordinal == ordinal) {
    return true; // The usual case, at a third of the cost.
  }
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, pointer), "look up a pointer");
  if (attributes.type == cudaMemoryTypeDevice) {
    return attributes.device == ordinal;
  }
  return attributes.type != cudaMemoryTypeUnregistered && attributes.devicePointer == pointer;
}

std::span<const std::byte> allocation_around(const void* pointer) {
  const std::byte* start = nullptr;
  std::size_t bytes = 0;
  std::array names{CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, 2> values{static_cast<void*>(&start), &bytes};
  check(CUBRICK_DRIVER(cuPointerGetAttributes)(2, names.data(), values.data(), reinterpret_cast<CUdeviceptr>(pointer)),
        "look up a pointer");
  return {start, bytes};
}

} // namespace cubrick::cuda
