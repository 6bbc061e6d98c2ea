#pragma once

#include "support/field.hpp"

#include <cubrick/edit.hpp>
#include <cubrick/live.hpp>

// A live volume in which every voxel holds the number of its version.
namespace cubrick::test {

/// Eight bricks, seven of them ragged.
constexpr Index3 kLiveSize{66, 65, 65};

inline Publisher publish_versions(const Context& context, std::string_view name, const Index3& size = kLiveSize) {
  Volume first(context, VolumeInfo{size, VoxelType::uint16});
  fill(context, first, 1);
  return {context, name, first.view()};
}

inline Version commit_next(const Context& context, Publisher& publisher) {
  Edit edit = publisher.edit();
  fill(context, edit, static_cast<double>(publisher.version() + 1));
  return edit.commit();
}

/// The lease's version if every voxel says so, else 0.
inline Version verified_version(const Context& context, const Lease& lease) {
  const ValueRange range = value_range(context, lease.view()).value_or(ValueRange{});
  return range.min == range.max && range.min == static_cast<double>(lease.version()) ? lease.version() : 0;
}

} // namespace cubrick::test
