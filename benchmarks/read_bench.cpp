// Whole files into memory. file_peers.py names the folder, and times other readers on the same files.

#include "harness.hpp"

#include <fmt/core.h>

namespace cubrick::bench {

void add_read_benchmarks() {
  const char* folder = std::getenv("CUBRICK_READ_FOLDER");
  if (folder == nullptr) {
    return;
  }
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder)) {
    add_benchmark("read/" + path.filename().string(), [=] {
      const Context context(Device::cpu());
      const double seconds = median_after([&] { context.release_cached_memory(); }, // The peers take fresh memory too.
                                          [&] { std::ignore = read_volume(context, path); });
      return Result{seconds,
                    fmt::format("{:.2f} GB/s", 1e-9 * static_cast<double>(open_volume(path).info().bytes()) / seconds)};
    });
  }
}

} // namespace cubrick::bench
