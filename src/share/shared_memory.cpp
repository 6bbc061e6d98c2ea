#include "share/shared_memory.hpp"

#include "core/byte_size.hpp"
#include "core/fail.hpp"
#include "device/backend.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

namespace cubrick {
namespace {

std::shared_ptr<std::byte> map_range(std::size_t bytes, int protection, int flags, int descriptor) {
  void* address = mmap(nullptr, bytes, protection, flags, descriptor, 0);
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

std::shared_ptr<std::byte> map_file(const Descriptor& descriptor, std::size_t bytes, int protection) {
  return map_range(bytes, protection, MAP_SHARED, descriptor.get());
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

void leave_private_copy(SharedMemory& memory, std::size_t bytes) try {
  // Between like places in a huge page, the kernel moves whole page tables.
  constexpr std::size_t huge_page = 2 * kMiB;
  const std::shared_ptr<std::byte> room = map_range(bytes + huge_page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
  std::byte* const left = memory.mapping.get();
  std::byte* const place =
      room.get() + (std::bit_cast<std::size_t>(left) - std::bit_cast<std::size_t>(room.get())) % huge_page;
  if (mremap(left, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP, place) == MAP_FAILED) {
    return;
  }
  // Its holders may let go meanwhile.
  const std::shared_ptr<std::byte> kept = std::exchange(memory.mapping, {room, place});
  // Under mlockall, a mapping that began as writable would be copied whole.
  std::ignore = mmap(left, bytes, PROT_READ, MAP_PRIVATE | MAP_FIXED | MAP_NORESERVE, memory.descriptor.get(), 0);
  munlock(left, bytes);
  mprotect(left, bytes, PROT_READ | PROT_WRITE);
  madvise(left, bytes, MADV_DONTFORK);
} catch (const OutOfMemory&) { // NOLINT(bugprone-empty-catch): this guard is not worth an edit
}

void finish_device_work(Device device) {
  if (device.is_cuda()) {
    cuda::finish_device_work(device.ordinal);
  }
}

} // namespace cubrick
