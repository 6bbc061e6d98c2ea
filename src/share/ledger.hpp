#pragma once

#include <cubrick/bricks.hpp>
#include <cubrick/view.hpp>

#include <atomic>
#include <span>

namespace cubrick::share {

/// Describes one copy of a live volume. It lies in shared host memory, followed by one stamp a brick:
/// the version that last changed it.
struct Ledger {
  VolumeInfo info;
  DeviceKind device_kind = DeviceKind::cpu;
  Uuid gpu{};
  /// The version that the copy holds whole, or 0 from the start of an edit until its commit. It lets
  /// readers find the last whole version after the publisher has died.
  std::atomic<Version> version = 0;

  static_assert(std::atomic<Version>::is_always_lock_free);

  static std::size_t bytes_for(const VolumeInfo& info) {
    return sizeof(Ledger) + BrickGrid(info.size).count() * sizeof(Version);
  }

  [[nodiscard]] std::span<Version> stamps() {
    return {reinterpret_cast<Version*>(this + 1), BrickGrid(info.size).count()};
  }
  [[nodiscard]] std::span<const Version> stamps() const {
    return {reinterpret_cast<const Version*>(this + 1), BrickGrid(info.size).count()};
  }
};

} // namespace cubrick::share
