#include "core/fail.hpp"
#include "io/tiff_description.hpp"
#include "io/volume_file.hpp"

#include <tiffio.h>

#include <array>
#include <cstring>
#include <vector>

namespace cubrick::io {
namespace {

/// An open file that keeps libtiff's first error for an exception, where libtiff would print it.
class Tiff {
public:
  explicit Tiff(const std::filesystem::path& path) {
    const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                   TIFFOpenOptionsFree);
    TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note, &error_);
    TIFFOpenOptionsSetWarningHandlerExtR(options.get(), note, nullptr);
    handle_.reset(TIFFOpenExt(path.c_str(), "rm", options.get())); // Unmapped, so a shrinking file is no crash.
    check(handle_ != nullptr);
  }

  [[nodiscard]] TIFF* get() const { return handle_.get(); }

  void check(bool succeeded) const {
    if (!succeeded || !error_.empty()) {
      fail<FileError>("it is truncated, damaged or no TIFF ({})", error_.empty() ? "a page is missing" : error_);
    }
  }

  template <class T> [[nodiscard]] T field(std::uint32_t tag) const {
    T value{};
    TIFFGetFieldDefaulted(get(), tag, &value);
    return value;
  }

private:
  static int note(TIFF* /*file*/, void* error, const char* /*module*/, const char* format, va_list arguments) {
    if (auto* text = static_cast<std::string*>(error); text != nullptr && text->empty()) {
      std::array<char, 256> message{};
      std::ignore = std::vsnprintf(message.data(), message.size(), format, arguments);
      *text = message.data();
    }
    return 1;
  }

  std::string error_;
  std::unique_ptr<TIFF, decltype(&TIFFClose)> handle_{nullptr, TIFFClose};
};

/// The current page as a volume of one layer.
VolumeInfo describe_page(const Tiff& tiff) {
  constexpr std::array formats{"", "uint", "int", "float"};
  require_single(tiff.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL), "channels");
  if (tiff.field<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1) {
    throw FileError("its pages are volumes themselves, which is not supported: save one slice a page");
  }
  const auto format = tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  const std::string type = fmt::format("{}{}", format < formats.size() ? formats[format] : "complex or untyped ",
                                       tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE));
  return {{tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH), tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH), 1},
          voxel_type_spelled(type)};
}

/// Moves to the next page that is no thumbnail. Returns false if there is none.
bool next_page(const Tiff& tiff) {
  while (TIFFReadDirectory(tiff.get()) != 0) {
    if ((tiff.field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) == 0) {
      return true;
    }
  }
  tiff.check(true);
  return false;
}

std::int64_t count_pages(const std::filesystem::path& path) {
  const Tiff tiff(path);
  tiff.check(TIFFNumberOfDirectories(tiff.get()) > 0); // Only this call notices a cut-off link to the next page.
  std::int64_t pages = 1;
  while (next_page(tiff)) {
    ++pages;
  }
  return pages;
}

VolumeInfo describe_stack(const Tiff& tiff, std::int64_t pages) {
  VolumeInfo info = describe_page(tiff);
  info.size.z = pages;
  const auto step = [&](std::uint32_t tag) { return tiff.field<float>(tag) > 0 ? 1.0 / tiff.field<float>(tag) : 1.0; };
  if (const char* description = tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION)) {
    apply_tiff_description(description, {step(TIFFTAG_XRESOLUTION), step(TIFFTAG_YRESOLUTION), 1}, info);
  }
  return info;
}

/// Each page is a layer.
class TiffStack final : public VolumeFile {
public:
  TiffStack(std::unique_ptr<Tiff> tiff, const VolumeInfo& info)
      : VolumeFile(info), tiff_(std::move(tiff)), page_(describe_page(*tiff_)) {}

  void read(std::span<std::byte> layers) override {
    for (; !layers.empty(); layers = layers.subspan(page_.bytes()), ++pages_read_) {
      tiff_->check(pages_read_ == 0 || next_page(*tiff_));
      if (describe_page(*tiff_) != page_) {
        fail<FileError>("page {} differs from the first in size or type", pages_read_ + 1);
      }
      const auto layer = layers.first(page_.bytes());
      TIFFIsTiled(tiff_->get()) != 0 ? read_tiles(layer) : read_strips(layer);
    }
  }

private:
  void read_strips(std::span<std::byte> layer) const {
    for (std::uint32_t strip = 0; !layer.empty(); ++strip) {
      const tmsize_t bytes = TIFFReadEncodedStrip(tiff_->get(), strip, layer.data(), std::ssize(layer));
      tiff_->check(bytes > 0);
      layer = layer.subspan(bytes);
    }
  }

  void read_tiles(std::span<std::byte> layer) const {
    constexpr tmsize_t largest_padding = 64 << 20;
    const std::int64_t width = tiff_->field<std::uint32_t>(TIFFTAG_TILEWIDTH);
    const std::int64_t height = tiff_->field<std::uint32_t>(TIFFTAG_TILELENGTH);
    const Index3 strides = page_.dense_strides();
    if (TIFFTileSize(tiff_->get()) > std::ssize(layer) + largest_padding) {
      throw FileError("its tiles are far larger than its pages");
    }
    std::vector<std::byte> tile(TIFFTileSize(tiff_->get()));
    for (std::int64_t top = 0; top < page_.size.y; top += height) {
      for (std::int64_t left = 0; left < page_.size.x; left += width) {
        tiff_->check(TIFFReadTile(tiff_->get(), tile.data(), left, top, 0, 0) > 0);
        for (std::int64_t row = 0; row < std::min(height, page_.size.y - top); ++row) {
          std::memcpy(&layer[dot({left, top + row, 0}, strides)], &tile[row * width * strides.x],
                      std::min(width, page_.size.x - left) * strides.x);
        }
      }
    }
  }

  std::unique_ptr<Tiff> tiff_;
  VolumeInfo page_;
  std::int64_t pages_read_ = 0;
};

} // namespace

std::unique_ptr<VolumeFile> open_tiff(const std::filesystem::path& path) {
  auto tiff = std::make_unique<Tiff>(path);
  const std::int64_t pages = count_pages(path);
  const VolumeInfo info = describe_stack(*tiff, pages);
  if (info.size.z == pages) {
    return std::make_unique<TiffStack>(std::move(tiff), info);
  }
  // ImageJ's large stacks, and tifffile's truncated ones, have one page that all the slices follow.
  const std::string_view description = tiff->field<const char*>(TIFFTAG_IMAGEDESCRIPTION);
  const bool contiguous = description.starts_with("ImageJ=") || description.contains("\"truncated\": true");
  if (pages > 1 || !contiguous || TIFFIsTiled(tiff->get()) != 0 ||
      tiff->field<std::uint16_t>(TIFFTAG_COMPRESSION) != COMPRESSION_NONE) {
    fail<FileError>("its description lists {} slices, but its pages number {}", info.size.z, pages);
  }
  ArrayLayout layout;
  layout.file = path;
  layout.offset = TIFFGetStrileOffset(tiff->get(), 0);
  layout.byte_order = TIFFIsBigEndian(tiff->get()) != 0 ? std::endian::big : std::endian::little;
  layout.ends_data = false;
  return open_array(info, layout);
}

} // namespace cubrick::io
