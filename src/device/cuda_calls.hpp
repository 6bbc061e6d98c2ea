#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

// Checked access to the CUDA runtime and driver. Only CUDA builds compile code that includes this.
namespace cubrick::cuda {

/// Throws OutOfMemory or DeviceError, worded as "cannot <action>: <cause>".
void check(cudaError_t status, const char* action);
void check(CUresult status, const char* action);

/// Looks a driver function up at run time, so that the binary starts without a driver.
void* find_driver_function(const char* name);

#define CUBRICK_DRIVER(function)                                                                                       \
  ([] {                                                                                                                \
    static const auto found =                                                                                          \
        reinterpret_cast<decltype(&(function))>(::cubrick::cuda::find_driver_function(#function));                     \
    return found;                                                                                                      \
  }())

/// Makes a GPU current for a scope, then restores what the thread had, even if that was nothing.
class DeviceScope {
public:
  explicit DeviceScope(int ordinal);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

private:
  decltype(&cuCtxPopCurrent) pop_;
};

/// Runs `release` on a GPU for a destructor. Errors are dropped: they mean that the device is lost
/// or the process is exiting, and then its resources are gone anyway.
template <class Release> void release_on(int ordinal, Release release) noexcept {
  try {
    const DeviceScope scope(ordinal);
    release();
  } catch (...) { // NOLINT(bugprone-empty-catch)
  }
}

} // namespace cubrick::cuda
