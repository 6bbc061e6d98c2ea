#pragma once

#include <cubrick/check.cuh>
#include <cubrick/context.hpp>

#include <cstring>
#include <functional>

namespace cubrick::detail {

/// What one of CUB's device-wide algorithms takes besides its data.
struct CubCall {
  void* scratch;
  std::size_t scratch_bytes;
  Stream stream;
  /// Where the GPU can leave a result for the host.
  void* result;
};

constexpr std::size_t kLargestResult = 256;

/// Runs an algorithm on the context's GPU with the scratch memory that it asks for. If there is a `result`, this
/// waits for the algorithm and copies it there.
void run_cub(const Context& context, const char* action, const std::function<cudaError_t(CubCall&)>& algorithm,
             void* result = nullptr, std::size_t result_bytes = 0);

[[noreturn]] void refuse_long_input(const char* action);

/// Calls `algorithm(call, count)` with a 32-bit count where that will do, since CUB is then faster.
template <class Algorithm>
void run_cub_on(const Context& context, const char* action, std::size_t count, Algorithm algorithm,
                void* result = nullptr, std::size_t result_bytes = 0) {
  const auto with_count = [&](CubCall& call) -> cudaError_t {
    if (count < std::size_t{1} << 30) {
      return algorithm(call, static_cast<int>(count));
    }
#if CUDART_VERSION >= 13000
    return algorithm(call, static_cast<std::int64_t>(count));
#else
    refuse_long_input(action); // Its CUB narrows some counts.
#endif
  };
  run_cub(context, action, std::cref(with_count), result, result_bytes);
}

/// The same for an algorithm that leaves a `Result`, which is its third argument.
template <class Result, class Algorithm>
Result fetch_cub(const Context& context, const char* action, std::size_t count, Result result, Algorithm algorithm) {
  static_assert(sizeof(Result) <= kLargestResult, "a result has at most 256 bytes");
  const auto with_result = [&](CubCall& call, auto items) {
    return algorithm(call, items, static_cast<Result*>(call.result));
  };
  run_cub_on(context, action, count, with_result, &result, sizeof result);
  return result;
}

} // namespace cubrick::detail
