#include "device/backend_cuda.hpp"

#include "core/byte_size.hpp"
#include "device/host_copy.hpp"

#include <tbb/task_arena.h>

#include <atomic>
#include <chrono>

namespace cubrick::cuda {
namespace {

/// Up to here, waking other threads costs what they save.
constexpr std::size_t kLargestDirectUpload = 128 * kKiB;
/// A shorter upload would stay in the cores' own caches, from which a GPU reads at half its rate.
constexpr std::size_t kLeastCachedUpload = 32 * kMiB;

std::shared_ptr<CUstream_st> make_stream(int ordinal, unsigned flags) {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, flags), "create a stream");
  return own(ordinal, stream, cudaStreamDestroy);
}

bool is_pageable(const void* pointer) { return place_of(pointer).type == 0; }

} // namespace

CudaBackend::CudaBackend(const DeviceInfo& gpu, std::optional<Stream> borrowed_stream, std::uint64_t budget)
    : Backend(gpu.device, std::make_shared<Account>(gpu.device, budget)), info_(gpu),
      host_(gpu.integrated ? cpu::make_backend(account()) : Context(Device::cpu()).backend().shared_from_this()),
      stream_(borrowed_stream ? std::shared_ptr<CUstream_st>(*borrowed_stream, [](Stream) {})
                              : make_stream(gpu.device.ordinal, cudaStreamDefault)),
      pool_(std::make_shared<MemoryPool>(gpu.device.ordinal, account(), borrowed_stream ? nullptr : stream_)),
      ring_(gpu.device.ordinal, stream_.get(), host_->account()) {}

CudaBackend::CudaBackend(const CudaBackend* main)
    : Backend(main->device(), main->account()), info_(main->info_), host_(main->host_),
      stream_(make_stream(device().ordinal, cudaStreamNonBlocking)), pool_(main->pool_),
      ring_(device().ordinal, stream_.get(), host_->account()) {}

void CudaBackend::synchronize() {
  const Turn turn(*this);
  check(cudaStreamSynchronize(stream()), "finish the work on the GPU");
}

void CudaBackend::await_stream(Stream other) {
  const DeviceScope scope(device().ordinal);
  check(cudaStreamSynchronize(other), "wait for an array's stream");
}

void CudaBackend::run_current(const std::function<void()>& work) {
  const DeviceScope scope(device().ordinal);
  cudaGetLastError(); // An older error is not this work's.
  work();
  check_last_error("start a kernel");
}

std::shared_ptr<detail::Backend> CudaBackend::borrow_lane() {
  const Turn turn(*this);
  if (idle_lanes_.empty()) {
    idle_lanes_.push_back(std::make_shared<CudaBackend>(this));
  }
  const std::shared_ptr<CudaBackend> lane = std::move(idle_lanes_.back());
  idle_lanes_.pop_back();
  return {lane.get(), [this, lane, alive = shared_from_this()](Backend*) {
            const std::scoped_lock lock(mutex_);
            idle_lanes_.push_back(lane);
          }};
}

Marker CudaBackend::mark() { return record(cudaEventDisableTiming); }
Marker CudaBackend::mark_time() { return record(cudaEventDefault); }

double CudaBackend::seconds_between(const Marker& start, const Marker& end) {
  const DeviceScope scope(device().ordinal);
  auto* const last = static_cast<cudaEvent_t>(end.get());
  float milliseconds = 0;
  check(cudaEventSynchronize(last), "finish the work on the GPU");
  check(cudaEventElapsedTime(&milliseconds, static_cast<cudaEvent_t>(start.get()), last), "read a timer");
  return milliseconds / 1000.0;
}

Marker CudaBackend::record(unsigned flags) {
  const Turn turn(*this);
  std::shared_ptr<CUevent_st> event = make_event(device().ordinal, flags);
  check(cudaEventRecord(event.get(), stream()), "record an event");
  return event;
}

void CudaBackend::follow(const Marker& marker) {
  const Turn turn(*this);
  check(cudaStreamWaitEvent(stream(), static_cast<cudaEvent_t>(marker.get())), "wait for an event");
}

std::uint64_t* CudaBackend::open_mailbox() {
  if (!mailbox_) {
    void* pinned = nullptr;
    check(cudaHostAlloc(&pinned, kMailboxBytes, cudaHostAllocMapped), "pin host memory");
    mailbox_ = own(device().ordinal, pinned, cudaFreeHost);
  }
  return static_cast<std::uint64_t*>(mailbox_.get());
}

std::span<std::byte> CudaBackend::kept_scratch() {
  constexpr std::size_t bytes = 64 * kKiB;
  if (!scratch_ && account()->left() >= 64 * bytes) {
    auto* const memory = static_cast<std::byte*>(account()->spend(bytes, [&] { return allocate(bytes); }));
    scratch_ = own(device().ordinal, memory, [pool = pool_, stream = stream_, account = account()](std::byte* owned) {
      account->refund(bytes);
      pool->deallocate(owned, bytes, stream.get());
    });
  }
  return {scratch_.get(), scratch_ ? bytes : 0};
}

void CudaBackend::await_mail(std::span<std::uint64_t> mailbox) {
  // Longer waits, and failed kernels, are left to the runtime.
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::milliseconds(1);
  for (std::uint64_t& number : mailbox) {
    while (std::atomic_ref(number).load() == UINT64_MAX) {
      if (std::chrono::steady_clock::now() > give_up) {
        synchronize();
        return;
      }
    }
  }
}

