#pragma once

#include "device/account.hpp"
#include "device/primary_context.hpp"

#include <algorithm>
#include <mutex>
#include <set>

namespace cubrick::cuda {

/// A GPU's memory, cached in a stream-ordered pool that stays within a budget. Calls need the GPU current.
class MemoryPool {
public:
  static constexpr std::size_t kPageBytes = std::size_t{2} << 20;

  MemoryPool(int ordinal, std::shared_ptr<Account> account);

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
  [[nodiscard]] std::uint64_t attribute(cudaMemPoolAttr name) const;

  int ordinal_;
  std::shared_ptr<Account> account_;
  std::shared_ptr<CUmemPoolHandle_st> pool_;
  std::mutex mutex_;
  std::set<void*> unpooled_;
  /// What rounding adds to those.
  std::atomic<std::uint64_t> rounding_ = 0;
  /// No less than the pool holds.
  std::atomic<std::uint64_t> most_reserved_ = 0;
};

} // namespace cubrick::cuda
