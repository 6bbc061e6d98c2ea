#pragma once

#include <cubrick/isosurface.hpp>
#include <cubrick/picture.hpp>
#include <cubrick/volume.hpp>

#include <bit>
#include <cstdint>
#include <filesystem>

namespace cubrick {

struct ReadOptions {
  /// Which volume of a series to read, from 0. Time points and channels count in the file's order. A file that has
  /// several is refused without it.
  std::optional<std::int64_t> frame;
};

/// Reads the header of a NIfTI, NRRD, MetaImage, TIFF or NumPy volume, told by its extension, or of a folder of
/// numbered TIFF slices. Jobs read the voxels. Either throws FileError if the file is missing, truncated, inconsistent
/// or of an unsupported kind.
[[nodiscard]] VolumeSource open_volume(const std::filesystem::path& path, const ReadOptions& options = {});

/// The same for a file that holds only dense voxels from `offset` on. If its name ends in ".gz", that is so of its
/// decompressed bytes.
[[nodiscard]] VolumeSource open_raw(const std::filesystem::path& path, const VolumeInfo& info, std::uint64_t offset = 0,
                                    std::endian byte_order = std::endian::little);

/// Reads a whole file, as open_volume() finds it, onto the context's device.
[[nodiscard]] Volume read_volume(const Context& context, const std::filesystem::path& path,
                                 const Monitor& monitor = {});

enum class VolumeFormat : std::uint8_t { nifti, gzipped_nifti, nrrd, npy };

/// The format that ".nii", ".nii.gz", ".nrrd" or ".npy" names, in any letter case. Throws InvalidArgument for any
/// other.
[[nodiscard]] VolumeFormat volume_format_of(const std::filesystem::path& path);

/// Saves a volume of any size with the same values at the same places, in the format's own space. Returns what the
/// file holds. It appears whole or not at all.
VolumeInfo write_volume(const Context& context, const VolumeSource& source, const std::filesystem::path& path,
                        const Monitor& monitor = {});

enum class MeshFormat : std::uint8_t { ply, stl, obj };

/// The format that the extension names, in any letter case. Throws InvalidArgument for any other.
[[nodiscard]] MeshFormat mesh_format_of(const std::filesystem::path& path);

/// Writes binary PLY, binary STL or OBJ, told by the extension. STL cannot hold vertex normals.
/// The file appears whole or not at all: on any failure an existing one stays as it was.
void write_mesh(const std::filesystem::path& path, const Mesh& mesh);

/// Writes an isosurface to such a file as it is made, so that neither it nor the volume need fit the budget.
SurfaceReport write_isosurface(const Context& context, const VolumeSource& source, double level,
                               const std::filesystem::path& path, const IsosurfaceOptions& options = {},
                               const Monitor& monitor = {});

/// These two also appear whole or not at all.
void write_png(const std::filesystem::path& path, const Image& image);
/// Writes a volume one voxel thick as a 2D NumPy array, slower axis first. It has the stored type, or float64 if
/// there is a slope or an intercept to apply. `across` is as for draw_slice. Returns its shape.
std::array<std::int64_t, 2> write_npy(const std::filesystem::path& path, const Context& context,
                                      const VolumeView& slice, std::optional<Axis> across = {});

} // namespace cubrick
