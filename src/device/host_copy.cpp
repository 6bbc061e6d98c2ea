#include "device/host_copy.hpp"

#include "core/byte_size.hpp"

#include <tbb/parallel_for.h>

#include <algorithm>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace cubrick::cpu {
namespace {

void copy_run(std::byte* target, const std::byte* source, std::size_t bytes, [[maybe_unused]] Stores stores) {
  std::size_t done = 0;
#ifdef __SSE2__
  if (stores == Stores::past_caches) { // Wider stores are no faster.
    for (; done + sizeof(__m128i) <= bytes; done += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(target + done),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(source + done)));
    }
    _mm_sfence();
  }
#endif
  std::memcpy(target + done, source + done, bytes - done);
}

} // namespace

void copy_in_parallel(void* target, const void* source, std::size_t bytes, Stores stores) {
  constexpr std::size_t step = 32 * kKiB;
  auto* to = static_cast<std::byte*>(target);
  const auto* from = static_cast<const std::byte*>(source);
  if (bytes <= 4 * step) {
    copy_run(to, from, bytes, stores);
    return;
  }
  tbb::parallel_for(std::size_t{0}, bytes, step, [=](std::size_t first) {
    copy_run(to + first, from + first, std::min(step, bytes - first), stores);
  });
}

} // namespace cubrick::cpu
