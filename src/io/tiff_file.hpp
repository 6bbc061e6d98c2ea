#pragma once

#include "io/stored_type.hpp"
#include "io/tiff_input.hpp"

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace cubrick::io {

struct PageFormat {
  std::int64_t width;
  std::int64_t height;
  /// In each pixel.
  int samples;
  /// Of a sample, which may be fewer than its type has.
  int bits;
  StoredType type;

  friend bool operator==(const PageFormat&, const PageFormat&) = default;
};

/// An open file, at one of its pages. It throws libtiff's first error, where libtiff would print it.
class TiffFile {
public:
  struct Directory {
    std::uint64_t offset;
    bool is_thumbnail;
  };

  explicit TiffFile(const std::filesystem::path& path);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;
  ~TiffFile() = default;

  [[nodiscard]] TIFF* get() const { return handle_.get(); }

  template <class T> [[nodiscard]] T field(std::uint32_t tag) const {
    T value{};
    TIFFGetFieldDefaulted(get(), tag, &value);
    return value;
  }

  [[nodiscard]] std::int64_t page_count() const;
  /// Walks from the first page to the last.
  std::vector<Directory> directories();
  void go_to(const Directory& directory);
  void go_to_page(std::int64_t index);

  [[nodiscard]] bool is_thumbnail() const;
  /// Whether each sample of the pixels is stored apart.
  [[nodiscard]] bool has_planes() const { return field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE; }
  /// All of the page's. libtiff keeps only the first, and tifffile puts its own after the user's.
  [[nodiscard]] std::vector<std::string> descriptions() const;
  /// Throws FileError if the page is of an unsupported kind.
  [[nodiscard]] PageFormat format() const;
  /// Throws FileError unless the file is large enough for so many pages like this one.
  void require_room_for(std::int64_t pages) const;
  /// Where the page's pixels start, if they are bare numbers without a gap.
  [[nodiscard]] std::optional<std::uint64_t> bare_pixels() const;
  /// One sample of each pixel, as voxels.
  void read_page(int sample, std::span<std::byte> layer) const;

private:
  void check(bool succeeded) const;
  /// A strip or a tile.
  void decode_piece(std::uint32_t piece, std::span<std::byte> target) const;
  void inflate_piece(std::uint32_t piece, std::span<std::byte> target) const;

  TiffInput input_;
  std::string error_;
  mutable std::string warning_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> handle_{nullptr, TIFFClose};
};

} // namespace cubrick::io
