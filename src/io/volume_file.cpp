#include "io/volume_file.hpp"

#include "io/text.hpp"

namespace cubrick::io {

bool is_tiff_name(std::string_view name) { return has_extension(name, {".tif", ".tiff", ".btf", ".tf2", ".tf8"}); }

std::unique_ptr<VolumeFile> open_by_extension(const std::filesystem::path& path, Frame frame) {
  if (std::error_code missing; std::filesystem::is_directory(path, missing)) {
    return open_tiff_folder(path, frame);
  }
  if (InputFile(path).size() == 0) {
    throw FileError("it is empty");
  }
  const std::string name = path.filename();
  // A browser calls its second download "scan.nii (1).gz".
  if (has_extension(name, {".nii", ".hdr", ".hdr.gz", ".img", ".img.gz"}) ||
      (has_extension(name, {".gz"}) && lowercase(name).contains(".nii"))) {
    return open_nifti(path, frame);
  }
  if (has_extension(name, {".nrrd", ".nhdr"})) {
    return open_nrrd(path, frame);
  }
  if (has_extension(name, {".mha", ".mhd"})) {
    return open_metaimage(path, frame);
  }
  if (has_extension(name, {".npy"})) {
    return open_npy(path, frame);
  }
  if (is_tiff_name(name)) {
    return open_tiff(path, frame);
  }
  throw FileError("its extension is none of .nii, .nii.gz, .hdr, .nrrd, .nhdr, .mha, .mhd, .tif and .npy; if it holds "
                  "bare voxels, give --size and --dtype");
}

} // namespace cubrick::io
