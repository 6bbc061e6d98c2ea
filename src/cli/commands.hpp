#pragma once

#include "core/text.hpp"

#include <cubrick/grow.hpp>
#include <cubrick/io.hpp>
#include <cubrick/sample.hpp>

#include <string>

namespace cubrick::cli {

constexpr std::string_view kLivePrefix = "live:";

/// For a file of bare voxels.
struct RawArguments {
  std::optional<Index3> size;
  std::optional<VoxelType> type;
  bool is_big_endian = false;
  Vec3d spacing{1, 1, 1};
  std::uint64_t offset = 0;
};

struct SliceArguments {
  Axis axis = Axis::z;
  std::optional<std::int64_t> index;
  /// Makes the slice oblique.
  std::optional<Vec3d> normal;
  std::optional<Vec3d> point;
  Interpolation interpolation = Interpolation::trilinear;
};

struct CertArguments {
  /// A table of points, segments, motions or seeds.
  std::string queries;
  std::string body;
  QueryOptions options;
  std::size_t count = 0;
  Occupied occupied;
  double point_radius = 0;
  GrowOptions growth;
};

/// The arguments of all commands. Each reads those that it declares.
struct Arguments {
  std::string source;
  std::string output;
  std::string name;
  std::string device = "auto";
  std::optional<Budget> budget;
  bool json = false;
  bool verbose = false;
  bool follow = false;
  double level = 0;
  ReadOptions reading;
  RawArguments raw;
  IsosurfaceOptions surface;
  SliceArguments slice;
  RenderOptions picture;
  CertArguments certs;

  [[nodiscard]] bool is_live() const { return source.starts_with(kLivePrefix); }
  /// Whether an option says how to read a volume file.
  [[nodiscard]] bool describes_file() const { return reading.frame || raw.size || raw.type; }
};

using Command = void (*)(const Arguments&);

void run_devices(const Arguments& arguments);
void run_info(const Arguments& arguments);
void run_convert(const Arguments& arguments);
void run_mesh(const Arguments& arguments);
void run_slice(const Arguments& arguments);
void run_render(const Arguments& arguments);
void run_share(const Arguments& arguments);
void run_certs_locate(const Arguments& arguments);
void run_certs_cover(const Arguments& arguments);
void run_certs_check(const Arguments& arguments);
void run_certs_grow(const Arguments& arguments);

} // namespace cubrick::cli
