#include "io/text.hpp"
#include "io/text_reader.hpp"
#include "io/volume_file.hpp"

#include <fmt/format.h>

#include <cstring>
#include <ranges>

namespace cubrick::io {
namespace {

/// Turns numbers in text into their bytes.
class ParsedNumbers final : public ByteSource {
public:
  ParsedNumbers(std::unique_ptr<ByteSource> text, StoredType type)
      : most_bytes_(text->most_bytes_left() * stored_bytes(type)), text_(std::move(text)), type_(type),
        field_(fmt::format("{} data", to_string(type))) {}

  std::size_t read(std::span<std::byte> target) override {
    switch (type_) {
    case StoredType::int64: return parse<std::int64_t>(target);
    case StoredType::uint64: return parse<std::uint64_t>(target);
    default: return with_voxel_type(voxel_type_for(type_), [&]<class T>(T) { return parse<T>(target); });
    }
  }

  [[nodiscard]] std::uint64_t most_bytes_left() const override { return most_bytes_; }

private:
  /// An integer may be written as "1.0" or "1e3", and a float may be too small for its type.
  template <class T> [[nodiscard]] T value_in(std::string_view word) const {
    if (const std::optional<T> number = number_in<T>(word)) {
      return *number;
    }
    const double wide = number_in(word).value_or(NAN);
    const double least =
        std::is_integral_v<T> ? std::max(static_cast<double>(std::numeric_limits<T>::lowest()), 1 - 0x1p53) : -1;
    const double most =
        std::is_integral_v<T> ? std::min(static_cast<double>(std::numeric_limits<T>::max()), 0x1p53 - 1) : 1;
    return wide >= least && wide <= most && (!std::is_integral_v<T> || wide == std::trunc(wide))
               ? static_cast<T>(wide)
               : parse_number<T>(word, field_);
  }

  template <class T> std::size_t parse(std::span<std::byte> target) {
    std::size_t filled = 0;
    for (std::string_view word; filled + sizeof(T) <= target.size() && !(word = text_.word()).empty();
         filled += sizeof(T)) {
      const T number = value_in<T>(word);
      std::memcpy(&target[filled], &number, sizeof number);
    }
    return filled;
  }

  std::uint64_t most_bytes_;
  TextReader text_;
  StoredType type_;
  std::string field_;
};

/// All of an array's numbers, from file after file. It gives what is asked, or throws.
class ArrayBytes final : public ByteSource {
public:
  explicit ArrayBytes(ArrayLayout layout)
      : layout_(std::move(layout)), numbers_(count_numbers(layout_.axes)),
        share_(numbers_ / layout_.files.size() * stored_bytes(layout_.type)) {
    const std::size_t files = layout_.files.size();
    std::uint64_t slower = 1; // A file holds whole runs of the faster axes.
    for (auto axis = layout_.axes.rbegin(); axis != layout_.axes.rend() && files % slower == 0 && slower < files;
         ++axis) {
      slower *= axis->length;
    }
    if (slower % files != 0) {
      fail<FileError>("its {} data files do not match its sizes", files);
    }
    for (file_ = files; file_ > 0;) { // A missing one is better found now than after hours.
      --file_;
      open();
    }
  }

  std::size_t read(std::span<std::byte> target) override {
    advance(target.size(),
            [&](std::uint64_t done, std::uint64_t bytes) { return source_->read(target.subspan(done, bytes)); });
    return target.size();
  }

  std::uint64_t skip(std::uint64_t bytes) override {
    advance(bytes, [&](std::uint64_t /*done*/, std::uint64_t step) { return source_->skip(step); });
    return bytes;
  }

  [[nodiscard]] std::uint64_t most_bytes_left() const override {
    return (layout_.files.size() - file_) * share_ - used_;
  }

private:
  [[nodiscard]] std::string subject() const {
    return layout_.files.size() == 1 ? "it"
                                     : fmt::format("its data file '{}'", layout_.files[file_].filename().string());
  }

  [[nodiscard]] std::unique_ptr<ByteSource> open_past_lines() const try {
    std::uint64_t offset = layout_.offset;
    if (layout_.skipped_lines > 0) {
      TextReader text(open_bytes(layout_.files[file_], offset));
      for (std::uint32_t line = 0; line < layout_.skipped_lines && text.skip_line(); ++line) {
      }
      offset += text.position();
    }
    return open_bytes(layout_.files[file_], offset, layout_.compression);
  } catch (const FileError& error) {
    fail<FileError>("its data file '{}' cannot be opened: {}", layout_.files[file_].string(), error.what());
  }

