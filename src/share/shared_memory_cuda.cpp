#include "core/arithmetic.hpp"
#include "device/primary_context.hpp"
#include "share/shared_memory.hpp"

#include <fcntl.h>

namespace cubrick::cuda {
namespace {

CUmemAllocationProp shareable_on(int ordinal) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.requestedHandleTypes = CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR;
  properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = ordinal;
  return properties;
}

std::size_t whole_pages(const CUmemAllocationProp& properties, std::size_t bytes) {
  std::size_t page = 0;
  check(CUBRICK_DRIVER(cuMemGetAllocationGranularity)(&page, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM),
        "share GPU memory");
  return round_up(bytes, page);
}

/// A reference to physical memory, needed only until that is mapped.
struct Handle {
  CUmemGenericAllocationHandle value = 0;

  Handle() = default;
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    if (value != 0) {
      CUBRICK_DRIVER(cuMemRelease)(value);
    }
  }
};

std::shared_ptr<std::byte> map(const Handle& handle, int ordinal, std::size_t bytes, CUmemAccess_flags flags) {
  CUdeviceptr address = 0;
  check(CUBRICK_DRIVER(cuMemAddressReserve)(&address, bytes, 0, 0, 0), "reserve GPU addresses");
  if (const CUresult status = CUBRICK_DRIVER(cuMemMap)(address, bytes, 0, handle.value, 0); status != CUDA_SUCCESS) {
    CUBRICK_DRIVER(cuMemAddressFree)(address, bytes);
    check(status, "map shared GPU memory");
  }
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the driver's pointers are integers
  std::shared_ptr<std::byte> mapping = own(ordinal, reinterpret_cast<std::byte*>(address), [=](std::byte*) {
    CUBRICK_DRIVER(cuMemUnmap)(address, bytes);
    CUBRICK_DRIVER(cuMemAddressFree)(address, bytes);
  });
  const CUmemAccessDesc access{shareable_on(ordinal).location, flags};
  check(CUBRICK_DRIVER(cuMemSetAccess)(address, bytes, &access, 1), "open shared GPU memory");
  return mapping;
}

} // namespace

SharedMemory create_shared(int ordinal, std::size_t bytes) {
  const DeviceScope scope(ordinal);
  const CUmemAllocationProp properties = shareable_on(ordinal);
  const std::size_t size = whole_pages(properties, bytes);
  Handle handle;
  check(CUBRICK_DRIVER(cuMemCreate)(&handle.value, size, &properties, 0), "allocate shared GPU memory");
  int number = -1;
  check(
      CUBRICK_DRIVER(cuMemExportToShareableHandle)(&number, handle.value, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0),
      "export GPU memory");
  Descriptor descriptor(number);
  fcntl(number, F_SETFD, FD_CLOEXEC);
  return {std::move(descriptor), map(handle, ordinal, size, CU_MEM_ACCESS_FLAGS_PROT_READWRITE)};
}

std::shared_ptr<std::byte> map_shared(int ordinal, const Descriptor& descriptor, std::size_t bytes) {
  const DeviceScope scope(ordinal);
  // NOLINTNEXTLINE(performance-no-int-to-ptr,misc-const-correctness): the driver takes the descriptor in a pointer
  void* number = reinterpret_cast<void*>(static_cast<std::intptr_t>(descriptor.get()));
  Handle handle;
  check(CUBRICK_DRIVER(cuMemImportFromShareableHandle)(&handle.value, number, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR),
        "import the publisher's GPU memory");
  return map(handle, ordinal, whole_pages(shareable_on(ordinal), bytes), CU_MEM_ACCESS_FLAGS_PROT_READ);
}

void finish_device_work(int ordinal) {
  const DeviceScope scope(ordinal);
  check(cudaDeviceSynchronize(), "finish the work on the GPU");
}

} // namespace cubrick::cuda
