#pragma once

#include "io/frames.hpp"
#include "io/stored_type.hpp"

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
  /// Passes over so many layers, which are not the last.
  virtual void skip(std::int64_t layers) = 0;

private:
  VolumeInfo info_;
};

/// Where and how files hold a plain array of numbers.
struct ArrayLayout {
  static constexpr std::int64_t kAtEnd = -1;

  /// Up to three of them are of space: x, y and z.
  FileAxes axes;
  StoredType type = StoredType::uint8;
  /// Each holds an equal share, after `offset` bytes and then `skipped_lines`.
  std::vector<std::filesystem::path> files;
  std::uint64_t offset = 0;
  std::uint32_t skipped_lines = 0;
  Compression compression = Compression::none;
  /// Decompressed bytes before the numbers, or kAtEnd if those are the last bytes.
  std::int64_t skip = 0;
  std::endian byte_order = std::endian::little;
  bool as_text = false;
  /// Whether anything after the numbers shows that the header is wrong.
  bool ends_data = true;
};

/// The layout gives the size and the type, and `info` the rest.
std::unique_ptr<VolumeFile> open_array(VolumeInfo info, const ArrayLayout& layout, Frame frame);

/// Serves a file with x and z exchanged, through a temporary file.
std::unique_ptr<VolumeFile> with_axes_reversed(std::unique_ptr<VolumeFile> file);

std::unique_ptr<VolumeFile> open_by_extension(const std::filesystem::path& path, Frame frame);
std::unique_ptr<VolumeFile> open_nifti(const std::filesystem::path& path, Frame frame);
std::unique_ptr<VolumeFile> open_nrrd(const std::filesystem::path& path, Frame frame);
std::unique_ptr<VolumeFile> open_metaimage(const std::filesystem::path& path, Frame frame);
std::unique_ptr<VolumeFile> open_npy(const std::filesystem::path& path, Frame frame);
std::unique_ptr<VolumeFile> open_tiff(const std::filesystem::path& path, Frame frame);
std::unique_ptr<VolumeFile> open_tiff_folder(const std::filesystem::path& folder, Frame frame);

bool is_tiff_name(std::string_view name);

} // namespace cubrick::io
