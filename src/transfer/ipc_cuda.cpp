#include "core/byte_size.hpp"
#include "core/fail.hpp"
#include "device/backend_cuda.hpp"
#include "transfer/cuda.hpp"
#include "volume/access.hpp"

#include <fstream>
#include <map>
#include <set>

namespace cubrick::cuda {
namespace {

constexpr std::uintptr_t kPage = 2 * kMiB;

/// This process's IpcBricks, since CUDA opens a handle only in other processes.
class OwnBricks {
public:
  static OwnBricks& instance() {
    static OwnBricks bricks;
    return bricks;
  }

  void add(const Exported& exported) {
    const std::scoped_lock lock(mutex_);
    if (bricks_.size() >= next_sweep_) {
      std::erase_if(bricks_, [](const auto& entry) { return entry.second.expired(); });
      next_sweep_ = 2 * bricks_.size() + 64;
    }
    bricks_[exported.handle] = exported.memory;
  }

  std::shared_ptr<std::byte> find(const IpcHandle& handle) {
    const std::scoped_lock lock(mutex_);
    const auto found = bricks_.find(handle);
    return found != bricks_.end() ? found->second.lock() : nullptr;
  }

private:
  std::mutex mutex_;
  std::map<IpcHandle, std::weak_ptr<std::byte>> bricks_;
  std::size_t next_sweep_ = 0;
};

bool has_handle(std::byte* address, const IpcHandle& handle) {
  if (allocation_around(address).data() != address) {
    return false;
  }
  cudaIpcMemHandle_t own_handle{};
  const bool exported = cudaIpcGetMemHandle(&own_handle, address) == cudaSuccess;
  cudaGetLastError();
  return exported && IpcHandle(own_handle) == handle;
}

/// Finds what the program exported by itself. CUDA has no list of allocations, but they lie in address ranges that
/// the host cannot touch: at the start of a page, or at an offset in one that is among the handle's numbers.
/// A guess counts only if CUDA gives the same handle for it.
std::byte* find_own_allocation(const IpcHandle& handle) {
  constexpr std::uintptr_t alignment = 256;
  std::set<std::uintptr_t> offsets{0};
  for (const std::uint32_t number : std::bit_cast<std::array<std::uint32_t, 16>>(handle.bytes)) {
    offsets.insert(number % alignment == 0 ? number % kPage : 0);
  }
  std::ifstream mappings("/proc/self/maps");
  std::uintptr_t first = 0;
  std::uintptr_t end = 0;
  char dash = 0;
  for (std::string rest; std::getline(mappings >> std::hex >> first >> dash >> end, rest);) {
    for (std::uintptr_t page = round_up(first, kPage); rest.starts_with(" ---") && page < end; page += kPage) {
      for (const std::uintptr_t offset : offsets) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        if (auto* address = reinterpret_cast<std::byte*>(page + offset); has_handle(address, handle)) {
          return address;
        }
      }
    }
  }
  return nullptr;
}

} // namespace

Exported make_exported(const Context& context, std::size_t bytes) {
  CudaBackend& backend = backend_of(context);
  const CudaBackend::Turn turn(backend);
  const std::size_t size = round_up(bytes, kPage); // Or the handle would expose other allocations in the page.
  void* memory = backend.account()->spend(size, [&] {
    backend.fit_cache_to_budget();
    void* made = nullptr;
    check(cudaMalloc(&made, size), "allocate a brick");
    return made;
  });
  Exported exported{own(context.device().ordinal, static_cast<std::byte*>(memory),
                        [size, account = backend.account()](std::byte* owned) {
                          cudaFree(owned);
                          account->refund(size);
                        }),
                    {}};
  check(cudaMemsetAsync(memory, 0, size, context.stream()), "clear a brick");
  context.synchronize();
  cudaIpcMemHandle_t handle{};
  check(cudaIpcGetMemHandle(&handle, memory), "export a brick");
  exported.handle = handle;
  OwnBricks::instance().add(exported);
  return exported;
}

std::shared_ptr<std::byte> open_handle(const Context& context, const IpcHandle& handle) {
  const DeviceScope scope(context.device().ordinal);
  if (std::shared_ptr<std::byte> memory = OwnBricks::instance().find(handle)) {
    return memory;
  }
  // CUDA counts how often a handle is open, and maps it once.
  void* mapped = nullptr;
  const cudaError_t status = cudaIpcOpenMemHandle(&mapped, handle, cudaIpcMemLazyEnablePeerAccess);
  if (status == cudaSuccess) {
    return own(context.device().ordinal, static_cast<std::byte*>(mapped), [](std::byte* owned) {
      cudaDeviceSynchronize(); // A kernel on any stream may still use it.
      cudaIpcCloseMemHandle(owned);
    });
  }
  cudaGetLastError();
  if (std::byte* memory = find_own_allocation(handle)) {
    return {memory, [](std::byte*) {}};
  }
  fail<InvalidArgument>("cannot open an IPC handle: {} ({}); its owner must be running on this machine and GPU, and "
                        "must not have freed it",
                        cudaGetErrorString(status), cudaGetErrorName(status));
}

} // namespace cubrick::cuda
