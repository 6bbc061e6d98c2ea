#include "io/volume_file.hpp"

#include "io/text.hpp"

#include <cubrick/io.hpp>

namespace cubrick {
namespace io {
namespace {

std::unique_ptr<VolumeFile> open_volume(const std::filesystem::path& path) {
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

Volume read_to_host(const Context& host, const std::filesystem::path& path) {
  const std::unique_ptr<VolumeFile> file = open_volume(path);
  const std::uint64_t bytes = file->info().bytes();
  if (const std::uint64_t available = available_memory(Device::cpu()); bytes > available) {
    fail<OutOfMemory>("cannot read '{}': it needs {} bytes, and the host has {} available", path.string(), bytes,
                      available);
  }
  Volume volume(host, file->info());
  // A new volume's first contents are version 1, so this is not a modification.
  file->read({const_cast<std::byte*>(volume.view().data), bytes});
  return volume;
}

} // namespace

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
  if (list || (ends_in_number && field.find('%') != std::string_view::npos)) {
    throw FileError("its data is spread over several files, which is not supported: save it as one");
  }
}

void require_single(std::int64_t count, std::string_view what) {
  if (count != 1) {
    fail<FileError>("it holds {} {}, and only a single volume of scalars can be read: save one on its own", count,
                    what);
  }
}

} // namespace io

Volume read_volume(const Context& context, const std::filesystem::path& path) {
  const auto refuse = [&](const Error& cause) {
    return FileError(fmt::format("cannot read '{}': {}", path.string(), cause.what()));
  };
  try {
    if (context.device().is_cuda()) {
      return {context, io::read_to_host(Context(Device::cpu()), path).view()};
    }
    return io::read_to_host(context, path);
  } catch (const FileError& error) {
    throw refuse(error);
  } catch (const InvalidArgument& error) {
    throw refuse(error);
  } catch (const LimitExceeded& error) {
    throw refuse(error);
  }
}

} // namespace cubrick
