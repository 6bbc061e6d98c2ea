#pragma once

#include "device/cuda_calls.hpp"

#include <memory>

// A GPU's primary context is the one that the CUDA runtime, and so the user's own code, works in.
namespace cubrick::cuda {

/// Keeps a GPU initialised.
using PrimaryContext = std::shared_ptr<CUctx_st>;

/// From here on, a forked child cannot use CUDA.
void note_cuda_started();

/// Initialises a GPU until finish(), and gives the driver's answer.
CUresult start(int ordinal);

/// Makes a GPU current for a scope, then restores what the thread had, even if that was nothing.
class DeviceScope {
public:
  /// Initialises the GPU if it is not. In a forked child it throws before it takes any lock.
  explicit DeviceScope(int ordinal);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

  [[nodiscard]] const PrimaryContext& context() const { return context_; }

private:
  PrimaryContext context_;
  /// Null if the GPU was current already.
  decltype(&cuCtxPopCurrent) pop_ = nullptr;
};

/// Runs `release` on a GPU for a destructor. Errors are dropped: they mean that the device is lost,
/// the process is exiting or it is a forked child, and then the resources are not its to free.
template <class Release> void release_on(int ordinal, Release release) noexcept {
  try {
    const DeviceScope scope(ordinal);
    release();
  } catch (...) { // NOLINT(bugprone-empty-catch)
  }
}

/// Owns a resource of a GPU, and keeps the GPU initialised for as long.
template <class T, class Destroy> std::shared_ptr<T> own(int ordinal, T* handle, Destroy destroy) {
  return {handle,
          [=, held = DeviceScope(ordinal).context()](T* owned) { release_on(ordinal, [&] { destroy(owned); }); }};
}

} // namespace cubrick::cuda
