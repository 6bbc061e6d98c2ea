#include "io/tiff_file.hpp"

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "io/frames.hpp"

#include <array>
#include <cstring>

namespace cubrick::io {
namespace {

int note(TIFF* /*file*/, void* error, const char* /*module*/, const char* format, va_list arguments) {
  if (auto* text = static_cast<std::string*>(error); text != nullptr && text->empty()) {
    std::array<char, 256> message{};
    std::ignore = std::vsnprintf(message.data(), message.size(), format, arguments);
    *text = message.data();
  }
  return 1;
}

/// Copies every `step`th sample of a row, from the `first` on. Those of an odd size are packed, highest bit first.
void take_samples(const std::byte* row, const PageFormat& page, std::int64_t first, std::int64_t step,
                  std::int64_t count, std::byte* to) {
  const std::int64_t bytes = stored_bytes(page.type);
  if (page.bits == 8 * bytes) {
    gather(row + first * bytes, step * bytes, bytes, count, to);
    return;
  }
  for (std::int64_t at = 0; at < count; ++at) {
    const std::int64_t start = (first + at * step) * page.bits;
    const std::int64_t end = start + page.bits;
    std::uint32_t word = 0;
    for (std::int64_t byte = start / 8; 8 * byte < end; ++byte) {
      word = word << 8 | std::to_integer<std::uint32_t>(row[byte]);
    }
    word = word >> (round_up<std::int64_t>(end, 8) - end) & low_bits(page.bits);
    std::memcpy(to + at * bytes, &word, bytes);
  }
}

/// The most that a compression can expand.
double greatest_ratio(std::uint16_t compression) {
  switch (compression) {
  case COMPRESSION_NONE: return 1;
  case COMPRESSION_PACKBITS: return 64;
  case COMPRESSION_DEFLATE:
  case COMPRESSION_ADOBE_DEFLATE: return 1032;
  case COMPRESSION_LZW: return 4096;
  default: return 0x1p20;
  }
}

} // namespace

TiffFile::TiffFile(const std::filesystem::path& path) : input_(path) {
  constexpr tmsize_t largest_allocation = tmsize_t{1} << 32;
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                 TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note, &error_);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), note, nullptr);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), largest_allocation);
  handle_.reset(input_.open(options.get()));
  check(handle_ != nullptr);
}

void TiffFile::check(bool succeeded) const {
  if (!succeeded || !error_.empty()) {
    fail<FileError>("it is truncated, damaged or no TIFF ({})", error_.empty() ? "part of a page is missing" : error_);
  }
}

std::int64_t TiffFile::page_count() const {
  const std::int64_t count = TIFFNumberOfDirectories(get());
  check(count > 0);
  return count;
}

std::vector<TiffFile::Directory> TiffFile::directories() {
  const std::size_t count = page_count(); // Only this notices a cut-off link to the next page.
  std::vector<Directory> all;
  do {
    all.push_back(
        {TIFFCurrentDirOffset(get()), (field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0});
  } while (all.size() < count && TIFFReadDirectory(get()) != 0);
  check(all.size() == count);
  return all;
}

void TiffFile::go_to(const Directory& directory) {
  check(TIFFCurrentDirOffset(get()) == directory.offset || TIFFSetSubDirectory(get(), directory.offset) != 0);
}

void TiffFile::go_to_page(std::int64_t index) { check(TIFFSetDirectory(get(), static_cast<tdir_t>(index)) != 0); }

PageFormat TiffFile::format() const {
  if (field<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1) {
    throw FileError("its pages are volumes themselves, which is not supported: save one slice a page");
  }
  const auto compression = field<std::uint16_t>(TIFFTAG_COMPRESSION);
  if (TIFFIsCODECConfigured(compression) == 0) {
    fail<FileError>("libtiff lacks its compression, number {}: save it with Deflate, LZW or none", compression);
  }
  if (field<std::uint16_t>(TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR &&
      (compression != COMPRESSION_JPEG || TIFFSetField(get(), TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB) == 0)) {
    throw FileError("its colours are YCbCr, which is not supported: save it as grey or RGB");
  }
  constexpr std::array kinds{"", "uint", "int", "float"};
  const auto kind = field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT);
  const int bits = field<std::uint16_t>(TIFFTAG_BITSPERSAMPLE);
  const int padded = kind == SAMPLEFORMAT_UINT && bits < 16 ? round_up(bits, 8) : bits;
  return {field<std::uint32_t>(TIFFTAG_IMAGEWIDTH), field<std::uint32_t>(TIFFTAG_IMAGELENGTH),
          field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL), bits,
          stored_type_spelled(fmt::format("{}{}", kind < kinds.size() ? kinds[kind] : "complex or untyped ", padded))};
}

