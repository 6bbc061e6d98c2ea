#pragma once

#include "device/backend_cuda.hpp"
#include "hash/passes.hpp"
#include "hash/steps.hpp"

#include <cubrick/for_each.hpp>

// Runs steps on keys on a GPU.
namespace cubrick::hash {

constexpr unsigned kTallyThreads = 256;

/// The fields of Header::tally. One atomic sum carries them all, so the last block knows the totals without a fence.
struct TallyWord {
  static constexpr int kCountBits = 30;
  /// Each counts blocks: those that are done, that met a repeat, and that were refused.
  static constexpr int kBlockBits = 11;
  static constexpr unsigned kMostBlocks = (1U << kBlockBits) - 1;
  static constexpr int kDone = kCountBits;
  static constexpr int kRepeated = kDone + kBlockBits;
  static constexpr int kRefused = kRepeated + kBlockBits;
};
static_assert(kLongestBatch < std::size_t{1} << TallyWord::kCountBits);

template <class Table, class Step>
__global__ void __launch_bounds__(kTallyThreads)
    tally_keys(const __grid_constant__ Table table, const __grid_constant__ Pairs<Table> pairs,
               const __grid_constant__ Step step, std::uint64_t* mailbox) {
  __shared__ unsigned warp_counts[kTallyThreads / 32];
  unsigned counted = 0;
  bool repeated = false;
  bool refused = false;
  const auto count = static_cast<unsigned>(pairs.count);
  for (unsigned first = blockIdx.x * kTallyThreads; first < count; first += gridDim.x * kTallyThreads) {
    if (const unsigned at = first + threadIdx.x; at < count) {
      const Tally one = step(table, pairs, at, pairs.code(table, at));
      counted += one.counted;
      repeated |= one.repeated;
      refused |= one.refused;
    }
    __syncwarp();
  }
  for (int distance = 16; distance > 0; distance /= 2) {
    counted += __shfl_xor_sync(~0U, counted, distance);
  }
  if (threadIdx.x % 32 == 0) {
    warp_counts[threadIdx.x / 32] = counted;
  }
  unsigned long long word = 1ULL << TallyWord::kDone;
  word |= __syncthreads_or(repeated) != 0 ? 1ULL << TallyWord::kRepeated : 0;
  word |= __syncthreads_or(refused) != 0 ? 1ULL << TallyWord::kRefused : 0;
  if (threadIdx.x == 0) {
    for (const unsigned part : warp_counts) {
      word += part;
    }
    unsigned long long* tally = &reinterpret_cast<Header*>(table.view().counts)->tally;
    word += atomicAdd(tally, word);
    if ((word >> TallyWord::kDone & TallyWord::kMostBlocks) == gridDim.x) {
      *tally = 0;
      *mailbox = word;
    }
  }
}

/// For 1 to kLongestBatch keys.
template <class Table, class Step>
Tally tally_on_gpu(const Context& context, const Table& table, const Pairs<Table>& pairs, const Step& step) {
  cuda::CudaBackend& backend = cuda::backend_of(context);
  const cuda::CudaBackend::Turn turn(backend);
  // All blocks are active at once, so they move through the keys together, and sorted keys stay in the cache.
  static const int per_processor =
      LaunchPlanner(context, tally_keys<Table, Step>).occupancy(kTallyThreads).blocks_per_processor;
  const auto blocks =
      std::min<std::int64_t>({divide_up<std::int64_t>(pairs.count, kTallyThreads),
                              std::int64_t{per_processor} * backend.info().processors, TallyWord::kMostBlocks});
  const auto [word] = backend.fetch<1>([&](std::uint64_t* mailbox) {
    launch(context, tally_keys<Table, Step>, {static_cast<unsigned>(blocks), kTallyThreads}, table, pairs, step,
           mailbox);
  });
  return {static_cast<std::uint32_t>(word % (1U << TallyWord::kCountBits)),
          (word >> TallyWord::kRepeated & TallyWord::kMostBlocks) != 0, word >> TallyWord::kRefused != 0};
}

template <class Table, class Step> struct OnKey {
  Table table;
  Pairs<Table> pairs;
  Step step;

  CUBRICK_INLINE void operator()(std::int64_t at) const { step(table, pairs, at, pairs.code(table, at)); }
};

} // namespace cubrick::hash