void* CudaBackend::allocate(std::size_t bytes) {
  const Turn turn(*this);
  if (info_.integrated) {
    cpu::require_free_memory(bytes);
  }
  return pool_->allocate(bytes, stream());
}

void CudaBackend::deallocate(void* memory, std::size_t bytes) noexcept {
  release_on(device().ordinal, [&] {
    const std::scoped_lock lock(mutex_);
    pool_->deallocate(memory, bytes, stream());
  });
}

void CudaBackend::release_rings() {
  const Turn turn(*this);
  synchronize();
  idle_lanes_.clear();
  if (!ring_in_use_.test_and_set()) {
    ring_.release();
    ring_in_use_.clear();
  }
}

void CudaBackend::release_staging() noexcept {
  if (info_.integrated) {
    release_on(device().ordinal, [&] { release_rings(); });
  }
}

void CudaBackend::release_cached_memory() {
  const Turn turn(*this);
  scratch_.reset();
  release_rings();
  pool_->keep_at_most(0, stream());
  host_->release_cached_memory();
}

std::uint64_t CudaBackend::cached_bytes() {
  const Turn turn(*this);
  return pool_->idle_bytes();
}

std::uint64_t CudaBackend::room_up_to(std::uint64_t wanted) {
  const Turn turn(*this);
  return pool_->room_up_to(wanted, stream());
}

void CudaBackend::fit_cache_to_budget() {
  const Turn turn(*this);
  pool_->fit_to_budget(stream());
}

// NOLINTNEXTLINE(misc-no-recursion)
template <class Transfer> void CudaBackend::with_ring(Transfer transfer) {
  const DeviceScope scope(device().ordinal);
  if (ring_in_use_.test_and_set()) {
    synchronize();
    const std::shared_ptr<Backend> lane = borrow_lane();
    dynamic_cast<CudaBackend&>(*lane).with_ring(transfer);
    lane->synchronize();
    return;
  }
  const std::unique_ptr<std::atomic_flag, void (*)(std::atomic_flag*)> until_done(
      &ring_in_use_, [](std::atomic_flag* in_use) { in_use->clear(); });
  // While it waits for the others, this thread must not take up the caller's other tasks.
  tbb::this_task_arena::isolate([&] { transfer(ring_); });
}

void CudaBackend::upload(std::byte* target, std::size_t bytes, std::size_t unit, const HostPiece& fill) {
  with_ring([&](StagingRing& ring) { ring.upload(target, bytes, unit, fill); });
}

void CudaBackend::download(const std::byte* source, std::size_t bytes, std::size_t unit, const HostPiece& drain) {
  with_ring([&](StagingRing& ring) { ring.download(source, bytes, unit, drain); });
}

CudaBackend::Route CudaBackend::route_for(void* target, const void* source, std::size_t bytes) const {
  if (info_.integrated) { // Staging would only add a copy.
    return Route::direct;
  }
  if (bytes > kLargestDirectUpload && is_pageable(source)) {
    return Route::ring_up;
  }
  return is_pageable(target) ? Route::ring_down : Route::direct;
}

void CudaBackend::queue_by(Route route, void* target, const void* source, std::size_t bytes) {
  auto* to = static_cast<std::byte*>(target);
  const auto* from = static_cast<const std::byte*>(source);
  constexpr std::size_t page = 4 * kKiB;
  if (route == Route::ring_up) {
    upload(to, bytes, page, [from, bytes](std::size_t offset, std::span<std::byte> piece) {
      cpu::copy_in_parallel(piece.data(), from + offset, piece.size(),
                            bytes < kLeastCachedUpload ? cpu::Stores::past_caches : cpu::Stores::cached);
    });
  } else if (route == Route::ring_down) {
    download(from, bytes, page, [to](std::size_t offset, std::span<std::byte> piece) {
      cpu::copy_in_parallel(to + offset, piece.data(), piece.size());
    });
  } else {
    const std::scoped_lock lock(mutex_);
    check(cudaMemcpyAsync(target, source, bytes, cudaMemcpyDefault, stream()), "copy to or from the GPU");
  }
}

void CudaBackend::queue_copy(void* target, const void* source, std::size_t bytes) {
  const DeviceScope scope(device().ordinal);
  queue_by(route_for(target, source, bytes), target, source, bytes);
}

void CudaBackend::copy_in(void* target, const void* host, std::size_t bytes) {
  const DeviceScope scope(device().ordinal);
  if (bytes <= kLargestDirectUpload) { // The driver's own call saves a look at each pointer.
    check(CUBRICK_DRIVER(cuMemcpyHtoDAsync)(reinterpret_cast<CUdeviceptr>(target), host, bytes, stream()),
          "copy to the GPU");
  } else {
    synchronize(); // The host is about to read the source.
    queue_copy(target, host, bytes);
  }
  check(CUBRICK_DRIVER(cuStreamSynchronize)(stream()), "copy to the GPU");
}

void CudaBackend::copy_out(void* host, const void* source, std::size_t bytes) {
  const DeviceScope scope(device().ordinal);
  const Route route = route_for(host, source, bytes);
  queue_by(route, host, source, bytes);
  if (route != Route::ring_down) {
    synchronize();
  }
}

std::size_t CudaBackend::staging_bytes(std::size_t unit) const { return info_.integrated ? ring_.most_bytes(unit) : 0; }

std::shared_ptr<detail::Backend> make_backend(const DeviceInfo& gpu, std::optional<Stream> borrowed_stream,
                                              std::uint64_t budget) {
  const DeviceScope scope(gpu.device.ordinal);
  return std::make_shared<CudaBackend>(gpu, borrowed_stream, budget);
}

} // namespace cubrick::cuda
