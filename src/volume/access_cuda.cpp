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

} // namespace cubrick::cuda
