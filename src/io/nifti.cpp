#include "io/text.hpp"
#include "io/volume_file.hpp"

#include <nifti2_io.h>

#include <array>
#include <cmath>
#include <cstring>

namespace cubrick::io {
namespace {

namespace fs = std::filesystem;

Compression compression_of(const fs::path& path) {
  std::array<std::byte, 2> magic{};
  open_bytes(path)->read(magic);
  return magic == std::array{std::byte{0x1f}, std::byte{0x8b}} ? Compression::deflate : Compression::none;
}

/// The file of a .hdr and .img pair that has the given extension. Either may be gzipped, so the one
/// that is most like `path` is taken.
fs::path pair_member(fs::path path, std::string_view lower, std::string_view upper) {
  std::string gzip_suffix;
  if (lowercase(path.extension().string()) == ".gz") {
    gzip_suffix = path.extension();
    path.replace_extension();
  }
  const std::string own = path.extension();
  for (const std::string_view extension : {lowercase(own) == lower ? own : lower, lower, upper}) {
    for (const char* suffix : {gzip_suffix.c_str(), "", ".gz", ".GZ"}) {
      std::error_code unreadable;
      if (fs::path member = fs::path(path).replace_extension(extension) += suffix; fs::exists(member, unreadable)) {
        return member;
      }
    }
  }
  fail<FileError>("the other file of its pair, '{}', is missing", path.replace_extension(lower).string());
}

VoxelType voxel_type(int code, int bits) {
  const VoxelType type = voxel_type_spelled(nifti_datatype_string(code));
  if (bits != 8 * voxel_bytes(type)) {
    fail<FileError>("its header is inconsistent: {} voxels cannot have {} bits", to_string(type), bits);
  }
  return type;
}

/// The sform if there is one, else the qform, else the bare spacing.
template <class Header> Affine index_to_world(const Header& header) {
  const auto step = [&](int axis) {
    const double length = std::abs(header.pixdim[axis]);
    return std::isnormal(length) ? length : 1.0;
  };
  Affine matrix = Affine::scaling({step(1), step(2), step(3)});
  if (header.sform_code > 0) {
    std::copy_n(header.srow_x, 4, matrix.rows[0].begin());
    std::copy_n(header.srow_y, 4, matrix.rows[1].begin());
    std::copy_n(header.srow_z, 4, matrix.rows[2].begin());
  } else if (header.qform_code > 0) {
    const nifti_dmat44 turned = nifti_quatern_to_dmat44(header.quatern_b, header.quatern_c, header.quatern_d,
                                                        header.qoffset_x, header.qoffset_y, header.qoffset_z, step(1),
                                                        step(2), step(3), header.pixdim[0] < 0 ? -1 : 1);
    for (int row = 0; row < 3; ++row) {
      std::copy_n(turned.m[row], 4, matrix.rows[row].begin());
    }
  }
  return matrix;
}

template <class Header> VolumeInfo describe(const Header& header) {
  if (header.dim[0] < 1 || header.dim[0] > 7) {
    fail<FileError>("its header is inconsistent: it claims {} dimensions", header.dim[0]);
  }
  const auto length = [&](int axis) { return axis <= header.dim[0] ? std::int64_t{header.dim[axis]} : 1; };
  for (int axis = 4; axis <= 7; ++axis) {
    require_single(length(axis), axis == 4 ? "time points" : "values in each voxel");
  }
  VolumeInfo info{
      {length(1), length(2), length(3)}, voxel_type(header.datatype, header.bitpix), index_to_world(header)};
  info.space = header.sform_code > 0 || header.qform_code > 0 ? Space::ras : Space::none;
  if (std::isfinite(header.scl_slope) && header.scl_slope != 0) {
    info.slope = header.scl_slope;
    info.intercept = std::isnan(header.scl_inter) ? 0 : header.scl_inter;
  }
  return info;
}

template <class Header>
std::unique_ptr<VolumeFile> open_with(const fs::path& named, const fs::path& header_path,
                                      std::span<const std::byte> bytes, bool swapped) {
  constexpr int version = std::is_same_v<Header, nifti_1_header> ? 1 : 2;
  Header header{};
  if (bytes.size() < sizeof header) {
    throw FileError("it is truncated within its header");
  }
  std::memcpy(&header, bytes.data(), sizeof header);
  if (NIFTI_VERSION(header) != version) {
    throw FileError("its header lacks the NIfTI mark; if it is Analyze 7.5, convert it to NIfTI");
  }
  if (swapped) {
    swap_nifti_header(&header, version);
  }
  const auto voxel_offset = static_cast<double>(header.vox_offset);
  if (std::isnan(voxel_offset) || voxel_offset < 0 || voxel_offset > 0x1p60) {
    fail<FileError>("its header is inconsistent: the voxels cannot start at byte {}", voxel_offset);
  }

  ArrayLayout layout;
  const bool single_file = NIFTI_ONEFILE(header);
  constexpr std::int64_t header_and_extension_flags = sizeof header + 4;
  layout.file = single_file ? header_path : pair_member(named, ".img", ".IMG");
  // Bare voxels may start like gzip by chance, so for an .img the name decides.
  const bool named_gzip = lowercase(layout.file.extension().string()) == ".gz";
  layout.compression = single_file || named_gzip ? compression_of(layout.file) : Compression::none;
  layout.skip = std::max(static_cast<std::int64_t>(voxel_offset), single_file ? header_and_extension_flags : 0);
  layout.byte_order = swapped ? std::endian::big : std::endian::little;
  return open_array(describe(header), layout);
}

} // namespace

std::unique_ptr<VolumeFile> open_nifti(const fs::path& path) {
  const std::string name = lowercase(path.filename().string());
  const fs::path header_path =
      name.ends_with(".img") || name.ends_with(".img.gz") ? pair_member(path, ".hdr", ".HDR") : path;
  std::array<std::byte, sizeof(nifti_2_header)> start{};
  const auto bytes = std::span(start).first(open_bytes(header_path, 0, compression_of(header_path))->read(start));

  // A header starts with its own size, which tells both the version and the byte order.
  std::uint32_t size = 0;
  std::memcpy(&size, start.data(), sizeof size);
  for (const bool swapped : {false, true}) {
    const std::uint32_t header_bytes = swapped ? std::byteswap(size) : size;
    if (header_bytes == sizeof(nifti_1_header)) {
      return open_with<nifti_1_header>(path, header_path, bytes, swapped);
    }
    if (header_bytes == sizeof(nifti_2_header)) {
      return open_with<nifti_2_header>(path, header_path, bytes, swapped);
    }
  }
  throw FileError("it does not start with a NIfTI header");
}

} // namespace cubrick::io
