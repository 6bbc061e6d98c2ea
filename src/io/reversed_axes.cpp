// Every layer of the result has numbers from all over the file. So the file is read once, in blocks of its own layers,
// and each block is put aside with z slowest. A layer then takes one run from each block.

#include "core/byte_size.hpp"
#include "core/fail.hpp"
#include "io/output_file.hpp"
#include "io/volume_file.hpp"

#include <cubrick/chunks.hpp>
#include <cubrick/detail/parallel.hpp>

#include <cstring>

namespace cubrick::io {
namespace {

void transpose(const std::byte* from, std::int64_t rows, std::int64_t columns, VoxelType type, std::byte* to) {
  constexpr std::int64_t tile_rows = 32;
  const std::int64_t bytes = voxel_bytes(type);
  const ChunkPlan bands(rows, tile_rows);
  detail::in_parallel(bands.count(), 1 + 2048 / columns, [&](std::int64_t first, std::int64_t end) {
    for (std::int64_t band = first; band < end; ++band) {
      const auto [top, height] = bands[band];
      for (std::int64_t column = 0; column < columns; ++column) {
        gather(from + (top * columns + column) * bytes, columns * bytes, bytes, height,
               to + (column * rows + top) * bytes);
      }
    }
  });
}

VolumeInfo reversed(VolumeInfo info) {
  std::swap(info.size.x, info.size.z);
  return info;
}

class ReversedAxes final : public VolumeFile {
public:
  explicit ReversedAxes(std::unique_ptr<VolumeFile> file)
      : VolumeFile(reversed(file->info())), file_(std::move(file)),
        column_bytes_(info().size.y * voxel_bytes(info().type)),
        blocks_(info().size.x, std::max<std::int64_t>(std::int64_t{8 * kMiB} / (column_bytes_ * info().size.z), 1)) {}

  void read(std::span<std::byte> layers) override {
    if (!aside_) {
      put_aside();
    }
    const Index3 size = info().size;
    const std::int64_t layer_bytes = size.x * column_bytes_;
    detail::in_parallel(std::ssize(layers) / layer_bytes, 1, [&](std::int64_t first, std::int64_t end) {
      std::vector<std::byte> columns(layer_bytes);
      for (std::int64_t layer = first; layer < end; ++layer) {
        for (std::int64_t block = 0; block < blocks_.count(); ++block) {
          const auto [left, width] = blocks_[block];
          aside_->read_at((left * size.z + (next_layer_ + layer) * width) * column_bytes_,
                          std::span(columns).subspan(left * column_bytes_, width * column_bytes_));
        }
        transpose(columns.data(), size.x, size.y, info().type, &layers[layer * layer_bytes]);
      }
    });
    next_layer_ += std::ssize(layers) / layer_bytes;
  }

  void skip(std::int64_t layers) override { next_layer_ += layers; }

private:
  void put_aside() {
    std::error_code unusable;
    const std::filesystem::path folder = std::filesystem::temp_directory_path(unusable);
    if (unusable) {
      fail<FileError>("its Fortran order takes a temporary file, and TMPDIR is unusable: {}", unusable.message());
    }
    aside_.emplace(folder / "cubrick's reordered copy");
    const Index3 size = info().size;
    const std::int64_t plane_bytes = column_bytes_ * size.z;
    std::vector<std::byte> given(blocks_[0].count * plane_bytes);
    std::vector<std::byte> turned(given.size());
    for (std::int64_t block = 0; block < blocks_.count(); ++block) {
      const std::int64_t width = blocks_[block].count;
      file_->read(std::span(given).first(width * plane_bytes));
      transpose(given.data(), width * size.y, size.z, info().type, turned.data());
      aside_->write(std::span(turned).first(width * plane_bytes));
    }
  }

  std::unique_ptr<VolumeFile> file_;
  /// Of the voxels along y.
  std::int64_t column_bytes_;
  /// Along x.
  ChunkPlan blocks_;
  std::optional<ScratchFile> aside_;
  std::int64_t next_layer_ = 0;
};

} // namespace

std::unique_ptr<VolumeFile> with_axes_reversed(std::unique_ptr<VolumeFile> file) {
  return std::make_unique<ReversedAxes>(std::move(file));
}

} // namespace cubrick::io
