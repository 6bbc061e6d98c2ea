#include "core/byte_size.hpp"
#include "device/backend.hpp"
#include "device/memory_pool.hpp"

#include <fmt/core.h>

namespace cubrick::cuda {
namespace {

/// CUDA's pools grow and shrink by this.
constexpr std::uint64_t kPoolStep = 32 * kMiB;
/// Closer to the budget than this, memory comes in single pages.
constexpr std::uint64_t kPoolMargin = 2 * kPoolStep;
constexpr std::size_t kMostParked = 8;

} // namespace

MemoryPool::MemoryPool(int ordinal, std::shared_ptr<Account> account, std::shared_ptr<CUstream_st> own_stream)
    : ordinal_(ordinal), account_(std::move(account)), own_stream_(std::move(own_stream)) {
  parked_.reserve(kMostParked);
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = ordinal;
  cudaMemPool_t pool = nullptr;
  check(cudaMemPoolCreate(&pool, &properties), "create a memory pool");
  pool_ = own(ordinal, pool, cudaMemPoolDestroy);
  std::uint64_t keep_everything = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &keep_everything), "set up the memory pool");
}

MemoryPool::~MemoryPool() {
  release_on(ordinal_, [&] { free_parked(); });
}

void MemoryPool::free_parked() {
  const std::scoped_lock lock(mutex_);
  for (const Block& block : parked_) {
    cudaFreeAsync(block.memory, own_stream_.get());
  }
  parked_.clear();
  parked_bytes_ = 0;
}

void* MemoryPool::take_parked(std::size_t bytes, Stream stream) {
  const std::scoped_lock lock(mutex_);
  const auto match = std::ranges::find(parked_, bytes, &Block::bytes);
  if (match == parked_.end() || stream != own_stream_.get()) {
    free_parked();
    return nullptr;
  }
  void* const memory = match->memory;
  parked_.erase(match);
  parked_bytes_ -= bytes;
  return memory;
}

void* MemoryPool::allocate(std::size_t bytes, Stream stream) {
  void* memory = take_parked(bytes, stream);
  if (memory != nullptr) {
    return memory;
  }
  cudaError_t status = cudaErrorMemoryAllocation;
  if (account_->left() >= kPoolMargin + rounding_) {
    status = cudaMallocFromPoolAsync(&memory, bytes, pool_.get(), stream);
  }
  if (status == cudaSuccess) {
    // Asking the pool takes a good part of an allocation's time.
    most_reserved_ += bytes + kPoolMargin;
    if (most_reserved_ > account_->left()) {
      keep_at_most(account_->left(), stream);
      most_reserved_ = attribute(cudaMemPoolAttrReservedMemCurrent);
    }
    return memory;
  }
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    keep_at_most(0, stream);
    status = cudaMalloc(&memory, bytes);
  }
  check(status, fmt::format("allocate {} on {}", exact_size(bytes), to_string(Device::cuda(ordinal_))).c_str());
  const std::scoped_lock lock(mutex_);
  unpooled_.insert(memory);
  rounding_ += footprint_of(bytes, kPageBytes) - bytes;
  return memory;
}

void MemoryPool::deallocate(void* memory, std::size_t bytes, Stream stream) {
  const std::scoped_lock lock(mutex_);
  if (unpooled_.erase(memory) > 0) {
    cudaStreamSynchronize(stream);
    cudaFree(memory);
    rounding_ -= footprint_of(bytes, kPageBytes) - bytes;
    return;
  }
  if (own_stream_ && stream == own_stream_.get() && parked_.size() < kMostParked) {
    parked_.push_back({memory, bytes});
    parked_bytes_ += bytes;
  } else {
    cudaFreeAsync(memory, stream);
  }
  if (const std::uint64_t limit = account_->cache_limit(); limit != UINT64_MAX) {
    // Trimming waits for the stream, so it is tried only when it may free another step.
    const std::uint64_t idle = idle_bytes();
    untrimmable_ = std::min(untrimmable_, idle);
    if (idle > limit && idle >= untrimmable_ + kPoolStep) {
      keep_at_most(limit, stream);
      untrimmable_ = idle_bytes();
    }
  }
}

std::uint64_t MemoryPool::attribute(cudaMemPoolAttr name) const {
  std::uint64_t value = 0;
  check(cudaMemPoolGetAttribute(pool_.get(), name, &value), "read the memory pool's size");
  return value;
}

std::uint64_t MemoryPool::idle_bytes() const {
  return parked_bytes_ +
         less_or_zero(attribute(cudaMemPoolAttrReservedMemCurrent), attribute(cudaMemPoolAttrUsedMemCurrent));
}

void MemoryPool::keep_at_most(std::uint64_t bytes, Stream stream) {
  if (idle_bytes() > bytes) {
    free_parked();
    check(cudaStreamSynchronize(stream), "finish the work on the GPU"); // Only then are freed blocks free.
    check(cudaMemPoolTrimTo(pool_.get(), 0), "shrink the memory pool");
  }
}

std::uint64_t MemoryPool::room_up_to(std::uint64_t wanted, Stream stream) {
  if (account_->budget() < 2 * kPageBytes) { // Such a budget cannot be kept in pages.
    return std::min(wanted, account_->left());
  }
  const auto room = [&] { return less_or_zero(account_->left(), rounding_ + idle_bytes()) / kPageBytes * kPageBytes; };
  if (room() >= wanted) {
    return wanted;
  }
  keep_at_most(0, stream);
  return std::min(wanted, room());
}

} // namespace cubrick::cuda
