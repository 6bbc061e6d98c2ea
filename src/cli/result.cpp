#include "cli/result.hpp"

#include <fmt/format.h>

#include <iostream>

namespace cubrick::cli {
namespace {

std::string explain_empty(const Index3& size, double level, const std::optional<ValueRange>& range) {
  if (range && range->min < level && level <= range->max && std::min({size.x, size.y, size.z}) == 1) {
    return "the volume is one voxel thick, and has a surface only with --close";
  }
  return range
             ? fmt::format("no cell crosses level {}, and the values run from {} to {}", level, range->min, range->max)
             : "no voxel is finite";
}

} // namespace

void print_result(const Arguments& arguments, const Json& json, const std::string& text) {
  fmt::print("{}\n", arguments.json ? json.dump(-1, ' ', false, Json::error_handler_t::replace) : text);
  if (std::fflush(stdout) != 0) {
    fail<FileError>("cannot write to standard output: {}", errno_text());
  }
}

void print_outcome(const Arguments& arguments, const Outcome& outcome) {
  if (!outcome.remark.empty()) {
    std::cerr << fmt::format("cubrick: {}\n", outcome.remark);
  }
  print_result(arguments, outcome.json, outcome.text);
}

Outcome info_outcome(const VolumeInfo& info, const std::optional<ValueRange>& range) {
  const auto& rows = info.index_to_world.rows;
  const Json json{{"size", as_array(info.size)},
                  {"dtype", to_string(info.type)},
                  {"spacing", as_array(info.index_to_world.spacing())},
                  {"index_to_world", {rows[0], rows[1], rows[2], {0.0, 0.0, 0.0, 1.0}}},
                  {"space", to_string(info.space)},
                  {"unit", to_string(info.unit)},
                  {"slope", info.slope},
                  {"intercept", info.intercept},
                  {"min", range ? Json(range->min) : Json()},
                  {"max", range ? Json(range->max) : Json()}};
  const std::string text =
      fmt::format("size            {}\ntype            {}\nvalues          {}\nspacing         {:g}{}\n"
                  "space           {}\nindex to world  {:12g}\n                {:12g}\n                {:12g}",
                  fmt::join(as_array(info.size), " x "), to_string(info.type),
                  range ? fmt::format("{:g} to {:g}", range->min, range->max) : "none is finite",
                  fmt::join(as_array(info.index_to_world.spacing()), " x "),
                  info.unit == Unit::none ? "" : fmt::format(" {}", to_string(info.unit)), to_string(info.space),
                  fmt::join(rows[0], " "), fmt::join(rows[1], " "), fmt::join(rows[2], " "));
  return {json, text, ""};
}

Outcome mesh_outcome(const SurfaceReport& report, const Context& context, const VolumeInfo& info, double level,
                     const std::function<std::optional<ValueRange>()>& find_range) {
  const std::string device = to_string(context.device());
  const double read = report.stream.read_seconds;
  const double extract = report.stream.compute_seconds;
  const double write = report.stream.write_seconds;
  return {{{"vertices", report.vertices},
           {"triangles", report.triangles},
           {"device", device},
           {"seconds", {{"read", read}, {"extract", extract}, {"write", write}}},
           {"chunks", report.stream.chunks},
           {"budget", context.budget()},
           {"peak_memory", context.memory_use().peak}},
          fmt::format("{} vertices and {} triangles on {} (read {:.1f} ms, extract {:.1f} ms, write {:.1f} ms)",
                      report.vertices, report.triangles, device, 1e3 * read, 1e3 * extract, 1e3 * write),
          report.triangles == 0 ? "the mesh is empty: " + explain_empty(info.size, level, find_range()) : ""};
}

} // namespace cubrick::cli
