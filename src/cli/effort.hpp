#pragma once

#include <cubrick/certs.hpp>
#include <cubrick/picture.hpp>

#include <algorithm>

// What a job would take on one core of a CPU, beyond reading and writing its files. That is all that a GPU can save.
// The rates are rounded from docs/performance.md.
namespace cubrick::cli {

struct Effort {
  double core_seconds = 0;

  [[nodiscard]] bool is_worth_a_gpu(int threads) const {
    constexpr double seconds_to_start_a_gpu = 0.4;
    return core_seconds > seconds_to_start_a_gpu * threads;
  }

  static Effort to_scan(const VolumeInfo& /*volume*/) { return {}; }
  static Effort to_mesh(const VolumeInfo& volume) { return {1e-9 * static_cast<double>(volume.voxels())}; }

  static Effort to_render(const VolumeInfo& volume, const RenderOptions& picture) {
    const auto steps = static_cast<double>(std::max({volume.size.x, volume.size.y, volume.size.z}));
    return {1.5e-9 * steps * picture.width * picture.height + to_mesh(volume).core_seconds};
  }

  static Effort to_grow(std::size_t regions) { return {1e-3 * static_cast<double>(regions)}; }

  /// `weight` is that of a query beside a point's.
  static Effort to_query(std::size_t regions, std::size_t queries, double weight, Search search) {
    const auto count = static_cast<double>(regions);
    const double work = weight * static_cast<double>(queries);
    const double unindexed = 1e-8 * count * work;
    return {search == Search::brute_force ? unindexed : std::min(unindexed, 2e-5 * count + 3e-7 * work)};
  }
};

} // namespace cubrick::cli
