#pragma once

#include <cubrick/error.hpp>

#include <cuda_runtime_api.h>

namespace cubrick {

/// Unless the call succeeded, throws OutOfMemory or DeviceError, worded as "cannot <action>: <cause>", and clears
/// the thread's last error.
void check(cudaError_t status, const char* action);

/// The same for the thread's last error, such as that of a launch with <<< >>>.
inline void check_last_error(const char* action) { check(cudaGetLastError(), action); }

} // namespace cubrick
