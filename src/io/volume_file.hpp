#pragma once

#include "io/byte_source.hpp"

#include <cubrick/view.hpp>

#include <bit>

// The FileErrors of this layer give only the cause. file_source.cpp adds the file's name.
namespace cubrick::io {

/// An open volume whose header has been read and checked.
class VolumeFile {
public:
  explicit VolumeFile(const VolumeInfo& info) : info_(info) { info.validate(); }
  VolumeFile(const VolumeFile&) = delete;
  VolumeFile& operator=(const VolumeFile&) = delete;
  virtual ~VolumeFile() = default;

  [[nodiscard]] const VolumeInfo& info() const { return info_; }
  /// Reads the next whole layers. With the last of them it checks that the data ends there.
  virtual void read(std::span<std::byte> layers) = 0;

private:
  VolumeInfo info_;
};

/// Where and how a file holds a plain array of voxels.
struct ArrayLayout {
  static constexpr std::int64_t kAtEnd = -1;

  std::filesystem::path file;
  std::uint64_t offset = 0;
  Compression compression = Compression::none;
  /// Decompressed bytes before the voxels, or kAtEnd if the voxels are the last bytes.
  std::int64_t skip = 0;
  std::endian byte_order = std::endian::little;
  bool as_text = false;
  /// Whether anything after the voxels shows that the header is wrong.
  bool ends_data = true;
};

std::unique_ptr<VolumeFile> open_array(const VolumeInfo& info, const ArrayLayout& layout);

std::unique_ptr<VolumeFile> open_by_extension(const std::filesystem::path& path);
std::unique_ptr<VolumeFile> open_nifti(const std::filesystem::path& path);
std::unique_ptr<VolumeFile> open_nrrd(const std::filesystem::path& path);
std::unique_ptr<VolumeFile> open_metaimage(const std::filesystem::path& path);
std::unique_ptr<VolumeFile> open_tiff(const std::filesystem::path& path);

/// Accepts a type's own name, such as "uint8", and the format's `spellings`: for each VoxelType in
/// order, names in lower case with commas between.
VoxelType voxel_type_spelled(std::string_view name, const std::array<std::string_view, 8>& spellings = {});

/// Throws if a header's data file is "LIST", or a pattern with its numbers, such as "slice%03d.raw 1 9 1".
void require_one_data_file(std::string_view field);

/// Throws unless `count`, the length of an axis beyond the three of space, is 1.
void require_single(std::int64_t count, std::string_view what);

} // namespace cubrick::io
