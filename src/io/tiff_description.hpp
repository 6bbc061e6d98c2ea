#pragma once

#include "io/frames.hpp"

#include <cubrick/view.hpp>

#include <string>

// What ImageJ, OME or tifffile wrote in the description of a TIFF's first page.
namespace cubrick::io {

struct FirstPage {
  std::int64_t pixels;
  std::int64_t samples;
  /// As the resolution tags give it.
  Vec3d pixel_size;
  std::string software;
};

/// Consecutive planes of a series, in consecutive directories of a file.
struct PlaneRun {
  std::int64_t first_plane;
  std::int64_t count;
  std::int64_t first_directory;
  /// Empty for the file that has the description.
  std::string file;
};

/// Planes of one size, which make one volume or several.
struct TiffSeries {
  /// All but its size and type.
  VolumeInfo info;
  /// In each pixel.
  std::int64_t samples = 1;
  /// Of the planes, with z among them. Empty if each page is a slice.
  FileAxes axes;
  /// In order. Empty if the planes are the pages.
  std::vector<PlaneRun> runs;
  /// Whether a lone page may be followed by the bare pixels of all other planes.
  bool may_be_contiguous = false;
};

bool is_ome(std::string_view description);
bool is_known_description(std::string_view description);

/// At least one. A description of no known kind gives the pages as slices.
std::vector<TiffSeries> parse_tiff_description(std::string_view description, const FirstPage& page);
std::vector<TiffSeries> parse_ome(std::string_view xml, const FirstPage& page);

} // namespace cubrick::io
