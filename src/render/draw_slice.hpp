#pragma once

#include <cubrick/sample.hpp>

namespace cubrick {

/// What draw_slice takes of the budget for such a slice.
std::uint64_t bytes_to_draw(const VolumeInfo& slice, Axis across);

} // namespace cubrick
