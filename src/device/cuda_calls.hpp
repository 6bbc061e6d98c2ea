#pragma once

#include <cubrick/check.cuh>

#include <cuda.h>

// Checked access to the CUDA runtime and driver. Only CUDA builds compile code that includes this.
namespace cubrick::cuda {

using cubrick::check;
/// The same for the driver.
void check(CUresult status, const char* action);

/// What the driver knows of an address. Pageable memory has type 0.
struct Place {
  unsigned type = 0;
  int ordinal = 0;
};

/// Needs no current GPU.
Place place_of(const void* pointer);

/// Looks a driver function up at run time, so that the binary starts without a driver.
void* find_driver_function(const char* name);

#define CUBRICK_DRIVER(function)                                                                                       \
  ([] {                                                                                                                \
    static const auto found =                                                                                          \
        reinterpret_cast<decltype(&(function))>(::cubrick::cuda::find_driver_function(#function));                     \
    return found;                                                                                                      \
  }())

} // namespace cubrick::cuda
