#pragma once

#include <cstdint>
#include <string>

namespace cubrick {

constexpr std::uint64_t kKiB = 1024;
constexpr std::uint64_t kMiB = 1024 * kKiB;
constexpr std::uint64_t kGiB = 1024 * kMiB;

/// Such as "912 bytes" or "1.5 MiB".
std::string readable_size(std::uint64_t bytes);
/// Such as "1572865 bytes (1.5 MiB)".
std::string exact_size(std::uint64_t bytes);

/// The difference, or zero where that would be negative.
constexpr std::uint64_t less_or_zero(std::uint64_t bytes, std::uint64_t taken) {
  return bytes > taken ? bytes - taken : 0;
}

} // namespace cubrick
