#pragma once

#include <cubrick/view.hpp>

// Values as users give them, in the terms of stored voxels.
namespace cubrick {

/// The nearest number that the voxel type holds. Throws InvalidArgument if the value is beyond them all.
double stored_value(const VolumeInfo& info, double value);
/// What to add to stored voxels: whole steps for an integer type. Throws InvalidArgument unless that is finite.
double stored_amount(const VolumeInfo& info, double amount);

} // namespace cubrick
