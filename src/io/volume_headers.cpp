#include "io/volume_headers.hpp"

#include "core/fail.hpp"
#include "core/vectors.hpp"
#include "io/npy.hpp"
#include "io/units.hpp"
#include "volume/world.hpp"

#include <nifti2_io.h>

#include <cstring>

namespace cubrick::io {
namespace {

VolumeInfo with_scale_applied(VolumeInfo info) {
  info.type = info.slope != 1 || info.intercept != 0 ? VoxelType::float64 : info.type;
  info.slope = 1;
  info.intercept = 0;
  return info;
}

/// It has only metres, millimetres and micrometres.
VolumeInfo in_nifti_unit(VolumeInfo info) {
  if (info.unit != Unit::none && info.unit != Unit::metre) {
    const Unit unit = info.unit <= Unit::micrometre ? Unit::micrometre : Unit::millimetre;
    scale_world(info.index_to_world, Vec3d{1, 1, 1} * (nanometres_in(info.unit) / nanometres_in(unit)));
    info.unit = unit;
  }
  return info;
}

double single(double number) { return static_cast<float>(number); }

/// The first version has 16-bit sizes, and 32-bit floats that must keep each place to a hundredth of a voxel.
bool fits_nifti_1(const VolumeInfo& info) {
  const Affine to_index = info.index_to_world.inverse();
  const std::array<double, 4> reach{static_cast<double>(info.size.x), static_cast<double>(info.size.y),
                                    static_cast<double>(info.size.z), 1};
  double shift = 0;
  for (int row = 0; row < 3; ++row) {
    for (const auto& [entry, most] : std::views::zip(info.index_to_world.rows[row], reach)) {
      shift += std::abs(single(entry) - entry) * most * length(to_index.column(row));
    }
  }
  return std::ranges::max(reach) <= INT16_MAX && shift <= 0.01;
}

bool is_sheared(const Affine& matrix) {
  const Vec3d lengths = matrix.spacing();
  return std::ranges::any_of(std::array{0, 1, 2}, [&](int axis) {
    const int next = (axis + 1) % 3;
    return std::abs(dot(matrix.column(axis), matrix.column(next))) > 1e-5 * lengths[axis] * lengths[next];
  });
}

template <class Header> std::string nifti_header(const VolumeInfo& info, std::string_view magic) {
  constexpr std::array types{DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_UINT32, DT_FLOAT32, DT_FLOAT64};
  const auto set = []<class T>(T& field, auto value) { field = static_cast<T>(value); };
  nifti_dmat44 matrix{};
  Header header{};
  for (const auto& [row, stored] : std::views::enumerate(std::array{header.srow_x, header.srow_y, header.srow_z})) {
    std::ranges::copy(info.index_to_world.rows[row], matrix.m[row]);
    std::ranges::copy(info.index_to_world.rows[row], stored);
  }
  std::array<double, 6> pose{};
  std::array<double, 4> pixdim{};
  auto& [b, c, d, x, y, z] = pose;
  auto& [handedness, dx, dy, dz] = pixdim;
  nifti_dmat44_to_quatern(matrix, &b, &c, &d, &x, &y, &z, &dx, &dy, &dz, &handedness);
  for (const auto& [field, value] : std::views::zip(std::array{&header.quatern_b, &header.quatern_c, &header.quatern_d,
                                                               &header.qoffset_x, &header.qoffset_y, &header.qoffset_z},
                                                    pose)) {
    set(*field, value);
  }
  std::ranges::fill(header.pixdim, 1);
  std::ranges::copy(pixdim, header.pixdim);
  std::ranges::copy(std::array<std::int64_t, 8>{3, info.size.x, info.size.y, info.size.z, 1, 1, 1, 1}, header.dim);
  header.sizeof_hdr = sizeof header;
  std::ranges::copy(magic, header.magic);
  set(header.vox_offset, sizeof header + 4);
  set(header.datatype, types.at(std::to_underlying(info.type)));
  set(header.bitpix, 8 * voxel_bytes(info.type));
  set(header.scl_slope, info.slope);
  set(header.scl_inter, info.intercept);
  set(header.sform_code, info.space == Space::none ? NIFTI_XFORM_ALIGNED_ANAT : NIFTI_XFORM_SCANNER_ANAT);
  set(header.qform_code, is_sheared(info.index_to_world) ? NIFTI_XFORM_UNKNOWN : header.sform_code); // It has no shear.
  set(header.xyzt_units, std::ranges::find(kNiftiUnits, info.unit) - kNiftiUnits.begin());
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) + std::string(4, '\0');
}

std::string nrrd_header(const VolumeInfo& info) {
  const auto vector = [&](int column) {
    const Vec3d v = info.index_to_world.column(column) + Vec3d{}; // The sum has no negative zero.
    return fmt::format("({},{},{})", v.x, v.y, v.z);
  };
  const std::string_view floating = info.type == VoxelType::float32 ? "float" : "double";
  return fmt::format("NRRD0004\ntype: {}\ndimension: 3\n{}\nsizes: {} {} {}\nspace directions: {} {} {}\n"
                     "kinds: domain domain domain\nendian: little\nencoding: gzip\nspace origin: {}\n{}\n",
                     info.type < VoxelType::float32 ? cubrick::to_string(info.type) : floating,
                     info.space == Space::none ? "space dimension: 3" : "space: left-posterior-superior", info.size.x,
                     info.size.y, info.size.z, vector(0), vector(1), vector(2), vector(3),
                     info.unit == Unit::none
                         ? ""
                         : fmt::format("space units: \"{0}\" \"{0}\" \"{0}\"\n", cubrick::to_string(info.unit)));
}

} // namespace

VolumeHeader header_for(const VolumeInfo& info, VolumeFormat format) {
  if (format == VolumeFormat::npy) {
    const VoxelType type = with_scale_applied(info).type;
    return {format_npy_header(type, std::array{info.size.z, info.size.y, info.size.x}), {info.size, type}};
  }
  if (format == VolumeFormat::nrrd) {
    const VolumeInfo saved = with_scale_applied(in_space(info, Space::lps));
    return {nrrd_header(saved), saved};
  }
  VolumeInfo saved = in_nifti_unit(in_space(info, Space::ras));
  if (single(saved.slope) != saved.slope || single(saved.intercept) != saved.intercept) {
    saved = with_scale_applied(saved);
  }
  std::string bytes = fits_nifti_1(saved) ? nifti_header<nifti_1_header>(saved, "n+1")
                                          : nifti_header<nifti_2_header>(saved, {"n+2\0\r\n\032\n", 8});
  saved.space = Space::ras;
  return {std::move(bytes), saved};
}

} // namespace cubrick::io
