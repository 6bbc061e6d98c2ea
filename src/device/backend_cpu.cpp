#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "device/backend.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace cubrick::cpu {
namespace {

constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kHugePage = std::size_t{2} << 20;

// AddressSanitizer sees an overrun only where each block has its exact size.
#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t kLargeBlock = SIZE_MAX;
#else
constexpr std::size_t kLargeBlock = kHugePage / 2;
#endif

/// Keeps freed large blocks, since faulting fresh pages in costs about as much as meshing into them.
/// A request that no kept block fits frees kept blocks of at least its size, so that keeping them
/// never raises the most memory the context holds.
class CpuBackend final : public detail::Backend {
public:
  CpuBackend() : Backend(Device::cpu()) {}
  CpuBackend(const CpuBackend&) = delete;
  CpuBackend& operator=(const CpuBackend&) = delete;
  ~CpuBackend() override { evict(SIZE_MAX); }

  void* allocate(std::size_t bytes) override {
    if (bytes < kLargeBlock) {
      return allocate_aligned(kCacheLine, bytes);
    }
    const std::size_t rounded = round_up(bytes, kHugePage);
    if (void* kept = take_kept(rounded)) {
      return kept;
    }
    if (const MemoryUse use = memory_use(); use.current + kept_bytes() + bytes > use.peak) {
      evict(rounded);
    }
    void* fresh = allocate_aligned(kHugePage, rounded);
    madvise(fresh, rounded, MADV_HUGEPAGE);
    return fresh;
  }

  void deallocate(void* memory, std::size_t bytes) noexcept override {
    if (bytes < kLargeBlock) {
      std::free(memory);
      return;
    }
    const std::scoped_lock lock(mutex_);
    kept_.push_back({memory, round_up(bytes, kHugePage)});
  }

  void release_cached_memory() override { evict(SIZE_MAX); }

  void copy_bytes(void* target, const void* source, std::size_t bytes) override { std::memcpy(target, source, bytes); }

private:
  struct Block {
    void* memory;
    std::size_t bytes;
  };

  static void* allocate_aligned(std::size_t alignment, std::size_t bytes) {
    void* memory = nullptr;
    if (posix_memalign(&memory, alignment, bytes) != 0) {
      fail<OutOfMemory>("cannot allocate {} bytes: the host is out of memory", bytes);
    }
    return memory;
  }

  void* take_kept(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    const auto match = std::ranges::find(kept_, bytes, &Block::bytes);
    if (match == kept_.end()) {
      return nullptr;
    }
    void* memory = match->memory;
    kept_.erase(match);
    return memory;
  }

  std::size_t kept_bytes() {
    const std::scoped_lock lock(mutex_);
    std::size_t total = 0;
    for (const Block& block : kept_) {
      total += block.bytes;
    }
    return total;
  }

  /// Frees the longest-kept blocks until `bytes` are freed or none is left.
  void evict(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    for (std::size_t freed = 0; freed < bytes && !kept_.empty(); kept_.erase(kept_.begin())) {
      std::free(kept_.front().memory);
      freed += kept_.front().bytes;
    }
  }

  std::mutex mutex_;
  std::vector<Block> kept_;
};

} // namespace

std::shared_ptr<detail::Backend> make_backend() { return std::make_shared<CpuBackend>(); }

} // namespace cubrick::cpu
