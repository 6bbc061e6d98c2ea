#include "io/byte_source.hpp"

#include "core/fail.hpp"

#include <bzlib.h>
#include <fcntl.h>
#include <isa-l/igzip_lib.h>
#include <sys/stat.h>
#include <tbb/parallel_for.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <vector>

namespace cubrick::io {
namespace {

constexpr std::size_t kBlockBytes = 256 << 10;

class FileSource final : public ByteSource {
public:
  FileSource(const std::filesystem::path& path, std::uint64_t offset)
      : file_(path), position_(std::min(offset, file_.size())) {}

  /// From the page cache a read is a copy, which one thread cannot make at the speed of memory.
  std::size_t read(std::span<std::byte> target) override {
    const std::size_t bytes = std::min<std::uint64_t>(target.size(), most_bytes_left());
    const auto read_block = [&](std::size_t first) {
      file_.read_at(position_ + first, target.subspan(first, std::min(kBlockBytes, bytes - first)));
    };
    bytes <= kBlockBytes ? read_block(0) : tbb::parallel_for(std::size_t{0}, bytes, kBlockBytes, read_block);
    position_ += bytes;
    return bytes;
  }

  std::uint64_t skip(std::uint64_t bytes) override {
    const std::uint64_t skipped = std::min(bytes, most_bytes_left());
    position_ += skipped;
    return skipped;
  }

  [[nodiscard]] std::uint64_t most_bytes_left() const override { return file_.size() - position_; }

private:
  InputFile file_;
  std::uint64_t position_;
};

/// A codec has start(), stop() and step(), which returns whether its stream has ended.
struct Deflate {
  /// The most that the format can expand.
  static constexpr std::uint64_t kGreatestRatio = kGreatestDeflateRatio;
  static constexpr std::byte kFirstByte{0x1f};
  inflate_state stream;

  bool start(std::byte first) {
    isal_inflate_init(&stream);
    stream.crc_flag = first == kFirstByte ? ISAL_GZIP : ISAL_ZLIB;
    return true;
  }
  void stop() {}
  bool step() {
    if (const int status = isal_inflate(&stream); status != ISAL_DECOMP_OK) {
      fail<FileError>("its compressed data is damaged{}",
                      status == ISAL_INCORRECT_CHECKSUM ? ": its checksum fails" : ", or neither gzip nor zlib");
    }
    return stream.block_state == ISAL_BLOCK_FINISH;
  }
};

struct Bzip2 {
  static constexpr std::uint64_t kGreatestRatio = 2'000'000;
  static constexpr std::byte kFirstByte{'B'};
  bz_stream stream{};

  bool start(std::byte /*first*/) { return BZ2_bzDecompressInit(&stream, 0, 0) == BZ_OK; }
  void stop() { BZ2_bzDecompressEnd(&stream); }
  bool step() {
    const int status = BZ2_bzDecompress(&stream);
    if (status != BZ_OK && status != BZ_STREAM_END) {
      throw FileError("its bzip2 data is damaged");
    }
    return status == BZ_STREAM_END;
  }
};

/// Reads streams that follow one another, as parallel compressors write them, as one.
template <class Codec> class Decompressor final : public ByteSource {
public:
  Decompressor(const std::filesystem::path& path, std::uint64_t offset)
      : file_(path, offset), most_bytes_(file_.most_bytes_left() * Codec::kGreatestRatio) {
    start();
  }
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  ~Decompressor() override { codec_.stop(); }

  std::size_t read(std::span<std::byte> target) override {
    auto& stream = codec_.stream;
    std::size_t filled = 0;
    while (filled < target.size()) {
      if (input_.empty()) {
        refill();
      }
      if (stream_ended_) {
        if (input_.empty() || input_.front() != Codec::kFirstByte) {
          break;
        }
        codec_.stop();
        start();
      }
      const std::size_t room = std::min<std::size_t>(target.size() - filled, 1U << 30);
      stream.next_in = reinterpret_cast<decltype(stream.next_in)>(input_.data());
      stream.avail_in = static_cast<unsigned>(input_.size());
      stream.next_out = reinterpret_cast<decltype(stream.next_out)>(&target[filled]);
      stream.avail_out = static_cast<unsigned>(room);
      stream_ended_ = codec_.step();
      if (!stream_ended_ && input_.empty() && stream.avail_out == room) {
        throw FileError("it is truncated: its compressed data stops before its end mark");
      }
      input_ = input_.last(stream.avail_in);
      filled += room - stream.avail_out;
    }
    return filled;
  }

  [[nodiscard]] std::uint64_t most_bytes_left() const override { return most_bytes_; }

private:
  void refill() {
    std::memmove(block_.data(), input_.data(), input_.size());
    input_ = std::span(block_).first(input_.size() + file_.read(std::span(block_).subspan(input_.size())));
  }

  void start() {
    if (input_.size() < kBlockBytes / 2) { // ISA-L forgets a header's flags between two pieces of input.
      refill();
    }
    if (!codec_.start(block_[input_.data() - block_.data()])) {
      throw OutOfMemory("cannot start decompressing: the host is out of memory");
    }
  }

  FileSource file_;
  std::uint64_t most_bytes_;
  Codec codec_{};
  std::vector<std::byte> block_ = std::vector<std::byte>(kBlockBytes);
  std::span<std::byte> input_{block_.data(), 0};
  bool stream_ended_ = false;
};

} // namespace

void read_at(const Descriptor& file, std::uint64_t position, std::span<std::byte> target) {
  while (!target.empty()) {
    const ssize_t bytes = pread(file.get(), target.data(), target.size(), static_cast<off_t>(position));
    if (bytes <= 0) {
      throw FileError(bytes < 0 ? errno_text() : "it is truncated");
    }
    position += bytes;
    target = target.subspan(bytes);
  }
}

// O_NONBLOCK keeps a FIFO from hanging the open.
InputFile::InputFile(const std::filesystem::path& path) : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  struct stat status{};
  if (!file_ || fstat(file_.get(), &status) != 0) {
    throw FileError(errno_text());
  }
  if (!S_ISREG(status.st_mode)) {
    throw FileError("it is not a regular file");
  }
  size_ = status.st_size;
}

std::uint64_t ByteSource::skip(std::uint64_t bytes) {
  std::vector<std::byte> block(std::min<std::uint64_t>(bytes, kBlockBytes));
  std::uint64_t skipped = 0;
  for (std::size_t got = 1; skipped < bytes && got > 0; skipped += got) {
    got = read(std::span(block).first(std::min<std::uint64_t>(bytes - skipped, block.size())));
  }
  return skipped;
}

std::unique_ptr<ByteSource> open_bytes(const std::filesystem::path& path, std::uint64_t offset,
                                       Compression compression) {
  switch (compression) {
  case Compression::deflate: return std::make_unique<Decompressor<Deflate>>(path, offset);
  case Compression::bzip2: return std::make_unique<Decompressor<Bzip2>>(path, offset);
  case Compression::none: break;
  }
  return std::make_unique<FileSource>(path, offset);
}

} // namespace cubrick::io
