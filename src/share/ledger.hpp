#pragma once

#include <cubrick/bricks.hpp>
#include <cubrick/view.hpp>

#include <atomic>
#include <memory>
#include <span>

namespace cubrick::share {

/// Describes one copy of a live volume. It lies in shared host memory, followed by one stamp a brick,
/// which is the version that last changed it, and then by each brick's range of stored values.
struct Ledger {
  VolumeInfo info;
  DeviceKind device_kind = DeviceKind::cpu;
  Uuid gpu{};
  std::uint64_t publisher_id = 0;
  /// The version that the copy holds whole, or 0 from the start of an edit until its commit. It lets
  /// readers find the last whole version after the publisher has died.
  std::atomic<Version> version = 0;

  static_assert(std::atomic<Version>::is_always_lock_free);

  static std::size_t bytes_for(const VolumeInfo& info) {
    return sizeof(Ledger) + BrickGrid(info.size).count() * (sizeof(Version) + sizeof(ValueRange));
  }

  [[nodiscard]] std::span<Version> stamps() {
    return {reinterpret_cast<Version*>(this + 1), BrickGrid(info.size).count()};
  }
  [[nodiscard]] std::span<const Version> stamps() const {
    return {reinterpret_cast<const Version*>(this + 1), BrickGrid(info.size).count()};
  }
  [[nodiscard]] std::span<ValueRange> ranges() {
    return {reinterpret_cast<ValueRange*>(std::to_address(stamps().end())), stamps().size()};
  }
  [[nodiscard]] std::span<const ValueRange> ranges() const {
    return {reinterpret_cast<const ValueRange*>(std::to_address(stamps().end())), stamps().size()};
  }
};

} // namespace cubrick::share
