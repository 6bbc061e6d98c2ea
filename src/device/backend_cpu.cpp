#include "core/arithmetic.hpp"
#include "core/byte_size.hpp"
#include "core/fail.hpp"
#include "device/backend.hpp"
#include "device/host_copy.hpp"
#include "device/probe.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <ranges>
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
  explicit CpuBackend(std::shared_ptr<Account> account) : Backend(Device::cpu(), std::move(account)) {}
  CpuBackend(const CpuBackend&) = delete;
  CpuBackend& operator=(const CpuBackend&) = delete;
  ~CpuBackend() override { evict(SIZE_MAX); }

  void* allocate(std::size_t bytes) override {
    if (bytes < kLargeBlock) {
      fit_cache_to_budget();
      require_free_memory(bytes);
      void* memory = nullptr;
      return posix_memalign(&memory, kCacheLine, bytes) == 0 ? memory : fail_to_allocate(bytes);
    }
    const std::size_t rounded = round_up(bytes, kHugePage);
    if (void* kept = take_kept(rounded)) {
      const auto used = round_up<std::size_t>(bytes, getpagesize());
      madvise(static_cast<std::byte*>(kept) + used, rounded - used, MADV_DONTNEED);
      return kept;
    }
    if (const MemoryUse use = account()->use(); use.current + cached_bytes() > use.peak) {
      evict(rounded);
    }
    fit_cache_to_budget();
    try {
      return map_huge_pages(rounded);
    } catch (const OutOfMemory&) {
      evict(SIZE_MAX);
      return map_huge_pages(rounded);
    }
  }

  void deallocate(void* memory, std::size_t bytes) noexcept override {
    if (bytes < kLargeBlock) {
      std::free(memory);
      return;
    }
    {
      const std::scoped_lock lock(mutex_);
      kept_.push_back({memory, round_up(bytes, kHugePage)});
    }
    evict(less_or_zero(cached_bytes(), account()->cache_limit()));
  }

  void release_cached_memory() override { evict(SIZE_MAX); }

  std::uint64_t cached_bytes() override {
    const std::scoped_lock lock(mutex_);
    return std::ranges::fold_left(kept_ | std::views::transform(&Block::bytes), std::uint64_t{0}, std::plus{});
  }

  void fit_cache_to_budget() override {
    evict(less_or_zero(cached_bytes(), std::min(account()->left(), account()->cache_limit())));
  }

  void queue_copy(void* target, const void* source, std::size_t bytes) override {
    copy_in_parallel(target, source, bytes);
  }

  void upload(std::byte* target, std::size_t bytes, std::size_t unit, const HostPiece& fill) override {
    const std::size_t step = whole_units(8 * kMiB, unit);
    for (std::size_t offset = 0; offset < bytes; offset += step) {
      fill(offset, {target + offset, std::min(step, bytes - offset)});
    }
  }

  void download(const std::byte* source, std::size_t bytes, std::size_t unit, const HostPiece& drain) override {
    upload(const_cast<std::byte*>(source), bytes, unit, drain);
  }

private:
  struct Block {
    void* memory;
    std::size_t bytes;
  };

  [[noreturn]] static void* fail_to_allocate(std::size_t bytes) {
    fail<OutOfMemory>("cannot allocate {}: the host is out of memory", exact_size(bytes));
  }

  /// Unlike malloc's, these pages leave the process when they are freed.
  static void* map_huge_pages(std::size_t bytes) {
    require_free_memory(bytes);
    void* mapped = mmap(nullptr, bytes + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED) {
      fail_to_allocate(bytes);
    }
    const std::size_t before = -reinterpret_cast<std::uintptr_t>(mapped) % kHugePage;
    std::byte* aligned = static_cast<std::byte*>(mapped) + before;
    munmap(mapped, before);
    munmap(aligned + bytes, kHugePage - before);
    madvise(aligned, bytes - kHugePage, MADV_HUGEPAGE);
    madvise(aligned + bytes - kHugePage, kHugePage,
            MADV_NOHUGEPAGE); // Or the part that is not charged would be resident.
    return aligned;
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

  /// Frees the longest-kept blocks until `bytes` are freed or none is left.
  void evict(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    for (std::size_t freed = 0; freed < bytes && !kept_.empty(); kept_.erase(kept_.begin())) {
      munmap(kept_.front().memory, kept_.front().bytes);
      freed += kept_.front().bytes;
    }
  }

  std::mutex mutex_;
  std::vector<Block> kept_;
};

} // namespace

std::shared_ptr<detail::Backend> make_backend(std::shared_ptr<Account> account) {
  return std::make_shared<CpuBackend>(std::move(account));
}

void require_free_memory(std::size_t bytes) {
  if (bytes < 16 * kMiB) {
    return;
  }
  if (const std::uint64_t free = host_memory().free; bytes > free) {
    fail<OutOfMemory>("cannot allocate {}: the host is out of memory, with {} free", exact_size(bytes),
                      readable_size(free));
  }
}

} // namespace cubrick::cpu
