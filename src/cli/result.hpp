#pragma once

#include "cli/commands.hpp"
#include "core/fail.hpp"

#include <nlohmann/json.hpp>

namespace cubrick::cli {

using Json = nlohmann::ordered_json;

struct Outcome {
  Json json;
  std::string text;
  /// For standard error, once the progress bar is gone.
  std::string remark;
};

template <class T> std::array<T, 3> as_array(const Vec3<T>& v) { return {v.x, v.y, v.z}; }

/// One line, or for `info` and `devices` a few, on standard output.
void print_result(const Arguments& arguments, const Json& json, const std::string& text);
void print_outcome(const Arguments& arguments, const Outcome& outcome);

Outcome info_outcome(const VolumeInfo& info, const std::optional<ValueRange>& range);
/// Only an empty mesh calls `find_range`, to explain itself.
Outcome mesh_outcome(const SurfaceReport& report, const Context& context, const VolumeInfo& info, double level,
                     const std::function<std::optional<ValueRange>()>& find_range);

} // namespace cubrick::cli
