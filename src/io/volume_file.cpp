#include "io/volume_file.hpp"

#include "io/text.hpp"

namespace cubrick::io {

std::unique_ptr<VolumeFile> open_by_extension(const std::filesystem::path& path) {
  const std::string name = lowercase(path.filename().string());
  const auto named = [&](auto... endings) { return (name.ends_with(endings) || ...); };
  if (open_bytes(path)->most_bytes_left() == 0) {
    throw FileError("it is empty");
  }
  if (named(".nii", ".nii.gz", ".hdr", ".hdr.gz", ".img", ".img.gz")) {
    return open_nifti(path);
  }
  if (named(".nrrd", ".nhdr")) {
    return open_nrrd(path);
  }
  if (named(".mha", ".mhd")) {
    return open_metaimage(path);
  }
  if (named(".tif", ".tiff")) {
    return open_tiff(path);
  }
  throw FileError("its extension is none of .nii, .nii.gz, .hdr, .nrrd, .nhdr, .mha, .mhd and .tif");
}

VoxelType voxel_type_spelled(std::string_view name, const std::array<std::string_view, 8>& spellings) {
  const std::string lower = lowercase(name);
  for (std::size_t index = 0; index < spellings.size(); ++index) {
    const auto type = static_cast<VoxelType>(index);
    if (lower == to_string(type) || std::ranges::count(split(spellings[index], ","), lower) > 0) {
      return type;
    }
  }
  fail<FileError>("its voxel type, '{:.40}', is not supported: save it with 8, 16 or 32-bit integers or with floats",
                  name);
}

void require_one_data_file(std::string_view field) {
  const std::vector<std::string_view> words = split(field);
  const bool ends_in_number =
      words.size() > 1 && words.back().find_first_not_of("-0123456789") == std::string_view::npos;
  const bool list = !words.empty() && words.front() == "LIST" && (words.size() == 1 || words.back().size() <= 2);
  if (list || (ends_in_number && field.contains('%'))) {
    throw FileError("its data is spread over several files, which is not supported: save it as one");
  }
}

void require_single(std::int64_t count, std::string_view what) {
  if (count != 1) {
    fail<FileError>("it holds {} {}, and only a single volume of scalars can be read: save one on its own", count,
                    what);
  }
}

} // namespace cubrick::io
