#include "core/byte_size.hpp"

#include <fmt/core.h>

#include <array>

namespace cubrick {

std::string readable_size(std::uint64_t bytes) {
  constexpr std::array units{"bytes", "KiB", "MiB", "GiB", "TiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024 && unit + 1 < units.size(); ++unit) {
    amount /= 1024;
  }
  return fmt::format("{:.{}f} {}", amount, unit == 0 ? 0 : 1, units[unit]);
}

std::string exact_size(std::uint64_t bytes) {
  return bytes < kKiB ? readable_size(bytes) : fmt::format("{} bytes ({})", bytes, readable_size(bytes));
}

} // namespace cubrick
