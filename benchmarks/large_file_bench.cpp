// Files far larger than the budget, from the disk to a mesh on the disk.

#include "core/byte_size.hpp"
#include "harness.hpp"

#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include <cmath>

namespace cubrick::bench {
namespace {

namespace fs = std::filesystem;

/// A ball whose radius is 0.4 of the side.
void write_ball(const fs::path& path, std::int64_t side, bool gzipped) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), gzipped ? "wb1" : "wbT"), gzclose);
  std::vector<std::uint8_t> row(side);
  const auto centred = [&](std::int64_t index) { return static_cast<float>(index) - 0.5F * static_cast<float>(side); };
  for (std::int64_t line = 0; line < side * side; ++line) {
    const float across = std::hypot(centred(line / side), centred(line % side));
    for (int x = 0; x < side; ++x) {
      const float depth = 0.4F * static_cast<float>(side) - std::sqrt(across * across + centred(x) * centred(x));
      row[x] = static_cast<std::uint8_t>(std::clamp(128 + 32 * depth, 0.F, 255.F));
    }
    if (gzwrite(file.get(), row.data(), side) != side) {
      throw FileError("cannot write " + path.string());
    }
  }
}

double seconds_to_mesh(const Context& context, std::int64_t side, bool gzipped) {
  const std::unique_ptr<const fs::path, void (*)(const fs::path*)> directory(
      new fs::path(fs::temp_directory_path() / fmt::format("cubrick-bench-{}", getpid())), [](const fs::path* path) {
        fs::remove_all(*path);
        delete path;
      });
  fs::create_directory(*directory);
  const fs::path file = *directory / (gzipped ? "ball.raw.gz" : "ball.raw");
  write_ball(file, side, gzipped);
  sync();
  std::array<double, 3> runs{};
  for (double& run : runs) {
    run = seconds_of([&] {
      write_isosurface(context, open_raw(file, {{side, side, side}, VoxelType::uint8}), 128, *directory / "ball.ply");
    });
  }
  std::ranges::sort(runs);
  return runs[1];
}

} // namespace

void add_large_file_benchmarks() {
  for (const bool gzipped : {false, true}) {
    add_benchmark(fmt::format("file/2048/{}", gzipped ? "gzip" : "raw"), [=] {
      const Context context(Device::cpu(), Budget{256 * kMiB});
      const double tenth = seconds_to_mesh(context, 951, gzipped) / std::pow(951, 3);
      const double seconds = seconds_to_mesh(context, 2048, gzipped);
      return Result{seconds, fmt::format("peak {}, {}", readable_size(context.memory_use().peak),
                                         against_target(seconds / std::pow(2048, 3) / tenth, "x 951^3 a voxel", 1.3))};
    });
  }
}

} // namespace cubrick::bench
