#pragma once

#include <cubrick/geometry.hpp>

#include <string_view>

namespace cubrick::io {

/// The factors that bring each axis to the length unit of x. An empty unit is taken to be that of x.
/// Throws FileError if units differ and one is unknown.
Vec3d to_unit_of_x(const Vec3<std::string_view>& units);

} // namespace cubrick::io
