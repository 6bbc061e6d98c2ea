#include "cli/progress_bar.hpp"
#include "cli/result.hpp"
#include "cli/source.hpp"
#include "core/vectors.hpp"

#include <cubrick/cert_io.hpp>

#include <fmt/compile.h>

namespace cubrick::cli {
namespace {

std::vector<Region> read_some_regions(const Arguments& arguments) {
  std::vector<Region> regions = read_regions(arguments.source);
  if (regions.empty()) {
    fail<FileError>("cannot use '{}': it has no region", arguments.source);
  }
  return regions;
}

CertSet set_for(const Arguments& arguments, const std::vector<Region>& regions, std::size_t queries, double weight) {
  return {context_for(arguments, Effort::to_query(regions.size(), queries, weight, arguments.certs.options.search)),
          regions};
}

template <class Row, class Member> Json column_of(const std::vector<Row>& rows, Member Row::* member) {
  return std::vector<Member>(std::from_range, rows | std::views::transform(member));
}

void append_row(std::string& text, std::int64_t whole, double real) {
  std::array<char, 64> row;
  text.append(row.data(), fmt::format_to(row.data(), FMT_COMPILE("\n{},{}"), whole, real));
}

void print_verdicts(const Arguments& arguments, const CertSet& set, const std::vector<CertVerdict>& verdicts) {
  Json json;
  std::string text = "certified,reach";
  if (arguments.json) {
    json = {{"certified", column_of(verdicts, &CertVerdict::certified)},
            {"reach", column_of(verdicts, &CertVerdict::reach)},
            {"region", column_of(verdicts, &CertVerdict::region)},
            {"face", column_of(verdicts, &CertVerdict::face)},
            {"vertex", column_of(verdicts, &CertVerdict::vertex)},
            {"device", to_string(set.context().device())}};
  } else {
    for (const CertVerdict& verdict : verdicts) {
      append_row(text, verdict.certified ? 1 : 0, verdict.reach);
    }
  }
  print_result(arguments, json, text);
}

Obstacles read_obstacles(const Arguments& arguments, Effort growing, Json& json) {
  const CertArguments& certs = arguments.certs;
  if (!arguments.is_live() && !arguments.describes_file() && is_scene_file(arguments.source)) {
    if (certs.occupied.level) {
      throw InvalidArgument("--level is for a volume, and these obstacles are shapes or points");
    }
    Scene scene = read_scene(arguments.source);
    if (certs.point_radius > 0 && scene.points.empty()) {
      throw InvalidArgument("--point-radius is for a point cloud, and these obstacles are shapes");
    }
    scene.point_radius = certs.point_radius;
    const Context context = context_for(arguments, growing);
    json["device"] = to_string(context.device());
    return {context, scene};
  }
  if (certs.point_radius > 0) {
    throw InvalidArgument("--point-radius is for a point cloud, and these obstacles are voxels");
  }
  const Source source(arguments, [&](const VolumeInfo& volume) {
    return Effort{growing.core_seconds + Effort::to_mesh(volume).core_seconds};
  });
  json["device"] = to_string(source.context().device());
  if (const std::optional<Lease>& lease = source.lease()) {
    json["version"] = lease->version();
  }
  ProgressBar bar("reading");
  return {source.context(), source.volume(), certs.occupied, {std::ref(bar)}};
}

Growth grow_from(std::span<const Vec3d> seeds, const Obstacles& obstacles, const GrowOptions& options) {
  Growth growth = obstacles.grow(seeds, options);
  if (growth.regions.empty()) {
    throw InvalidArgument("no seed is clear of the obstacles and within the bounds");
  }
  if (!growth.blocked.empty()) {
    fmt::print(stderr,
               "cubrick: {} seeds got no region, as they touch an obstacle or the bounds; the first is seed {}\n",
               growth.blocked.size(), growth.blocked.front());
  }
  return growth;
}

} // namespace

void run_certs_locate(const Arguments& arguments) {
  const std::vector<Region> regions = read_some_regions(arguments);
  const int dimension = regions.front().dimension;
  const std::vector<double> points = read_points(arguments.certs.queries, dimension);
  const CertSet set = set_for(arguments, regions, points.size() / dimension, 1);
  const std::vector<Location> places = set.locate(points, arguments.certs.options);
  Json json;
  std::string text = "region,margin";
  if (arguments.json) {
    json = {{"region", column_of(places, &Location::region)},
            {"margin", column_of(places, &Location::margin)},
            {"device", to_string(set.context().device())}};
  } else {
    for (const Location& place : places) {
      append_row(text, place.region, place.margin);
    }
  }
  print_result(arguments, json, text);
}

void run_certs_cover(const Arguments& arguments) {
  const std::vector<Region> regions = read_some_regions(arguments);
  const int dimension = regions.front().dimension;
  const std::vector<double> segments = read_segments(arguments.certs.queries, dimension);
  const CertSet set = set_for(arguments, regions, segments.size() / 2 / dimension, 2.5);
  print_verdicts(arguments, set, set.cover(segments, arguments.certs.options));
}

void run_certs_check(const Arguments& arguments) {
  const Body body(read_parts(arguments.certs.body));
  const std::vector<Motion> motions = read_motions(arguments.certs.queries);
  const CertSet set = set_for(arguments, read_some_regions(arguments), motions.size(), 6);
  const std::vector<CertVerdict> verdicts = set.certify(body, motions, arguments.certs.options);
  const auto is_unusable = [](const Motion& motion) { return !is_finite(motion.from.apply({}) + motion.to.apply({})); };
  if (const auto first = std::ranges::find_if(motions, is_unusable); first != motions.end()) {
    fmt::print(stderr,
               "cubrick: {} motions are not certified for a zero quaternion or a number that is not finite; the "
               "first is motion {}\n",
               std::ranges::count_if(motions, is_unusable), first - motions.begin());
  }
  print_verdicts(arguments, set, verdicts);
}

void run_certs_grow(const Arguments& arguments) {
  const CertArguments& certs = arguments.certs;
  require_other_output(arguments);
  const std::vector<Vec3d> seeds = certs.queries.empty() ? std::vector<Vec3d>() : read_seeds(certs.queries);
  Json json;
  const Obstacles obstacles = read_obstacles(arguments, Effort::to_grow(certs.count + seeds.size()), json);
  const Growth growth =
      certs.queries.empty() ? obstacles.grow(certs.count, certs.growth) : grow_from(seeds, obstacles, certs.growth);
  write_regions(arguments.output, growth.regions);
  std::size_t faces = 0;
  json["regions"] = growth.regions.size();
  json["blocked"] = growth.blocked;
  for (const auto& [region, seed] : std::views::zip(growth.regions, growth.seeds)) {
    faces += region.face_count();
    json["seeds"].push_back({seed.x, seed.y, seed.z});
  }
  json["faces"] = faces;
  print_result(
      arguments, json,
      fmt::format("{} regions with {} faces on {}", growth.regions.size(), faces, json["device"].get<std::string>()));
}

} // namespace cubrick::cli
