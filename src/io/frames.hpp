#pragma once

#include "io/byte_source.hpp"

#include <optional>
#include <string_view>
#include <vector>

// One volume out of a series with time points or channels.
namespace cubrick::io {

using Frame = std::optional<std::int64_t>;

struct FileAxis {
  std::int64_t length = 1;
  /// What it counts, such as "time points". Empty for an axis of space.
  std::string_view counts{}; // NOLINT(readability-redundant-member-init): so that an initialiser may omit it

  [[nodiscard]] bool is_spatial() const { return counts.empty(); }
};

/// More than so many channels are taken for another axis, where a file leaves that in doubt.
constexpr std::int64_t kMostColours = 4;

/// The fastest first.
using FileAxes = std::vector<FileAxis>;

/// The product of all lengths. Throws FileError if one is not positive, or that is over 2^56.
std::int64_t count_numbers(const FileAxes& axes);
std::int64_t count_frames(const FileAxes& axes);

/// The frame's index on each axis, which is 0 on those of space. Throws FileError, which says how many frames there
/// are, unless it is one of them or there is only one.
std::vector<std::int64_t> place_of(Frame frame, const FileAxes& axes);

/// Only the numbers at `place`. `array` must give all that is asked of it, and is used up to its end.
std::unique_ptr<ByteSource> pick_frame(std::unique_ptr<ByteSource> array, std::int64_t number_bytes,
                                       const FileAxes& axes, std::span<const std::int64_t> place);

/// Copies `count` runs of `run` bytes, which start `period` bytes apart, to one behind the other.
void gather(const std::byte* from, std::size_t period, std::size_t run, std::size_t count, std::byte* to);

} // namespace cubrick::io
