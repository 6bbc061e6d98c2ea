#pragma once

#include <cubrick/io.hpp>

#include <string>

namespace cubrick::io {

struct VolumeHeader {
  std::string bytes;
  /// The volume as the file will hold it. Where that has lost the slope and intercept, the voxels are to be scaled.
  VolumeInfo info;
};

VolumeHeader header_for(const VolumeInfo& info, VolumeFormat format);

} // namespace cubrick::io
