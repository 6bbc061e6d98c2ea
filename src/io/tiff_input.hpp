#pragma once

#include "io/byte_source.hpp"

#include <tiffio.h>

#include <array>

namespace cubrick::io {

/// A file for libtiff to read. Its own way makes two system calls for each few bytes of a directory, or maps the
/// file, which ends the process if that shrinks.
class TiffInput {
public:
  explicit TiffInput(const std::filesystem::path& path) : file_(path) {}
  TiffInput(const TiffInput&) = delete;
  TiffInput& operator=(const TiffInput&) = delete;
  ~TiffInput() = default;

  [[nodiscard]] const InputFile& file() const { return file_; }
  [[nodiscard]] std::uint64_t size() const { return file_.size(); }
  /// Null on failure. It must be closed before this ends.
  [[nodiscard]] TIFF* open(TIFFOpenOptions* options);

private:
  tmsize_t read(std::span<std::byte> target) noexcept;

  InputFile file_;
  std::uint64_t position_ = 0;
  std::array<std::byte, 2048> block_{};
  std::uint64_t block_start_ = 0;
  std::uint64_t block_end_ = 0;
};

} // namespace cubrick::io