  void open() {
    source_ = open_past_lines();
    const bool at_end = layout_.skip == ArrayLayout::kAtEnd;
    if (at_end) {
      require_room(source_->most_bytes_left());
      const std::uint64_t total = open_past_lines()->skip(UINT64_MAX);
      require_room(total);
      source_->skip(total - share_);
    } else {
      require_room(source_->most_bytes_left() - std::min<std::uint64_t>(source_->most_bytes_left(), layout_.skip));
      source_->skip(layout_.skip); // If the file is shorter, no number will be found.
    }
    if (layout_.as_text) {
      source_ = std::make_unique<ParsedNumbers>(std::move(source_), layout_.type);
    }
  }

  void require_room(std::uint64_t room) const {
    if (room < (layout_.as_text ? numbers_ / layout_.files.size() : share_)) {
      fail<FileError>(
          "{} is truncated, or its sizes are wrong: it has room for only {} bytes, and {} {} voxels are due", subject(),
          room, fmt::join(layout_.axes | std::views::transform(&FileAxis::length), "x"), to_string(layout_.type));
    }
  }

  template <class Move> void advance(std::uint64_t bytes, Move move) {
    for (std::uint64_t done = 0; done < bytes;) {
      if (used_ == share_) {
        used_ = 0;
        ++file_;
        open();
      }
      const std::uint64_t step = std::min(bytes - done, share_ - used_);
      const std::uint64_t moved = move(done, step);
      used_ += moved;
      done += moved;
      if (moved < step) {
        const std::uint64_t each = stored_bytes(layout_.type);
        fail<FileError>("{} is truncated: it holds {} of the {} values that are due", subject(), used_ / each,
                        share_ / each);
      }
      if (used_ == share_ && layout_.ends_data) {
        require_end();
      }
    }
  }

  /// Reading to the end also checks a compressed stream's checksum. Some writers add a line end. Zeros are no padding,
  /// since a header that was not skipped leaves a scan's background over.
  void require_end() {
    std::string rest(sizeof(double), '\0');
    rest.resize(source_->read(std::as_writable_bytes(std::span(rest))));
    if (!rest.empty() && (layout_.as_text || (rest != "\n" && rest != "\r\n"))) {
      fail<FileError>("{} holds more data than is due: check the sizes, type and skips", subject());
    }
  }

  ArrayLayout layout_;
  std::uint64_t numbers_;
  /// The bytes of numbers in each file, and how many of the current one's are used.
  std::uint64_t share_;
  std::uint64_t used_ = 0;
  std::size_t file_ = 0;
  std::unique_ptr<ByteSource> source_;
};

class ArrayFile final : public VolumeFile {
public:
  ArrayFile(const VolumeInfo& info, const ArrayLayout& layout, Frame frame)
      : VolumeFile(info), type_(layout.type), byte_order_(layout.as_text ? std::endian::native : layout.byte_order) {
    const std::vector<std::int64_t> place = place_of(frame, layout.axes);
    source_ = pick_frame(std::make_unique<ArrayBytes>(layout), stored_bytes(type_), layout.axes, place);
  }

  void read(std::span<std::byte> layers) override {
    source_->read(room_for_stored(type_, layers));
    decode(type_, byte_order_, layers);
  }

  void skip(std::int64_t layers) override {
    source_->skip(layers * info().size.x * info().size.y * stored_bytes(type_));
  }

private:
  StoredType type_;
  std::endian byte_order_;
  std::unique_ptr<ByteSource> source_;
};

} // namespace

std::unique_ptr<VolumeFile> open_array(VolumeInfo info, const ArrayLayout& layout, Frame frame) {
  std::vector<std::int64_t> size;
  for (const FileAxis& axis : layout.axes) {
    if (axis.is_spatial()) {
      size.push_back(axis.length);
    }
  }
  size.resize(3, 1);
  info.size = {size[0], size[1], size[2]};
  info.type = voxel_type_for(layout.type);
  return std::make_unique<ArrayFile>(info, layout, frame);
}

} // namespace cubrick::io
