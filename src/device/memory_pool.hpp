#pragma once

#include "device/account.hpp"
#include "device/primary_context.hpp"

#include <algorithm>
#include <mutex>
#include <set>
#include <vector>

namespace cubrick::cuda {

/// A GPU's memory, cached in a stream-ordered pool that stays within a budget. Calls need the GPU current.
class MemoryPool {
public:
  static constexpr std::size_t kPageBytes = std::size_t{2} << 20;

  /// The last few blocks that are freed on `own_stream` wait there for a request of their size, which spares two calls
  /// to CUDA. It is null if the stream is the user's.
  MemoryPool(int ordinal, std::shared_ptr<Account> account, std::shared_ptr<CUstream_st> own_stream);
  MemoryPool(const MemoryPool&) = delete;
  MemoryPool& operator=(const MemoryPool&) = delete;
  ~MemoryPool();

  /// The bytes are already charged.
  void* allocate(std::size_t bytes, Stream stream);
  void deallocate(void* memory, std::size_t bytes, Stream stream);
  /// Gives cached memory back until no more than `bytes` are left.
  void keep_at_most(std::uint64_t bytes, Stream stream);
  void fit_to_budget(Stream stream) { keep_at_most(std::min(account_->left(), account_->cache_limit()), stream); }
  /// As in Backend.
  std::uint64_t room_up_to(std::uint64_t wanted, Stream stream);
  /// What the pool holds and has not handed out.
  [[nodiscard]] std::uint64_t idle_bytes() const;

private:
  struct Block {
    void* memory;
    std::size_t bytes;
  };

  /// Null if no block of that size is parked, and then none is any more.
  void* take_parked(std::size_t bytes, Stream stream);
  void free_parked();
  [[nodiscard]] std::uint64_t attribute(cudaMemPoolAttr name) const;

  int ordinal_;
  std::shared_ptr<Account> account_;
  std::shared_ptr<CUmemPoolHandle_st> pool_;
  std::shared_ptr<CUstream_st> own_stream_;
  std::recursive_mutex mutex_;
  std::vector<Block> parked_;
  std::atomic<std::uint64_t> parked_bytes_ = 0;
  std::set<void*> unpooled_;
  /// What rounding adds to those.
  std::atomic<std::uint64_t> rounding_ = 0;
  /// No less than the pool holds.
  std::atomic<std::uint64_t> most_reserved_ = 0;
  /// The idle bytes that the last trim left, since they share a step with memory in use.
  std::uint64_t untrimmable_ = 0;
};

} // namespace cubrick::cuda
