// Volume files as sources.

#include <cubrick/io.hpp>

#include "io/naming.hpp"
#include "io/text.hpp"
#include "io/volume_file.hpp"

#include <mutex>

namespace cubrick {
namespace {

using io::naming;
using Open = std::function<std::unique_ptr<io::VolumeFile>()>;

/// Serves any layers of a file that can only be read from its start on.
class LayerReader {
public:
  explicit LayerReader(Open open) : open_(std::move(open)), file_(open_()), info_(file_->info()) {}

  [[nodiscard]] const VolumeInfo& info() const { return info_; }

  void read(std::int64_t first_layer, const MutableVolumeView& layers) {
    const std::scoped_lock lock(mutex_);
    std::unique_ptr<io::VolumeFile> file = std::move(file_); // After a failure, its position is unknown.
    if (!file || first_layer < next_layer_) {
      file = open_();
      next_layer_ = 0;
      if (file->info() != info_) {
        throw FileError("it has changed since it was opened");
      }
    }
    if (first_layer > next_layer_) {
      file->skip(first_layer - next_layer_);
    }
    file->read({layers.data, static_cast<std::size_t>(layers.info.bytes())});
    next_layer_ = first_layer + layers.info.size.z;
    file_ = std::move(file);
  }

private:
  Open open_;
  std::unique_ptr<io::VolumeFile> file_;
  VolumeInfo info_;
  std::int64_t next_layer_ = 0;
  std::mutex mutex_;
};

/// A later job opens the file again, maybe from another working directory.
std::filesystem::path anchored(const std::filesystem::path& path) {
  std::error_code error; // Opening the result then fails, and says why.
  return std::filesystem::absolute(path, error);
}

VolumeSource source_of(const std::filesystem::path& path, const Open& open) {
  const auto reader = naming(path, [&] { return std::make_shared<LayerReader>(open); });
  return {reader->info(), [=](std::int64_t first_layer, const MutableVolumeView& layers) {
            naming(path, [&] { reader->read(first_layer, layers); });
          }};
}

} // namespace

VolumeSource open_volume(const std::filesystem::path& path, const ReadOptions& options) {
  return source_of(path, [file = anchored(path), options] { return io::open_by_extension(file, options.frame); });
}

VolumeSource open_raw(const std::filesystem::path& path, const VolumeInfo& info, std::uint64_t offset,
                      std::endian byte_order) {
  info.validate();
  io::ArrayLayout layout{.axes = {{info.size.x}, {info.size.y}, {info.size.z}},
                         .type = io::stored_as(info.type),
                         .files = {anchored(path)}};
  layout.compression = has_extension(path.native(), {".gz"}) ? io::Compression::deflate : io::Compression::none;
  layout.skip = static_cast<std::int64_t>(std::min<std::uint64_t>(offset, INT64_MAX));
  layout.byte_order = byte_order;
  return source_of(path, [=] { return io::open_array(info, layout, {}); });
}

Volume read_volume(const Context& context, const std::filesystem::path& path, const Monitor& monitor) {
  return {context, open_volume(path), monitor};
}

} // namespace cubrick
