#pragma once

#include <cubrick/sample.hpp>

#include <functional>

// Reads views, on any device, into the host's memory.
namespace cubrick {

/// The most voxels in a band, unless one row has more.
constexpr std::int64_t kBandVoxels = 1 << 16;

/// The scaled values, x fastest.
std::vector<double> values_of(const Context& context, const VolumeView& view);

/// Gives `visit` all of a view that is one voxel thick along `flat`, in order, a band of whole rows at a time.
void for_each_band(const VolumeView& slice, int flat, const std::function<void(const VolumeView&)>& visit);

/// `across`, or else the last axis along which the view is one voxel thick. Throws InvalidArgument if it is not.
int flat_axis_of(const VolumeView& slice, std::optional<Axis> across);

} // namespace cubrick
