#include "device/launch.cuh"
#include "surface/passes.hpp"

#include <cubrick/cached_access.hpp>

#include <cstring>

#include <cubrick/launch.cuh>

namespace cubrick::cuda {
namespace {

using namespace surface;

constexpr unsigned kAllLanes = ~0U;
constexpr std::uint32_t kThreads = 256;
/// A chunk is the 16 bytes of one load. A thread has this many in flight.
constexpr std::uint32_t kChunksPerThread = 8;
constexpr std::uint32_t kBlockChunks = kThreads * kChunksPerThread;

template <class T> constexpr std::uint32_t kChunkVoxels = 16 / sizeof(T);
template <class T> constexpr std::uint32_t kBlockWords = kBlockChunks * kChunkVoxels<T> / 32;

template <class T, Mark kMark> struct Classifier {
  Voxels<T> voxels;
  WordGrid grid;
  T limit;
  std::uint32_t flip;
  std::uint32_t* words;
  Progress* progress;
  std::uint32_t job_serial;
  BrickSides sides;

  [[nodiscard]] __device__ bool marks(T value) const {
    return kMark == Mark::holes ? !is_finite(value) : value < limit;
  }

  /// Adds a voxel to `residue`, which stays finite while they all are.
  __device__ static void watch(T value, T& residue) {
    if constexpr (std::is_floating_point_v<T>) {
      residue = fma(value, T{0}, residue);
    }
  }

  /// Every thread calls it once.
  __device__ void report(T residue) const {
    if (!is_finite(residue)) {
      progress->holes_in_job = job_serial;
    }
    if (blockIdx.x == 0 && threadIdx.x == 0) {
      progress->groups = 0;
      progress->vertices = 0;
      progress->triangles = 0;
    }
  }

  [[nodiscard]] __device__ std::uint32_t marks(const uint4& chunk, T& residue) const {
    std::uint32_t bits = 0;
    if constexpr (sizeof(T) == 1) { // Four at once: a multiplication gathers the low bit of each byte.
      const std::uint32_t limits = static_cast<std::uint8_t>(limit) * 0x01010101U;
      const std::uint32_t quads[] = {chunk.x, chunk.y, chunk.z, chunk.w};
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const std::uint32_t below = std::is_signed_v<T> ? __vsetlts4(quads[i], limits) : __vsetltu4(quads[i], limits);
        bits |= ((below * 0x10204080U) >> 28) << (4 * i);
      }
    } else {
      T values[kChunkVoxels<T>];
      std::memcpy(values, &chunk, sizeof chunk);
#pragma unroll
      for (std::uint32_t i = 0; i < kChunkVoxels<T>; ++i) {
        bits |= marks(values[i]) ? 1U << i : 0;
        watch(values[i], residue);
      }
    }
    return bits;
  }
};

/// Stores the bits of chunk number `chunk` in a flat array. The whole warp calls it, with consecutive chunks.
template <class T> __device__ void store_chunk_bits(std::uint32_t* flat, std::uint32_t chunk, std::uint32_t bits) {
  if constexpr (kChunkVoxels<T> == 16) {
    reinterpret_cast<std::uint16_t*>(flat)[chunk] = static_cast<std::uint16_t>(bits);
  } else {
    constexpr std::uint32_t byte_chunks = 8 / kChunkVoxels<T>;
#pragma unroll
    for (std::uint32_t step = 1; step < byte_chunks; step *= 2) {
      bits |= __shfl_down_sync(kAllLanes, bits, step) << (step * kChunkVoxels<T>);
    }
    if (chunk % byte_chunks == 0) {
      reinterpret_cast<std::uint8_t*>(flat)[chunk / byte_chunks] = static_cast<std::uint8_t>(bits);
    }
  }
}

/// Loads a chunk that may stick out of the volume, voxel by voxel.
template <class T>
__device__ __noinline__ uint4 load_clipped(const T* volume, std::int64_t voxels, std::int64_t first) {
  T values[kChunkVoxels<T>];
#pragma unroll
  for (int i = 0; i < static_cast<int>(kChunkVoxels<T>); ++i) {
    values[i] = first + i >= 0 && first + i < voxels ? volume[first + i] : T{0};
  }
  uint4 chunk;
  std::memcpy(&chunk, values, sizeof chunk);
  return chunk;
}

/// For a dense volume of any size and alignment. A block streams its voxels as aligned chunks, with no
/// regard to rows, into flat bits in shared memory, and then cuts its words out of those.
template <class T, Mark kMark>
__global__ void __launch_bounds__(kThreads)
    classify_dense(const __grid_constant__ Classifier<T, kMark> classifier, std::int64_t volume_voxels) {
  __shared__ std::uint32_t flat[kBlockWords<T> + kChunkVoxels<T> + 1];
  admit_next_kernel();
  const WordGrid& grid = classifier.grid;
  const T* volume = reinterpret_cast<const T*>(classifier.voxels.data);
  const std::uint32_t first_word = blockIdx.x * kBlockWords<T>;
  const std::uint32_t end_word = min(first_word + kBlockWords<T>, grid.words);

  std::int64_t start = grid.voxels_before(grid.origin(first_word));
  start -= reinterpret_cast<std::uintptr_t>(volume + start) % 16 / sizeof(T);
  const auto chunks =
      divide_up(static_cast<std::uint32_t>(grid.voxels_before(grid.origin(end_word)) - start), kChunkVoxels<T>);
  const auto* source = reinterpret_cast<const uint4*>(volume + start);

  T residue = 0;
  if (start >= 0 && start + chunks * kChunkVoxels<T> <= volume_voxels) {
    uint4 loaded[kChunksPerThread + 1];
#pragma unroll
    for (std::uint32_t i = 0; i <= kChunksPerThread; ++i) {
      const std::uint32_t chunk = i * kThreads + threadIdx.x;
      loaded[i] = chunk < chunks ? load<Load::cs>(source + chunk) : uint4{};
    }
#pragma unroll
    for (std::uint32_t i = 0; i <= kChunksPerThread; ++i) {
      if (i < kChunksPerThread || threadIdx.x < 32) { // A misaligned start needs one chunk more.
        store_chunk_bits<T>(flat, i * kThreads + threadIdx.x, classifier.marks(loaded[i], residue));
      }
    }
  } else {
    for (std::uint32_t chunk = threadIdx.x; chunk < round_up(chunks, 32U); chunk += kThreads) {
      const std::int64_t first = start + chunk * kChunkVoxels<T>;
      const bool whole = first >= 0 && first + kChunkVoxels<T> <= volume_voxels;
      const uint4 loaded = whole ? source[chunk] : load_clipped(volume, volume_voxels, first);
      store_chunk_bits<T>(flat, chunk, classifier.marks(loaded, residue));
    }
  }
  classifier.report(residue);
  __syncthreads();

  for (std::uint32_t word = first_word + threadIdx.x; word < end_word; word += kThreads) {
    const WordOrigin at = grid.origin(word);
    const auto bit = static_cast<std::uint32_t>(grid.voxels_before(at) - start);
    const std::uint32_t bits = bits_from(flat[bit / 32], flat[bit / 32 + 1], bit % 32);
    classifier.words[word] = grid.pack(bits ^ classifier.flip, grid.voxels_of(at));
  }
}

/// For any strides. Each lane owns a word, and the warp reads its words in turn, a voxel to a lane: all 32, or with
/// `kSkips` those that the bricks' sides leave open.
template <class T, Mark kMark, bool kSkips>
__global__ void __launch_bounds__(kThreads) classify_strided(const __grid_constant__ Classifier<T, kMark> classifier) {
  constexpr std::uint32_t in_flight = 8;
  const WordGrid& grid = classifier.grid;
  const std::uint32_t lane = threadIdx.x % 32;
  const std::uint32_t word = blockIdx.x * kThreads + threadIdx.x;
  admit_next_kernel();
  const WordVoxels own = word < grid.words ? grid.voxels_of(grid.origin(word)) : WordVoxels{};
  const Side side = kSkips ? classifier.sides.of(own) : Side::both;
  const std::int64_t own_offset = dot(own.first, classifier.voxels.strides);
  const std::byte* lane_start = classifier.voxels.address({lane, 0, 0});

  T residue = 0;
  std::uint32_t own_bits = kMark == Mark::inside && side == Side::below ? ~0U : 0;
  std::uint32_t unread = __ballot_sync(kAllLanes, side == Side::both);
  for (std::uint32_t first = 0; kSkips ? unread != 0 : first < 32; first += in_flight) {
    T values[in_flight];
    std::uint32_t owners[in_flight];
#pragma unroll
    for (std::uint32_t i = 0; i < in_flight; ++i) {
      owners[i] = kSkips ? take_lowest_bit(unread) : first + i; // 32 once there is none.
      const std::int64_t offset = __shfl_sync(kAllLanes, own_offset, static_cast<int>(owners[i]));
      const std::uint32_t count = __shfl_sync(kAllLanes, own.count, static_cast<int>(owners[i]));
      values[i] = (!kSkips || owners[i] < 32) && lane < count ? Voxels<T>::load(lane_start + offset) : T{0};
    }
#pragma unroll
    for (std::uint32_t i = 0; i < in_flight; ++i) {
      const std::uint32_t bits = __ballot_sync(kAllLanes, classifier.marks(values[i]));
      own_bits = lane == owners[i] ? bits : own_bits;
      classifier.watch(values[i], residue);
    }
  }
  classifier.report(residue);
  if (word < grid.words) {
    classifier.words[word] = grid.pack(own_bits ^ classifier.flip, own);
  }
}

template <class T, Mark kMark> void queue(const Job& job, Progress* progress, std::uint32_t job_serial) {
  const Classifier<T, kMark> classifier{{job.volume.data, job.volume.strides},
                                        job.scratch.grid,
                                        static_cast<T>(job.threshold.limit),
                                        job.flip(kMark),
                                        job.words(kMark),
                                        progress,
                                        job_serial,
                                        job.sides};
  const std::uint32_t words = job.scratch.grid.words;
  // Reading word by word costs as much for each voxel whatever its size, so small ones need more to be skipped.
  if (job.sides.table != nullptr &&
      (!job.volume.dense() || job.sides.open_share < 0.15 * std::min<int>(sizeof(T), 4))) {
    launch(job.context, classify_strided<T, kMark, true>, {divide_up(words, kThreads), kThreads}, classifier);
  } else if (job.volume.dense()) {
    launch(job.context, classify_dense<T, kMark>, {divide_up(words, kBlockWords<T>), kThreads}, classifier,
           job.volume.info.voxels());
  } else {
    launch(job.context, classify_strided<T, kMark, false>, {divide_up(words, kThreads), kThreads}, classifier);
  }
}

} // namespace

void classify(const Job& job, Mark mark, Progress* progress, std::uint32_t job_serial) {
  with_voxel_type(job.volume.info.type, [&]<class T>(T) {
    if constexpr (std::is_floating_point_v<T>) {
      if (mark == Mark::holes) {
        queue<T, Mark::holes>(job, progress, job_serial);
        return;
      }
    }
    queue<T, Mark::inside>(job, progress, job_serial);
  });
}

} // namespace cubrick::cuda
