#pragma once

#include "device/backend.hpp"
#include "device/memory_pool.hpp"
#include "device/staging_ring.hpp"

#include <algorithm>
#include <span>
#include <vector>

namespace cubrick::cuda {

/// A stream on one GPU, with a pool for its memory and a ring for its transfers.
class CudaBackend final : public detail::Backend {
public:
  CudaBackend(const DeviceInfo& gpu, std::optional<Stream> borrowed_stream, std::uint64_t budget);
  /// A lane of `main`.
  explicit CudaBackend(const CudaBackend* main);

  [[nodiscard]] const DeviceInfo& info() const { return info_; }
  [[nodiscard]] std::shared_ptr<Backend> host() override { return host_; }
  [[nodiscard]] bool can_share() const override { return info_.ipc; }
  [[nodiscard]] int compute_capability() const override { return info_.compute_capability; }
  [[nodiscard]] Stream stream() const override { return stream_.get(); }
  void synchronize() override;
  void await_stream(Stream other) override;
  void run_current(const std::function<void()>& work) override;
  [[nodiscard]] std::shared_ptr<Backend> borrow_lane() override;
  [[nodiscard]] Marker mark() override;
  void follow(const Marker& marker) override;
  [[nodiscard]] Marker mark_time() override;
  [[nodiscard]] double seconds_between(const Marker& start, const Marker& end) override;

  void* allocate(std::size_t bytes) override;
  void deallocate(void* memory, std::size_t bytes) noexcept override;
  void release_cached_memory() override;
  [[nodiscard]] std::uint64_t cached_bytes() override;
  void fit_cache_to_budget() override;
  [[nodiscard]] std::size_t page_bytes() const override { return MemoryPool::kPageBytes; }
  [[nodiscard]] std::uint64_t room_up_to(std::uint64_t wanted) override;

  void queue_copy(void* target, const void* source, std::size_t bytes) override;
  void copy_in(void* target, const void* host, std::size_t bytes) override;
  void copy_out(void* host, const void* source, std::size_t bytes) override;
  void upload(std::byte* target, std::size_t bytes, std::size_t unit, const HostPiece& fill) override;
  void download(const std::byte* source, std::size_t bytes, std::size_t unit, const HostPiece& drain) override;
  [[nodiscard]] std::size_t staging_bytes(std::size_t unit) const override;
  void release_staging() noexcept override;

  /// Makes the GPU current and gives this thread the stream. Work on one stream is serial anyway, and
  /// compute-sanitizer loses track of a pool that threads use at once.
  class Turn {
  public:
    explicit Turn(CudaBackend& backend) : scope_(backend.device().ordinal), lock_(backend.mutex_) {}

  private:
    DeviceScope scope_; // First, since it is what refuses a forked child.
    std::scoped_lock<std::recursive_mutex> lock_;
  };

  /// Calls `launch(mailbox)`, whose kernels store `kCount` numbers there, none of them UINT64_MAX, and
  /// returns those as soon as they arrive. The kernels may still be running then.
  template <std::size_t kCount, class Launch> std::array<std::uint64_t, kCount> fetch(Launch launch) {
    static_assert(kCount * sizeof(std::uint64_t) <= kMailboxBytes);
    const std::scoped_lock lock(mutex_);
    const std::span mailbox(open_mailbox(), kCount);
    std::ranges::fill(mailbox, UINT64_MAX);
    launch(mailbox.data());
    await_mail(mailbox);
    std::array<std::uint64_t, kCount> numbers{};
    std::ranges::copy(mailbox, numbers.begin());
    return numbers;
  }

  /// Host memory that kernels can write, for the thread whose turn it is.
  static constexpr std::size_t kMailboxBytes = 256;
  std::uint64_t* open_mailbox();
  /// A little device memory for that thread's kernels. It is empty if the budget is short.
  std::span<std::byte> kept_scratch();

private:
  Marker record(unsigned flags);
  void await_mail(std::span<std::uint64_t> mailbox);
  /// Gives `transfer` the ring, or a lane's if it is in use. It holds no lock, since the user's functions run in it.
  template <class Transfer> void with_ring(Transfer transfer);
  void release_rings();
  /// Pageable memory goes through the ring where that is faster than the driver's own staging.
  enum class Route : std::uint8_t { direct, ring_up, ring_down };
  [[nodiscard]] Route route_for(void* target, const void* source, std::size_t bytes) const;
  void queue_by(Route route, void* target, const void* source, std::size_t bytes);

  DeviceInfo info_;
  std::shared_ptr<Backend> host_;
  std::shared_ptr<CUstream_st> stream_;
  std::shared_ptr<MemoryPool> pool_;
  StagingRing ring_;
  std::atomic_flag ring_in_use_;
  std::shared_ptr<void> mailbox_;
  std::shared_ptr<std::byte> scratch_;
  std::vector<std::shared_ptr<CudaBackend>> idle_lanes_;
  std::recursive_mutex mutex_;
};

inline CudaBackend& backend_of(const Context& context) { return dynamic_cast<CudaBackend&>(context.backend()); }

} // namespace cubrick::cuda
