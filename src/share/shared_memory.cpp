#include "share/shared_memory.hpp"

#include "core/fail.hpp"
#include "device/backend.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace cubrick {
namespace {

std::shared_ptr<std::byte> map_file(const Descriptor& descriptor, std::size_t bytes, int protection) {
  void* address = mmap(nullptr, bytes, protection, MAP_SHARED, descriptor.get(), 0);
  if (address == MAP_FAILED) {
    fail<OutOfMemory>("cannot map {} bytes of shared memory: {}", bytes, errno_text());
  }
  madvise(address, bytes, MADV_DONTFORK); // Or a forked child would keep every copy in memory.
  return {static_cast<std::byte*>(address), [bytes, owner = getpid()](std::byte* mapped) {
            if (getpid() == owner) {
              munmap(mapped, bytes);
            }
          }};
}

} // namespace

SharedMemory create_shared(Device device, std::size_t bytes) {
  if (device.is_cuda()) {
    return cuda::create_shared(device.ordinal, bytes);
  }
  cpu::require_free_memory(bytes);
  Descriptor descriptor(memfd_create("cubrick", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!descriptor || ftruncate(descriptor.get(), static_cast<off_t>(bytes)) != 0) {
    fail<LiveError>("cannot create {} bytes of shared memory: {}", bytes, errno_text());
  }
  std::shared_ptr<std::byte> mapping = map_file(descriptor, bytes, PROT_READ | PROT_WRITE);
  fcntl(descriptor.get(), F_ADD_SEALS, F_SEAL_FUTURE_WRITE); // Linux 5.1 and later. Readers map read-only anyway.
  if (fcntl(descriptor.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    fail<LiveError>("cannot seal shared memory: {}", errno_text());
  }
  return {std::move(descriptor), std::move(mapping)};
}

std::shared_ptr<std::byte> map_shared(Device device, const Descriptor& descriptor, std::size_t bytes) {
  if (device.is_cuda()) {
    return cuda::map_shared(device.ordinal, descriptor, bytes);
  }
  struct stat status{};
  if (fstat(descriptor.get(), &status) != 0 || std::cmp_less(status.st_size, bytes)) {
    fail<LiveError>("the publisher's memory is smaller than the {} bytes it describes", bytes);
  }
  return map_file(descriptor, bytes, PROT_READ);
}

void finish_device_work(Device device) {
  if (device.is_cuda()) {
    cuda::finish_device_work(device.ordinal);
  }
}

} // namespace cubrick
