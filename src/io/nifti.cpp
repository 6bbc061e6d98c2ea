#include "io/text.hpp"
#include "io/units.hpp"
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
  if (has_extension(path.native(), {".gz"})) {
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

template <class Header> ArrayLayout array_of(const Header& header) {
  if (header.dim[0] < 1 || header.dim[0] > 7) {
    fail<FileError>("its header is inconsistent: it claims {} dimensions", header.dim[0]);
  }
  constexpr std::array<std::string_view, 2> colours{"", "rgb24,rgba32"};
  const int channels = header.datatype == DT_RGBA32 ? 4 : 1 + 2 * static_cast<int>(header.datatype == DT_RGB24);
  ArrayLayout layout{.axes = {{channels, "channels"}},
                     .type = stored_type_spelled(nifti_datatype_string(header.datatype), colours),
                     .files = {}};
  if (header.bitpix != 0 && header.bitpix != 8 * stored_bytes(layout.type) * channels) {
    fail<FileError>("its header is inconsistent: {} voxels cannot have {} bits", to_string(layout.type), header.bitpix);
  }
  for (int axis = 1; axis <= header.dim[0]; ++axis) {
    if (axis <= 3) {
      layout.axes.push_back({header.dim[axis]});
    } else if (header.dim[axis] != 0) { // Some writers mark an unused axis so.
      layout.axes.push_back({header.dim[axis], axis == 4 ? "time points" : "components"});
    }
  }
  return layout;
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
  const std::size_t unit = XYZT_TO_SPACE(header.xyzt_units);
  VolumeInfo info{.index_to_world = index_to_world(header),
                  .unit = unit < kNiftiUnits.size() ? kNiftiUnits[unit] : Unit::none};
  info.space = header.sform_code > 0 || header.qform_code > 0 ? Space::ras : Space::none;
  if (std::isfinite(header.scl_slope) && header.scl_slope != 0) {
    info.slope = header.scl_slope;
    info.intercept = std::isnan(header.scl_inter) ? 0 : header.scl_inter;
  }
  return info;
}

template <class Header>
std::unique_ptr<VolumeFile> open_with(const fs::path& named, const fs::path& header_path,
                                      std::span<const std::byte> bytes, bool swapped, Frame frame) {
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

  ArrayLayout layout = array_of(header);
  const bool single_file = NIFTI_ONEFILE(header);
  constexpr std::int64_t header_and_extension_flags = sizeof header + 4;
  const fs::path file = single_file ? header_path : pair_member(named, ".img", ".IMG");
  // Bare voxels may start like gzip by chance, so for an .img the name decides.
  const bool named_gzip = has_extension(file.native(), {".gz"});
  layout.compression = single_file || named_gzip ? compression_of(file) : Compression::none;
  layout.files = {file};
  layout.skip = std::max(static_cast<std::int64_t>(voxel_offset), single_file ? header_and_extension_flags : 0);
  layout.byte_order = swapped ? std::endian::big : std::endian::little;
  return open_array(describe(header), layout, frame);
}

} // namespace

std::unique_ptr<VolumeFile> open_nifti(const fs::path& path, Frame frame) {
  const fs::path header_path =
      has_extension(path.native(), {".img", ".img.gz"}) ? pair_member(path, ".hdr", ".HDR") : path;
  std::array<std::byte, sizeof(nifti_2_header)> start{};
  const auto bytes = std::span(start).first(open_bytes(header_path, 0, compression_of(header_path))->read(start));

  // A header starts with its own size, which tells both the version and the byte order.
  std::uint32_t size = 0;
  std::memcpy(&size, start.data(), sizeof size);
  for (const bool swapped : {false, true}) {
    const std::uint32_t header_bytes = swapped ? std::byteswap(size) : size;
    if (header_bytes == sizeof(nifti_1_header)) {
      return open_with<nifti_1_header>(path, header_path, bytes, swapped, frame);
    }
    if (header_bytes == sizeof(nifti_2_header)) {
      return open_with<nifti_2_header>(path, header_path, bytes, swapped, frame);
    }
  }
  throw FileError("it does not start with a NIfTI header");
}

} // namespace cubrick::io
