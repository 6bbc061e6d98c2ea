#include "io/tiff_file.hpp"

#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "io/frames.hpp"

#include <libdeflate.h>

#include <array>
#include <cstring>

namespace cubrick::io {
namespace {

int note(TIFF* /*file*/, void* error, const char* /*module*/, const char* format, va_list arguments) {
  if (auto* text = static_cast<std::string*>(error); text->empty()) {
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

template <class T> auto owned(T* allocated, void (*release)(T*)) {
  return std::unique_ptr<T, void (*)(T*)>(allocated != nullptr ? allocated : throw std::bad_alloc(), release);
}

/// The most that a compression can expand.
double greatest_ratio(std::uint16_t compression) {
  switch (compression) {
  case COMPRESSION_NONE: return 1;
  case COMPRESSION_PACKBITS: return 64;
  case COMPRESSION_DEFLATE:
  case COMPRESSION_ADOBE_DEFLATE: return kGreatestDeflateRatio;
  case COMPRESSION_LZW: return 4096;
  default: return 0x1p20;
  }
}

} // namespace

TiffFile::TiffFile(const std::filesystem::path& path) : input_(path) {
  constexpr tmsize_t largest_allocation = tmsize_t{1} << 32;
  const auto options = owned(TIFFOpenOptionsAlloc(), TIFFOpenOptionsFree);
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), note, &error_);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), note, &warning_);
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
    all.push_back({TIFFCurrentDirOffset(get()), is_thumbnail()});
  } while (all.size() < count && TIFFReadDirectory(get()) != 0);
  check(all.size() == count);
  return all;
}

void TiffFile::go_to(const Directory& directory) {
  check(TIFFCurrentDirOffset(get()) == directory.offset || TIFFSetSubDirectory(get(), directory.offset) != 0);
}

void TiffFile::go_to_page(std::int64_t index) { check(TIFFSetDirectory(get(), static_cast<tdir_t>(index)) != 0); }

bool TiffFile::is_thumbnail() const { return (field<std::uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0; }

std::vector<std::string> TiffFile::descriptions() const {
  constexpr std::size_t longest = 64 << 20;
  const auto number_at = [&](std::uint64_t place, std::size_t bytes) {
    std::uint64_t number = 0;
    const std::span digits = std::as_writable_bytes(std::span(&number, 1)).first(bytes);
    input_.file().read_at(place, digits);
    std::ranges::reverse(digits.first(TIFFIsBigEndian(get()) != 0 ? bytes : 0));
    return number;
  };
  // A directory is a count and so many entries: a tag, a type, a length, and the place of the text.
  const std::size_t word = TIFFIsBigTIFF(get()) != 0 ? 8 : 4;
  const std::size_t count_bytes = word == 8 ? 8 : 2;
  std::uint64_t entry = TIFFCurrentDirOffset(get()) + count_bytes;
  std::vector<std::string> texts;
  for (std::uint64_t left = number_at(entry - count_bytes, count_bytes); left > 0 && texts.size() < 2;
       --left, entry += 4 + 2 * word) {
    const std::uint64_t length = number_at(entry, 2) == TIFFTAG_IMAGEDESCRIPTION ? number_at(entry + 4, word) : 0;
    if (length > std::min(longest, input_.size())) {
      throw FileError("it is truncated, or its description is over 64 MiB long");
    }
    if (length > word) {
      std::string text(length, '\0');
      input_.file().read_at(number_at(entry + 4 + word, word), std::as_writable_bytes(std::span(text)));
      texts.push_back(text.substr(0, text.find('\0')));
    }
  }
  return texts;
}

PageFormat TiffFile::format() const {
  if (field<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1) {
    throw FileError("its pages are volumes themselves, which is not supported: save one slice a page");
  }
  const auto compression = field<std::uint16_t>(TIFFTAG_COMPRESSION);
  // JBIG's decoder is under the GPL, so wheels have none.
  if (TIFFIsCODECConfigured(compression) == 0 || compression == COMPRESSION_JBIG) {
    fail<FileError>("its compression, number {}, is not supported: save it with Deflate, LZW or none", compression);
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

/// libtiff skips the checksum of a stream that damage has made longer, so it inflates nothing.
void TiffFile::inflate_piece(std::uint32_t piece, std::span<std::byte> target) const {
  thread_local const auto inflater = owned(libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  thread_local const auto wrapper = owned(libdeflate_alloc_compressor(0), libdeflate_free_compressor);
  const std::size_t packed_bytes = std::min(TIFFGetStrileByteCount(get(), piece), input_.size());
  const std::size_t most_bytes = std::max<std::size_t>(TIFFIsTiled(get()) != 0 ? 0 : TIFFStripSize(get()),
                                                       target.size()); // A last strip may be padded.
  const std::size_t room = std::max(packed_bytes, libdeflate_zlib_compress_bound(wrapper.get(), target.size()));
  const auto stream = std::make_unique_for_overwrite<std::byte[]>(room);
  const auto padded = std::make_unique_for_overwrite<std::byte[]>(most_bytes > target.size() ? most_bytes : 0);
  std::byte* const plain = most_bytes > target.size() ? padded.get() : target.data();
  input_.file().read_at(TIFFGetStrileOffset(get(), piece), {stream.get(), packed_bytes});
  std::size_t bytes = 0;
  if (libdeflate_zlib_decompress(inflater.get(), stream.get(), packed_bytes, plain, most_bytes, &bytes) !=
          LIBDEFLATE_SUCCESS ||
      bytes < target.size()) {
    throw FileError("its compressed data is damaged, or does not match its sizes");
  }
  if (plain == target.data() && field<std::uint16_t>(TIFFTAG_PREDICTOR) == PREDICTOR_NONE &&
      TIFFIsByteSwapped(get()) == 0) {
    return;
  }
  // It gets the checked bytes, as a stream without compression, to undo their predictor and byte order.
  bytes = libdeflate_zlib_compress(wrapper.get(), plain, target.size(), stream.get(), room);
  check(TIFFReadFromUserBuffer(get(), piece, stream.get(), static_cast<tmsize_t>(bytes), target.data(),
                               std::ssize(target)) != 0);
}

void TiffFile::decode_piece(std::uint32_t piece, std::span<std::byte> target) const {
  if (TIFFGetStrileByteCount(get(), piece) == 0) { // libtiff would take the file's start for a plain strip.
    throw FileError("part of a page has no data: it is truncated, unfinished or sparse");
  }
  warning_.clear();
  if (const auto compression = field<std::uint16_t>(TIFFTAG_COMPRESSION);
      compression == COMPRESSION_DEFLATE || compression == COMPRESSION_ADOBE_DEFLATE) {
    inflate_piece(piece, target);
  } else {
    const auto read = TIFFIsTiled(get()) != 0 ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    check(read(get(), piece, target.data(), std::ssize(target)) == std::ssize(target));
  }
  // Some decoders only warn where they leave pixels out.
  constexpr std::array harmless{"Old-style LZW", "exceeds expected dimensions", "progressive"};
  if (!warning_.empty() &&
      std::ranges::none_of(harmless, [&](const char* words) { return warning_.contains(words); })) {
    fail<FileError>("its compressed data is damaged ({})", warning_);
  }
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
  const auto plane = static_cast<std::uint16_t>(has_planes() ? sample : 0);
  const std::int64_t step = has_planes() ? 1 : page.samples;
  const std::int64_t bytes = stored_bytes(page.type);
  const auto row_bytes = divide_up<std::int64_t>(width * step * page.bits, 8);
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
