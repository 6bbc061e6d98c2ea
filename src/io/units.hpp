#pragma once

#include <cubrick/view.hpp>

namespace cubrick::io {

/// By their codes.
constexpr std::array kNiftiUnits{Unit::none, Unit::metre, Unit::millimetre, Unit::micrometre};

/// The length of a unit other than none.
double nanometres_in(Unit unit);

/// Brings a matrix whose rows have the named units to the unit of x. An empty name is taken to be that of x. Throws
/// FileError if the names differ and one is unknown.
void unify_units(const Vec3<std::string_view>& names, VolumeInfo& info);

} // namespace cubrick::io
