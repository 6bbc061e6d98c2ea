#include "surface/passes.hpp"

#include <tbb/blocked_range.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "surface/classify_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace cubrick::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using namespace surface;

/// Turns 32 adjacent voxels into a word, and notes in `residue` whether any was not finite.
template <class T, Mark kMark, class Tag, class Vector>
HWY_INLINE std::uint32_t classify_32(Tag tag, const T* voxels, Vector limit, Vector& residue) {
  std::uint32_t word = 0;
  CUBRICK_UNROLL
  for (std::size_t first = 0; first < 32; first += hn::Lanes(tag)) {
    const Vector values = hn::LoadU(tag, voxels + first);
    auto marked = hn::Lt(values, limit);
    if constexpr (std::is_floating_point_v<T>) {
      const Vector zero_if_finite = hn::Sub(values, values);
      residue = hn::Or(residue, zero_if_finite);
      if constexpr (kMark == Mark::holes) {
        marked = hn::Not(hn::Eq(zero_if_finite, hn::Zero(tag)));
      }
    }
    std::uint64_t bits = 0;
    hn::StoreMaskBits(tag, marked, reinterpret_cast<std::uint8_t*>(&bits));
    word |= static_cast<std::uint32_t>(bits) << first;
  }
  return word;
}

/// Asks for the 32 voxels that lie `ahead` bytes on, unless that is none.
template <class T> HWY_INLINE void prefetch_32(const T* first, std::int64_t ahead) {
  for (std::size_t line = 0; line < 32 * sizeof(T) && ahead != 0; line += 64) {
    __builtin_prefetch(reinterpret_cast<const std::byte*>(first) + ahead + line);
  }
}

template <class T, Mark kMark>
bool classify_typed_rows(const Job& job, std::uint32_t first_row, std::uint32_t end_row) {
  const WordGrid grid = job.scratch.grid;
  const Voxels<T> volume{job.volume.data, job.volume.strides};
  const bool contiguous = volume.strides.x == sizeof(T) && grid.voxels_along(0) >= 32;
  const std::uint32_t flip = job.flip(kMark);
  const hn::CappedTag<T, 32> tag;
  const auto limit = hn::Set(tag, static_cast<T>(job.threshold.limit));
  auto residue = hn::Zero(tag);
  // The processor does not foresee short runs of bricks, but they repeat in the next rows.
  const std::int64_t ahead = job.sides.table != nullptr ? 4 * volume.strides.y : 0;

  for (std::uint32_t row = first_row; row < end_row; ++row) {
    WordOrigin at = grid.origin(row * grid.row_words);
    std::uint32_t* out = job.words(kMark) + std::size_t{row} * grid.row_words;
    while (at.x < grid.points.x) {
      const WordVoxels voxels = grid.voxels_of(at);
      const T* first = voxels.count > 0 ? reinterpret_cast<const T*>(volume.address(voxels.first)) : nullptr;
      const auto [side, run] = job.sides.run_from(voxels, grid.voxels_along(0));
      const auto words = static_cast<std::int32_t>(voxels.count == 32 ? std::max<std::int64_t>(run / 32, 1) : 1);
      if (side != Side::both) {
        const std::uint32_t bits = kMark == Mark::inside && side == Side::below ? ~0U : 0;
        out = std::fill_n(out, words, grid.pack(bits ^ flip, voxels));
        at.x += 32 * words;
        continue;
      }
      if (contiguous && voxels.count == 32) { // Full words in one run.
        for (const T* end = first + std::ptrdiff_t{32} * words; first != end; first += 32) {
          prefetch_32(first, ahead);
          *out++ = classify_32<T, kMark>(tag, first, limit, residue) ^ flip;
        }
        at.x += 32 * words;
        continue;
      }
      std::uint32_t bits = 0;
      if (contiguous && voxels.count > 0) { // Load 32 that stay within the row, and shift.
        const std::uint32_t back = voxels.first.x == 0 ? 0 : 32 - voxels.count;
        bits = classify_32<T, kMark>(tag, first - back, limit, residue) >> back;
      } else if (voxels.count > 0) {
        std::array<T, 32> gathered{};
        for (std::uint32_t i = 0; i < voxels.count; ++i) {
          gathered[i] = Voxels<T>::load(reinterpret_cast<const std::byte*>(first) + i * volume.strides.x);
        }
        bits = classify_32<T, kMark>(tag, gathered.data(), limit, residue);
      }
      *out++ = grid.pack(bits ^ flip, voxels);
      at.x += 32;
    }
  }
  return !hn::AllTrue(tag, hn::Eq(residue, hn::Zero(tag)));
}

bool classify_rows(const Job& job, Mark mark, std::uint32_t first_row, std::uint32_t end_row) {
  return with_voxel_type(job.volume.info.type, [&]<class T>(T) {
    if constexpr (std::is_floating_point_v<T>) {
      if (mark == Mark::holes) {
        return classify_typed_rows<T, Mark::holes>(job, first_row, end_row);
      }
    }
    return classify_typed_rows<T, Mark::inside>(job, first_row, end_row);
  });
}

} // namespace
} // namespace cubrick::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace cubrick::cpu {

HWY_EXPORT(classify_rows);

bool classify(const surface::Job& job, surface::Mark mark) {
  constexpr std::uint32_t words_per_task = 4096;
  const surface::WordGrid& grid = job.scratch.grid;
  std::atomic<bool> has_holes = false;
  const tbb::blocked_range<std::uint32_t> all(0, grid.words / grid.row_words,
                                              divide_up(words_per_task, grid.row_words));
  tbb::parallel_for(all, [&](const auto& rows) {
    if (HWY_DYNAMIC_DISPATCH(classify_rows)(job, mark, rows.begin(), rows.end())) {
      has_holes = true;
    }
  });
  return has_holes;
}

} // namespace cubrick::cpu
#endif
