#pragma once

#include <cubrick/view.hpp>

namespace cubrick::io {

/// Applies what ImageJ, OME or tifffile wrote in the first page's description: spacing, scaling and the
/// number of slices. `pixel_size` is that of the resolution tags. Throws FileError unless it is one volume.
void apply_tiff_description(std::string_view description, const Vec3d& pixel_size, VolumeInfo& info);

} // namespace cubrick::io
