#include "io/text.hpp"
#include "io/text_reader.hpp"
#include "io/volume_file.hpp"

#include <cstring>

namespace cubrick::io {
namespace {

[[noreturn]] void fail_surplus() {
  throw FileError("it holds more data than its header describes: check the sizes, type and skips");
}

std::unique_ptr<ByteSource> open_at_voxels(const VolumeInfo& info, const ArrayLayout& layout) {
  const auto open = [&] {
    try {
      return open_bytes(layout.file, layout.offset, layout.compression);
    } catch (const FileError& error) {
      fail<FileError>("its data file '{}' cannot be opened: {}", layout.file.string(), error.what());
    }
  };
  std::uint64_t skip = layout.skip;
  if (layout.skip == ArrayLayout::kAtEnd) {
    const std::uint64_t total = open()->skip(UINT64_MAX);
    skip = total - std::min<std::uint64_t>(total, info.bytes());
  }
  std::unique_ptr<ByteSource> source = open();
  source->skip(skip); // If the file is shorter, no voxel will be found.
  if (std::cmp_greater(layout.as_text ? info.voxels() : info.bytes(), source->most_bytes_left())) {
    fail<FileError>("it is truncated: its header describes {}x{}x{} {} voxels, but there is room for only {} bytes",
                    info.size.x, info.size.y, info.size.z, to_string(info.type), source->most_bytes_left());
  }
  return source;
}

class BinaryArray final : public VolumeFile {
public:
  BinaryArray(const VolumeInfo& info, const ArrayLayout& layout)
      : VolumeFile(info), source_(open_at_voxels(info, layout)), swap_(layout.byte_order != std::endian::native),
        ends_data_(layout.ends_data) {}

  void read(std::span<std::byte> layers) override {
    const std::size_t bytes = source_->read(layers);
    done_ += static_cast<std::int64_t>(bytes);
    if (bytes < layers.size()) {
      fail<FileError>("it is truncated: it holds {} of the {} bytes of voxels that its header describes", done_,
                      info().bytes());
    }
    if (swap_) {
      with_voxel_type(info().type, [&]<class T>(T) {
        for (auto voxel = layers.begin(); voxel != layers.end(); voxel += sizeof(T)) {
          std::reverse(voxel, voxel + sizeof(T));
        }
      });
    }
    if (ends_data_ && done_ == info().bytes()) {
      require_end();
    }
  }

private:
  /// Reading to the end also checks a compressed stream's checksum. Some writers add a line end.
  void require_end() {
    std::string rest(3, '\0');
    rest.resize(source_->read(std::as_writable_bytes(std::span(rest))));
    if (!rest.empty() && rest != "\n" && rest != "\r\n") {
      fail_surplus();
    }
  }

  std::unique_ptr<ByteSource> source_;
  bool swap_;
  bool ends_data_;
  std::int64_t done_ = 0;
};

class TextArray final : public VolumeFile {
public:
  TextArray(const VolumeInfo& info, const ArrayLayout& layout)
      : VolumeFile(info), text_(open_at_voxels(info, layout)) {}

  void read(std::span<std::byte> layers) override {
    const std::string field = fmt::format("{} data", to_string(info().type));
    with_voxel_type(info().type, [&]<class T>(T) {
      for (std::size_t offset = 0; offset < layers.size(); offset += sizeof(T), ++done_) {
        const std::string word = text_.word();
        if (word.empty()) {
          fail<FileError>("it is truncated: it holds {} of the {} values that its header describes", done_,
                          info().voxels());
        }
        const T value = parse_number<T>(word, field);
        std::memcpy(&layers[offset], &value, sizeof value);
      }
    });
    if (done_ == info().voxels() && !text_.word().empty()) {
      fail_surplus();
    }
  }

private:
  TextReader text_;
  std::int64_t done_ = 0;
};

} // namespace

std::unique_ptr<VolumeFile> open_array(const VolumeInfo& info, const ArrayLayout& layout) {
  if (layout.as_text) {
    return std::make_unique<TextArray>(info, layout);
  }
  return std::make_unique<BinaryArray>(info, layout);
}

} // namespace cubrick::io
