#pragma once

#include <cubrick/view.hpp>

#include <functional>
#include <optional>
#include <span>
#include <stop_token>

// Where jobs get their voxels, and how their callers follow them.
namespace cubrick {

/// A volume that jobs read layer by layer: memory on any device, a file, or a function.
class VolumeSource {
public:
  /// Fills a dense host view with the layers from `first_layer` on. Calls come one at a time, maybe from
  /// another thread, and in order of z. A job that reads the volume twice starts again at layer 0, and an MPI
  /// rank starts at its slab.
  using Fill = std::function<void(std::int64_t first_layer, const MutableVolumeView& layers)>;

  /// Memory, such as a mapped file, that must outlive the jobs on it.
  template <class Byte> VolumeSource(const BasicVolumeView<Byte>& memory) : view_(memory) {}
  VolumeSource(const VolumeInfo& info, const std::byte* data, const Index3& strides, Device device = {})
      : view_{info, data, strides, device} {}
  /// Memory with a range of stored values for each brick of its BrickGrid, which must hold every voxel there. A
  /// brick with a voxel that is not finite has the range from -infinity to infinity.
  VolumeSource(const VolumeView& memory, std::span<const ValueRange> brick_ranges)
      : view_(memory), brick_ranges_(brick_ranges) {}
  VolumeSource(const VolumeInfo& info, Fill fill) : view_{info, nullptr, {}, {}}, fill_(std::move(fill)) {}

  [[nodiscard]] const VolumeInfo& info() const { return view_.info; }
  /// Null unless the source is memory.
  [[nodiscard]] const VolumeView* memory() const { return fill_ ? nullptr : &view_; }
  /// Empty if the source is memory.
  [[nodiscard]] const Fill& fill() const { return fill_; }
  /// Empty if they are not known.
  [[nodiscard]] std::span<const ValueRange> brick_ranges() const { return brick_ranges_; }

private:
  VolumeView view_;
  std::span<const ValueRange> brick_ranges_;
  Fill fill_;
};

/// How the caller follows a long job, and stops it.
struct Monitor {
  // NOLINTBEGIN(readability-redundant-member-init): GCC lets designated initialisers omit only such members
  /// Called on the caller's thread with the share of the source that is done, last with 1. If it throws, the
  /// job stops.
  std::function<void(double)> progress{};
  /// Once a stop is requested, the job frees what it holds and throws Cancelled.
  std::stop_token stop{};
  // NOLINTEND(readability-redundant-member-init)
};

} // namespace cubrick
