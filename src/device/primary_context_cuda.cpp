#include "core/fork.hpp"
#include "device/primary_context.hpp"
#include "device/probe.hpp"

#include <map>
#include <mutex>

namespace cubrick::cuda {
namespace {

constexpr std::uint64_t kNever = UINT64_MAX;
std::atomic<std::uint64_t> started_in_generation = kNever;

struct Holds {
  /// Cubrick's own, from the first use until finish().
  PrimaryContext standing;
  std::weak_ptr<CUctx_st> any;
};

struct Registry {
  std::mutex mutex;
  std::map<int, Holds> gpus;
};

Registry& registry() {
  static auto* const only = new Registry; // Never destroyed: static objects of the user need it at exit.
  return *only;
}

/// Gives `use` a GPU's holds, under a lock.
template <class Use> auto with_holds(int ordinal, Use use) {
  const std::scoped_lock lock(registry().mutex);
  return use(registry().gpus[ordinal]);
}

CUresult retain(int ordinal, Holds& holds) {
  holds.standing = holds.any.lock();
  if (holds.standing) {
    return CUDA_SUCCESS;
  }
  CUdevice device = 0;
  CUcontext context = nullptr;
  check(CUBRICK_DRIVER(cuDeviceGet)(&device, ordinal), "find the GPU");
  const auto release = CUBRICK_DRIVER(cuDevicePrimaryCtxRelease);
  const CUresult status = CUBRICK_DRIVER(cuDevicePrimaryCtxRetain)(&context, device);
  if (status == CUDA_SUCCESS) {
    holds.any = holds.standing = PrimaryContext(context, [=](CUcontext) {
      if (!started_before_fork()) {
        release(device);
      }
    });
  }
  return status;
}

PrimaryContext held(int ordinal) {
  return started_before_fork() ? nullptr : with_holds(ordinal, [](const Holds& holds) { return holds.any.lock(); });
}

} // namespace

void note_cuda_started() { started_in_generation = fork_generation(); }

bool started_before_fork() {
  const std::uint64_t generation = started_in_generation;
  return generation != kNever && generation != fork_generation();
}

CUresult start(int ordinal) {
  return with_holds(ordinal, [&](Holds& holds) { return retain(ordinal, holds); });
}

bool is_initialized(int ordinal) { return held(ordinal) != nullptr; }

void finish(int ordinal) {
  if (const PrimaryContext context = held(ordinal)) {
    with_holds(ordinal, [](Holds& holds) { holds.standing.reset(); });
    const DeviceScope scope(ordinal);
    check(cudaDeviceSynchronize(), "finish the work on the GPU");
  }
}

DeviceScope::DeviceScope(int ordinal) {
  while (!(context_ = held(ordinal))) { // Another thread may finish it in between.
    initialize(Device::cuda(ordinal));
  }
  if (CUcontext current = nullptr;
      CUBRICK_DRIVER(cuCtxGetCurrent)(&current) == CUDA_SUCCESS && current == context_.get()) {
    return;
  }
  pop_ = CUBRICK_DRIVER(cuCtxPopCurrent);
  check(CUBRICK_DRIVER(cuCtxPushCurrent)(context_.get()), "select the GPU");
}

DeviceScope::~DeviceScope() {
  if (CUcontext popped = nullptr; pop_ != nullptr) {
    pop_(&popped);
  }
}

} // namespace cubrick::cuda
