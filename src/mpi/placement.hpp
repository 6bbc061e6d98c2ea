#pragma once

#include <cubrick/device.hpp>

#include <span>

namespace cubrick::mpi {

/// The GPU whose turn it is for a rank on its host. Nothing if none is fit.
std::optional<Device> gpu_in_turn(std::span<const DeviceInfo> all, int rank_on_host);

} // namespace cubrick::mpi
