#pragma once

#include "support/field.hpp"

#include <nifti1.h>

#include <cstring>
#include <string>

// One small volume as each format holds it.
namespace cubrick::test {

inline Field<std::int16_t> sample_field() { return Field<std::int16_t>::random({12, 10, 8}, 1, 1000, 4); }

inline std::string sample_voxels() {
  const Field<std::int16_t> field = sample_field();
  return {reinterpret_cast<const char*>(field.values.data()), 2 * field.values.size()};
}

/// `change` edits the header first.
template <class Change> std::string sample_nifti(Change change) {
  nifti_1_header header{};
  header.sizeof_hdr = sizeof header;
  std::ranges::copy(std::array<short, 4>{3, 12, 10, 8}, header.dim);
  std::ranges::copy(std::array<float, 4>{1, 0.5, 1, 2}, header.pixdim);
  header.datatype = DT_INT16;
  header.bitpix = 16;
  header.vox_offset = sizeof header + 4;
  std::memcpy(header.magic, "n+1", 4);
  change(header);
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) + std::string(4, '\0') + sample_voxels();
}

inline std::string sample_nifti() {
  return sample_nifti([](nifti_1_header&) {});
}

constexpr std::string_view kNrrdHeader = "NRRD0004\ntype: short\ndimension: 3\nsizes: 12 10 8\nendian: little\n"
                                         "spacings: 0.5 1 2\nencoding: raw\n\n";

constexpr std::string_view kMetaImageHeader =
    "ObjectType = Image\nNDims = 3\nDimSize = 12 10 8\nElementSpacing = 0.5 1 2\n"
    "ElementType = MET_SHORT\nElementDataFile = LOCAL\n";

/// Replaces every `from`.
inline std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result(text);
  for (std::size_t at = result.find(from); at != std::string::npos; at = result.find(from, at + to.size())) {
    result.replace(at, from.size(), to);
  }
  return result;
}

} // namespace cubrick::test
