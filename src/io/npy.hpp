#pragma once

#include "io/stored_type.hpp"

#include <filesystem>
#include <string>
#include <vector>

// NumPy's format: a magic, a version, the length of a header, that header as a Python dictionary, and the elements.
namespace cubrick::io {

struct NpyHeader {
  StoredType type;
  std::endian byte_order;
  bool is_fortran;
  std::vector<std::int64_t> shape;
  /// Where the elements start.
  std::size_t bytes;
};

/// By its name or its code, such as "uint16" or ">u2".
[[nodiscard]] StoredType stored_type_in_numpy(std::string_view name);

[[nodiscard]] NpyHeader parse_npy_header(std::string_view file);
[[nodiscard]] NpyHeader read_npy_header(const std::filesystem::path& path);

/// For an array in C order, of up to three axes.
[[nodiscard]] std::string format_npy_header(VoxelType type, std::span<const std::int64_t> shape);

} // namespace cubrick::io
