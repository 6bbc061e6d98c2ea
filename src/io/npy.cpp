#include "io/npy.hpp"

#include "io/text.hpp"
#include "io/volume_file.hpp"

#include <fmt/format.h>

#include <cstring>

namespace cubrick::io {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr std::size_t kLongestHeader = 64 << 10;

/// The text from a key's colon on.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) {
    fail<FileError>("it is truncated or damaged: its header has no {}", key);
  }
  return trimmed(header.substr(colon + 1));
}

std::string_view enclosed(std::string_view text, std::string_view opens, std::string_view closes,
                          std::string_view what) {
  const std::size_t end = text.find_first_of(closes, 1);
  if (text.find_first_of(opens) != 0 || end == std::string_view::npos) {
    fail<FileError>("its {}, {:.40}, is not supported: save a plain array of numbers", what, text);
  }
  return text.substr(1, end - 1);
}

/// The last three axes are space, or the first three if only a few channels follow them.
FileAxes axes_of(std::vector<std::int64_t> shape) {
  for (auto one = shape.begin(); shape.size() > 3 && (one = std::ranges::find(shape, 1)) != shape.end();) {
    shape.erase(one);
  }
  FileAxes axes(std::max<std::size_t>(shape.size(), 3));
  std::ranges::transform(shape | std::views::reverse, axes.begin(),
                         [](std::int64_t length) { return FileAxis{length}; });
  const bool has_channels_last = shape.size() > 3 && shape.back() <= kMostColours && shape.back() < shape.front();
  if (has_channels_last) {
    axes.front().counts = "channels on its last axis";
  }
  for (FileAxis& axis : axes | std::views::drop(has_channels_last ? 4 : 3)) {
    axis.counts = &axis == &axes.back() ? "volumes on its first axis" : "volumes";
  }
  return axes;
}

/// The number of the same frame, if the axes count from the other end.
Frame counted_in_reverse(Frame frame, const FileAxes& axes) {
  std::int64_t reversed = 0;
  for (const auto& [axis, index] : std::views::zip(axes, place_of(frame, axes))) {
    reversed = axis.is_spatial() ? reversed : reversed * axis.length + index;
  }
  return reversed;
}

} // namespace

StoredType stored_type_in_numpy(std::string_view name) {
  constexpr std::array<std::string_view, 11> codes{"i1", "u1,b1,bool", "i2", "u2", "i4", "u4",
                                                   "f4", "f8",         "i8", "u8", "f2"};
  name.remove_prefix(name.find_first_of("<>|=") == 0 ? 1 : 0);
  return stored_type_spelled(name, std::span(codes).first(name.starts_with('U') ? 0 : codes.size())); // "U1" is text.
}

NpyHeader parse_npy_header(std::string_view file) {
  if (file.size() < 12 || !file.starts_with(kMagic) || file[6] < 1 || file[6] > 3) {
    throw FileError("it is not a NumPy array of version 1 to 3");
  }
  const std::size_t start = file[6] == 1 ? 10 : 12;
  std::uint32_t length = 0;
  std::memcpy(&length, &file[8], start - 8);
  if (start + length > std::min(file.size(), kLongestHeader)) {
    throw FileError("it is truncated within its header, or that is over 64 KiB long");
  }
  const std::string_view header = file.substr(start, length);

  const std::string_view type = enclosed(value_of(header, "descr"), "'\"", "'\"", "type");
  const std::string_view order = value_of(header, "fortran_order");
  if (!order.starts_with("True") && !order.starts_with("False")) {
    throw FileError("its fortran_order is neither True nor False");
  }
  NpyHeader parsed{stored_type_in_numpy(type),
                   type.starts_with('>') ? std::endian::big : std::endian::little,
                   order.starts_with("True"),
                   {},
                   start + length};
  for (const std::string_view size : split(enclosed(value_of(header, "shape"), "(", ")", "shape"), ", L")) {
    parsed.shape.push_back(parse_number<std::int64_t>(size, "shape"));
  }
  return parsed;
}

NpyHeader read_npy_header(const std::filesystem::path& path) {
  std::string start(kLongestHeader, '\0');
  start.resize(open_bytes(path)->read(std::as_writable_bytes(std::span(start))));
  return parse_npy_header(start);
}

std::string format_npy_header(VoxelType type, std::span<const std::int64_t> shape) {
  // NumPy's type names start with the letter of their kind.
  const std::string header =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}), }}", voxel_bytes(type) > 1 ? '<' : '|',
                  cubrick::to_string(type).front(), voxel_bytes(type), fmt::join(shape, ", "));
  // Version 1.0, and a length that aligns the elements.
  return fmt::format("{}{}{:<117}\n", kMagic, std::string_view("\x01\x00\x76\x00", 4), header);
}

std::unique_ptr<VolumeFile> open_npy(const std::filesystem::path& path, Frame frame) {
  const NpyHeader header = read_npy_header(path);
  ArrayLayout layout{.axes = axes_of(header.shape), .type = header.type, .files = {path}};
  layout.offset = header.bytes;
  layout.byte_order = header.byte_order;
  if (!header.is_fortran) {
    return open_array({}, layout, frame);
  }
  frame = counted_in_reverse(frame, layout.axes);
  std::ranges::reverse(layout.axes);
  return with_axes_reversed(open_array({}, layout, frame));
}

} // namespace cubrick::io
