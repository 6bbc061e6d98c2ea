#pragma once

#include <cubrick/bricks.hpp>
#include <cubrick/buffer.hpp>
#include <cubrick/context.hpp>
#include <cubrick/source.hpp>
#include <cubrick/view.hpp>

#include <optional>
#include <vector>

namespace cubrick {

/// A volume that knows which of its bricks have changed. Move-only.
class Volume {
public:
  /// Allocates dense, uninitialised voxels on the context's device.
  Volume(const Context& context, const VolumeInfo& info);
  /// A dense copy of `source`, which may be a file or lie on any device.
  Volume(const Context& context, const VolumeSource& source, const Monitor& monitor = {});
  /// Tracks changes to the caller's memory, which must outlive the volume.
  [[nodiscard]] static Volume borrow(const MutableVolumeView& memory);

  [[nodiscard]] const VolumeInfo& info() const { return view_.info; }
  [[nodiscard]] VolumeView view() const { return view_; }

  /// Starts the next version, marks the bricks that `box` touches as changed, and gives it for writing.
  [[nodiscard]] MutableVolumeView modify(const Box& box);
  [[nodiscard]] MutableVolumeView modify() { return modify({{}, info().size}); }
  /// The same for several boxes in one version. It gives the whole volume: write only within them.
  [[nodiscard]] MutableVolumeView modify_boxes(std::span<const Box> boxes);

  [[nodiscard]] Version version() const { return version_; }
  /// The bricks modified after `earlier`.
  [[nodiscard]] std::vector<Box> changed_since(Version earlier) const;

private:
  Volume() = default;

  Buffer<std::byte> voxels_;
  MutableVolumeView view_;
  Version version_ = 1;
  /// The version that last changed each brick.
  std::vector<Version> stamps_;
};

/// Copies stored values between volumes of one size and type, on any devices, and waits until done.
/// Throws InvalidArgument if their slopes or intercepts differ, since the values would change.
/// Overlapping views are allowed, and go through a whole copy.
void copy(const Context& context, const VolumeSource& source, const MutableVolumeView& target,
          const Monitor& monitor = {});

/// The least and greatest finite value, or nothing if no voxel is finite.
[[nodiscard]] std::optional<ValueRange> value_range(const Context& context, const VolumeSource& source,
                                                    const Monitor& monitor = {});

} // namespace cubrick
