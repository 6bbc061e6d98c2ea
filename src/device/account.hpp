#pragma once

#include <cubrick/context.hpp>

#include <atomic>

namespace cubrick {

/// The bytes in use under one budget. It takes no lock, so that a forked child can always settle it.
class Account {
public:
  Account(Device device, std::uint64_t budget) : device_(device), budget_(budget) {}

  /// Charges `bytes` and returns what `allocate` does. Throws OverBudget, and charges nothing on any failure.
  template <class Allocate> auto spend(std::uint64_t bytes, Allocate allocate) {
    const std::uint64_t total = charge(bytes);
    try {
      auto memory = allocate();
      raise_peak(total);
      return memory;
    } catch (...) {
      refund(bytes);
      throw;
    }
  }
  void refund(std::uint64_t bytes) noexcept { current_ -= bytes; }

  [[nodiscard]] std::uint64_t budget() const { return budget_; }
  [[nodiscard]] std::uint64_t left() const { return budget_ - current_; }
  [[nodiscard]] MemoryUse use() const;
  void reset_peak() { peak_ = current_.load(); }

  /// The most freed bytes that may be kept for reuse.
  [[nodiscard]] std::uint64_t cache_limit() const { return cache_limit_; }
  void limit_cache(std::uint64_t bytes) { cache_limit_ = bytes; }

private:
  /// Returns the new total.
  std::uint64_t charge(std::uint64_t bytes);
  void raise_peak(std::uint64_t total);

  Device device_;
  std::uint64_t budget_;
  std::atomic<std::uint64_t> current_ = 0;
  std::atomic<std::uint64_t> peak_ = 0;
  std::atomic<std::uint64_t> cache_limit_ = UINT64_MAX;
};

} // namespace cubrick
