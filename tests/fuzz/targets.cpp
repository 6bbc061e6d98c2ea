#include "fuzz/targets.hpp"

#include "cert_io/formats.hpp"
#include "io/slice_names.hpp"
#include "io/tiff_description.hpp"
#include "io/volume_file.hpp"
#include "support/files.hpp"

#include <functional>
#include <map>
#include <ranges>

namespace cubrick::test {
namespace {

using namespace io;

void require(bool condition) {
  if (!condition) {
    throw std::logic_error("a parser accepted its input, and gave a result that cannot be");
  }
}

/// The input is also its own data file, under the names "1" and "2".
template <auto kOpen> void read_volume_from(std::string_view bytes) {
  constexpr std::int64_t most_bytes = 1 << 20;
  static const TemporaryDirectory directory;
  const std::filesystem::path path = directory.write("1", bytes);
  std::error_code exists;
  std::filesystem::create_symlink(path, directory / "2", exists);
  const std::unique_ptr<VolumeFile> file = kOpen(path, bytes.size() % 3 == 0 ? Frame(1) : Frame());
  const VolumeInfo& info = file->info();
  std::vector<std::byte> layer(info.bytes() <= most_bytes ? info.dense_strides().z : 0);
  for (std::int64_t z = 0; z < info.size.z && !layer.empty(); ++z) {
    file->read(layer);
  }
}

void read_table(std::string_view bytes) {
  const bool has_poses = bytes.size() % 2 == 0;
  const Columns columns = has_poses ? Columns{"xyz", "xyzw"} : Columns{"xyz"};
  require(parse_table(bytes, columns).size() % (has_poses ? 7 : 3) == 0);
}

void read_regions(std::string_view bytes) {
  const std::string saved = format_region_yaml(parse_region_yaml(bytes));
  try {
    require(format_region_yaml(parse_region_yaml(saved)) == saved);
  } catch (const Error&) {
    require(false);
  }
}

void order_names(std::string_view bytes) {
  const std::vector<std::string> names(
      std::from_range, split(bytes, "/") | std::views::transform([](auto name) { return std::string(name); }));
  require(names.size() < 2 || std::ranges::is_permutation(in_slice_order(names).names, names));
}

} // namespace

bool feed_parser(std::string_view target, std::string_view bytes) {
  static const std::map<std::string_view, std::function<void(std::string_view)>> parsers{
      {"nifti", read_volume_from<open_nifti>},
      {"nrrd", read_volume_from<open_nrrd>},
      {"metaimage", read_volume_from<open_metaimage>},
      {"tiff", read_volume_from<open_tiff>},
      {"npy",
       [](auto text) { text.size() % 8 == 4 ? void(parse_npy_table(text, 3)) : read_volume_from<open_npy>(text); }},
      {"tiff-description",
       [](auto text) { require(!parse_tiff_description(text, {120, 1, {1, 1, 1}, "tifffile.py"}).empty()); }},
      {"slice-names", order_names},
      {"table", read_table},
      {"regions", read_regions},
      {"scene", parse_scene_yaml},
      {"cdd", [](auto text) { std::ignore = parse_cdd(text, text.size() % 2 == 0); }},
      {"obj", parse_obj}};
  try {
    parsers.at(target)(bytes);
    return true;
  } catch (const Error&) {
    return false;
  }
}

} // namespace cubrick::test
