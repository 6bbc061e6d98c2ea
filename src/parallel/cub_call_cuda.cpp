#include "core/fail.hpp"
#include "device/backend_cuda.hpp"

#include <cubrick/buffer.hpp>
#include <cubrick/detail/cub_call.cuh>

namespace cubrick::detail {

void run_cub(const Context& context, const char* action, const std::function<cudaError_t(CubCall&)>& algorithm,
             void* result, std::size_t result_bytes) {
  static_assert(kLargestResult <= cuda::CudaBackend::kMailboxBytes);
  cuda::CudaBackend& backend = cuda::backend_of(context);
  const cuda::CudaBackend::Turn turn(backend);
  cudaGetLastError(); // CUB would report an older error as its own.
  const std::span<std::byte> kept = backend.kept_scratch();
  CubCall call{kept.data(), kept.size(), backend.stream(), result != nullptr ? backend.open_mailbox() : nullptr};

  // CUB refuses too little scratch before it starts anything, so short inputs are spared the call that asks.
  cudaError_t status = kept.empty() ? cudaErrorInvalidValue : algorithm(call);
  if (status == cudaErrorInvalidValue) {
    call.scratch = nullptr;
    check(algorithm(call), action);
    Buffer<std::byte> scratch(context, std::max<std::size_t>(call.scratch_bytes, 1));
    call.scratch = scratch.data();
    status = algorithm(call);
  }
  check(status, action);
  if (result != nullptr) {
    check(cudaStreamSynchronize(backend.stream()), action);
    std::memcpy(result, call.result, result_bytes);
  }
}

void refuse_long_input(const char* action) {
  fail<LimitExceeded>("cannot {}: 2^30 items or more need a build with CUDA 13", action);
}

} // namespace cubrick::detail
