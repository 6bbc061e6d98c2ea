#pragma once

#include <cubrick/picture.hpp>

#include <span>

// Which values are worth showing.
namespace cubrick::rendering {

/// Throws InvalidArgument unless both ends are finite, and in order.
void validate(const ValueRange& window);

/// For a grey picture of a view that is one voxel thick along `flat`. Its ends differ.
ValueRange slice_window(const Context& context, const VolumeView& slice, int flat);

/// A survey looks at this many voxels along each axis at most, and needs a double for each.
constexpr std::int64_t kSurveyEdge = 33;
constexpr std::uint64_t kSurveyBytes = kSurveyEdge * kSurveyEdge * kSurveyEdge * sizeof(double);

/// From a survey of the volume. Its ends differ.
ValueRange volume_window(const Context& context, const VolumeSource& source, RenderMode mode, const Monitor& monitor);

} // namespace cubrick::rendering
