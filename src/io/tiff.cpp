#include "io/header_fields.hpp"
#include "io/volume_file.hpp"

#include <tiffio.h>

#include <array>
#include <cmath>
#include <cstring>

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
  const auto format = tiff.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  const std::string type = fmt::format("{}{}", format < formats.size() ? formats[format] : "complex or untyped ",
                                       tiff.field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE));
  return {{tiff.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH), tiff.field<std::uint32_t>(TIFFTAG_IMAGELENGTH), 1},
          voxel_type_spelled(type)};
}

void require_layers(const VolumeInfo& info, std::int64_t described) {
  if (described != info.size.z) {
    fail<FileError>("its description lists {} slices, but it has {} pages", described, info.size.z);
  }
}

void apply_imagej(const Tiff& tiff, std::string_view description, VolumeInfo& info) {
  HeaderFields fields;
  for (const std::string_view line : split(description, "\n")) {
    fields.add(line.substr(0, line.find('=')), line.substr(line.find('=') + 1));
  }
  require_single(fields.number<std::int64_t>("channels", 1), "channels");
  require_single(fields.number<std::int64_t>("frames", 1), "time points");
  require_layers(info, fields.number<std::int64_t>("images", info.size.z));
  const auto step = [&](std::uint32_t tag) { return tiff.field<float>(tag) > 0 ? 1.0 / tiff.field<float>(tag) : 1.0; };
  info.index_to_world =
      Affine::scaling({step(TIFFTAG_XRESOLUTION), step(TIFFTAG_YRESOLUTION), fields.number("spacing", 1.0)});
  if (fields.number("cf", -1) == 0) { // A straight-line calibration, as for signed 16-bit images.
    info.intercept = fields.number("c0", 0.0);
    info.slope = fields.number("c1", 1.0);
  }
}

void apply_ome(std::string_view description, VolumeInfo& info) {
  const auto attribute = [&](std::string_view name, auto otherwise) {
    const std::size_t start = description.find(fmt::format(" {}=", name));
    const auto quoted = split(start == std::string_view::npos ? "" : description.substr(start, 80), "\"'");
    return quoted.size() < 2 ? otherwise : parse_number<decltype(otherwise)>(quoted[1], name);
  };
  require_single(attribute("SizeC", std::int64_t{1}), "channels");
  require_single(attribute("SizeT", std::int64_t{1}), "time points");
  require_layers(info, attribute("SizeZ", info.size.z));
  info.index_to_world = Affine::scaling(
      {attribute("PhysicalSizeX", 1.0), attribute("PhysicalSizeY", 1.0), attribute("PhysicalSizeZ", 1.0)});
}

VolumeInfo describe_stack(const Tiff& tiff) {
  VolumeInfo info = describe_page(tiff);
  info.size.z = TIFFNumberOfDirectories(tiff.get());
  tiff.check(true);
  const char* text = tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION);
  const std::string_view description = text != nullptr ? text : "";
  if (description.starts_with("ImageJ=")) {
    apply_imagej(tiff, description, info);
  } else if (description.find("<OME") != std::string_view::npos) {
    apply_ome(description, info);
  }
  return info;
}

/// Each page is a layer.
class TiffStack final : public VolumeFile {
public:
  explicit TiffStack(std::unique_ptr<Tiff> tiff)
      : VolumeFile(describe_stack(*tiff)), tiff_(std::move(tiff)), page_(describe_page(*tiff_)) {}

  void read(std::span<std::byte> layers) override {
    for (; !layers.empty(); layers = layers.subspan(page_.bytes()), ++pages_read_) {
      tiff_->check(pages_read_ == 0 || TIFFReadDirectory(tiff_->get()) != 0);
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
  return std::make_unique<TiffStack>(std::make_unique<Tiff>(path));
}

} // namespace cubrick::io