void TiffFile::require_room_for(std::int64_t pages) const {
  const PageFormat page = format();
  const std::uint64_t size = input_.size();
  const double bits = product(Index3{page.width, page.height, pages}.as<double>()) * page.samples * page.bits;
  if (bits > 8 * static_cast<double>(size) * greatest_ratio(field<std::uint16_t>(TIFFTAG_COMPRESSION))) {
    fail<FileError>("it is truncated, or its sizes are wrong: its {} bytes cannot hold {}x{}x{} {} voxels", size,
                    page.width, page.height, pages, to_string(page.type));
  }
}

std::optional<std::uint64_t> TiffFile::bare_pixels() const {
  const PageFormat page = format();
  bool is_bare = TIFFIsTiled(get()) == 0 && page.bits == 8 * stored_bytes(page.type) &&
                 field<std::uint16_t>(TIFFTAG_COMPRESSION) == COMPRESSION_NONE && TIFFGetStrileOffset(get(), 0) > 0;
  for (std::uint32_t strip = 1; is_bare && strip < TIFFNumberOfStrips(get()); ++strip) {
    is_bare = TIFFGetStrileOffset(get(), strip) ==
                  TIFFGetStrileOffset(get(), strip - 1) + TIFFGetStrileByteCount(get(), strip - 1) &&
              TIFFGetStrileByteCount(get(), strip) > 0;
  }
  return is_bare ? std::optional(TIFFGetStrileOffset(get(), 0)) : std::nullopt;
}

void TiffFile::decode_piece(std::uint32_t piece, std::span<std::byte> target) const {
  check(TIFFGetStrileByteCount(get(), piece) > 0); // libtiff would take the file's start for a plain strip.
  const auto read = TIFFIsTiled(get()) != 0 ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
  check(read(get(), piece, target.data(), std::ssize(target)) == std::ssize(target));
}

void TiffFile::read_page(int sample, std::span<std::byte> layer) const {
  constexpr std::int64_t longest_padded_side = 4096;
  const PageFormat page = format();
  const bool is_tiled = TIFFIsTiled(get()) != 0;
  const std::int64_t width = is_tiled ? field<std::uint32_t>(TIFFTAG_TILEWIDTH) : page.width;
  const std::int64_t height = is_tiled
                                  ? field<std::uint32_t>(TIFFTAG_TILELENGTH)
                                  : std::min<std::int64_t>(field<std::uint32_t>(TIFFTAG_ROWSPERSTRIP), page.height);
  if (width > std::max(2 * page.width, longest_padded_side) ||
      height > std::max(2 * page.height, longest_padded_side)) {
    throw FileError("its tiles are far larger than its pages");
  }
  check(width > 0 && height > 0);
  const bool has_planes = field<std::uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  const auto plane = static_cast<std::uint16_t>(has_planes ? sample : 0);
  const std::int64_t step = has_planes ? 1 : page.samples;
  const std::int64_t bytes = stored_bytes(page.type);
  const std::int64_t row_bytes = divide_up<std::int64_t>(width * step * page.bits, 8);
  const bool is_as_wanted = !is_tiled && step == 1 && page.bits == 8 * bytes;
  const std::span stored = room_for_stored(page.type, layer);
  const auto piece = std::make_unique_for_overwrite<std::byte[]>(is_as_wanted ? 0 : height * row_bytes);
  for (std::int64_t top = 0; top < page.height; top += height) {
    const std::int64_t rows = std::min(height, page.height - top);
    for (std::int64_t left = 0; left < page.width; left += width) {
      const std::uint32_t index =
          is_tiled ? TIFFComputeTile(get(), left, top, 0, plane) : TIFFComputeStrip(get(), top, plane);
      std::byte* const corner = &stored[(top * page.width + left) * bytes];
      decode_piece(index, std::span(is_as_wanted ? corner : piece.get(), (is_tiled ? height : rows) * row_bytes));
      for (std::int64_t row = 0; row < rows && !is_as_wanted; ++row) {
        take_samples(&piece[row * row_bytes], page, sample - plane, step, std::min(width, page.width - left),
                     corner + row * page.width * bytes);
      }
    }
  }
  decode(page.type, std::endian::native, layer);
}

} // namespace cubrick::io
