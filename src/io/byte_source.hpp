#pragma once

#include "core/descriptor.hpp"

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

namespace cubrick::io {

/// `deflate` covers both gzip and zlib streams.
enum class Compression : std::uint8_t { none, deflate, bzip2 };

/// The most that Deflate can expand.
constexpr std::uint64_t kGreatestDeflateRatio = 1032;

/// Bytes in order. Throws FileError where they are damaged or a compressed stream is cut off.
class ByteSource {
public:
  ByteSource() = default;
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  /// Fills `target`, or less only at the end. Returns how many bytes it read.
  virtual std::size_t read(std::span<std::byte> target) = 0;
  /// Passes over up to `bytes`, and returns how many there were.
  virtual std::uint64_t skip(std::uint64_t bytes);
  /// No more than this many bytes can come.
  [[nodiscard]] virtual std::uint64_t most_bytes_left() const = 0;
};

/// Fills all of `target`, or throws FileError.
void read_at(const Descriptor& file, std::uint64_t position, std::span<std::byte> target);

/// A regular file, open for reading. Throws FileError for any other.
class InputFile {
public:
  explicit InputFile(const std::filesystem::path& path);

  [[nodiscard]] std::uint64_t size() const { return size_; }
  void read_at(std::uint64_t position, std::span<std::byte> target) const { io::read_at(file_, position, target); }

private:
  Descriptor file_;
  std::uint64_t size_ = 0;
};

/// The decompressed contents of a file from `offset` on.
std::unique_ptr<ByteSource> open_bytes(const std::filesystem::path& path, std::uint64_t offset = 0,
                                       Compression compression = Compression::none);

} // namespace cubrick::io
