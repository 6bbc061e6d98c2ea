#include "cli/commands.hpp"

#include "cli/source.hpp"
#include "core/fail.hpp"

#include <cubrick/io.hpp>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <semaphore.h>

#include <csignal>

namespace cubrick::cli {
namespace {

using Json = nlohmann::ordered_json;

void print_result(const Arguments& arguments, const Json& json, const std::string& text) {
  fmt::print("{}\n", arguments.json ? json.dump(-1, ' ', false, Json::error_handler_t::replace) : text);
  if (std::fflush(stdout) != 0) {
    fail<FileError>("cannot write to standard output: {}", errno_text());
  }
}

template <class T> std::array<T, 3> as_array(const Vec3<T>& v) { return {v.x, v.y, v.z}; }

std::string gibibytes(std::uint64_t bytes) { return fmt::format("{:.1f} GiB", static_cast<double>(bytes) / (1 << 30)); }

class Stopwatch {
public:
  /// Seconds since the last lap or the start.
  double lap() {
    const auto before = std::exchange(last_, std::chrono::steady_clock::now());
    return std::chrono::duration<double>(last_ - before).count();
  }

private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

/// From its construction on, SIGINT and SIGTERM end wait() and no longer the process.
class Interruption {
public:
  Interruption() {
    sem_init(&interrupted, 0, 0);
    for (const int number : {SIGINT, SIGTERM}) {
      std::ignore = std::signal(number, [](int) { sem_post(&interrupted); });
    }
  }

  static void wait() {
    while (sem_wait(&interrupted) != 0) {
    }
  }

private:
  static inline sem_t interrupted;
};

std::string explain_empty(const Source& source, double level) {
  const std::optional<ValueRange> range = value_range(source.context(), source.view());
  const Index3 size = source.view().info.size;
  if (range && range->min < level && level <= range->max && std::min({size.x, size.y, size.z}) == 1) {
    return "the volume is one voxel thick, and has a surface only with --close";
  }
  return range
             ? fmt::format("no cell crosses level {}, and the values run from {} to {}", level, range->min, range->max)
             : "no voxel is finite";
}

} // namespace

void run_devices(const Arguments& arguments) {
  constexpr std::string_view row = "{:<8} {:<32} {:>10} {:>10}  {}";
  Json list = Json::array();
  std::string text = fmt::format(row, "DEVICE", "NAME", "MEMORY", "AVAILABLE", "FIT");
  for (DeviceInfo& info : devices()) {
    std::uint64_t available = 0;
    try {
      available = info.fit.ok ? available_memory(info.device) : 0;
    } catch (const Error& error) { // Another process has it to itself, or has filled it.
      info.fit = {false, error.what()};
    }
    list.push_back({{"device", to_string(info.device)},
                    {"kind", info.device.is_cuda() ? "cuda" : "cpu"},
                    {"name", info.name},
                    {"total_memory", info.total_memory},
                    {"available_memory", available},
                    {"fit", info.fit.ok},
                    {"reason", info.fit.reason}});
    text += '\n' + fmt::format(row, to_string(info.device), info.name, gibibytes(info.total_memory),
                               gibibytes(available), info.fit.ok ? "yes" : "no: " + info.fit.reason);
  }
  const Verdict cuda = cuda_status();
  text += cuda.ok ? "" : "\nCUDA is not available: " + cuda.reason;
  print_result(arguments, {{"devices", list}, {"cuda", {{"available", cuda.ok}, {"reason", cuda.reason}}}}, text);
}

void run_info(const Arguments& arguments) {
  const Source source(arguments, "cpu"); // One pass over a file is not worth starting a GPU for.
  const VolumeInfo& info = source.view().info;
  const auto& rows = info.index_to_world.rows;
  const std::optional<ValueRange> range = value_range(source.context(), source.view());
  Json json{{"size", as_array(info.size)},
            {"dtype", to_string(info.type)},
            {"spacing", as_array(info.index_to_world.spacing())},
            {"index_to_world", {rows[0], rows[1], rows[2], {0.0, 0.0, 0.0, 1.0}}},
            {"space", to_string(info.space)},
            {"slope", info.slope},
            {"intercept", info.intercept},
            {"min", range ? Json(range->min) : Json()},
            {"max", range ? Json(range->max) : Json()}};
  std::string text =
      fmt::format("size            {}\ntype            {}\nvalues          {}\nspacing         {:g}\n"
                  "space           {}\nindex to world  {:12g}\n                {:12g}\n                {:12g}",
                  fmt::join(as_array(info.size), " x "), to_string(info.type),
                  range ? fmt::format("{:g} to {:g}", range->min, range->max) : "none is finite",
                  fmt::join(as_array(info.index_to_world.spacing()), " x "), to_string(info.space),
                  fmt::join(rows[0], " "), fmt::join(rows[1], " "), fmt::join(rows[2], " "));
  if (const std::optional<Version> version = source.version()) {
    json["version"] = *version;
    json["device"] = to_string(source.view().device);
    text += fmt::format("\nlive            version {} on {}", *version, to_string(source.view().device));
  }
  print_result(arguments, json, text);
}

void run_mesh(const Arguments& arguments) {
  Stopwatch stopwatch;
  std::optional<Source> source(std::in_place, arguments, "auto");
  const std::string device = to_string(source->context().device());
  const double read = stopwatch.lap();
  const Mesh mesh = isosurface(source->context(), source->view(), arguments.level, arguments.surface);
  const double extract = stopwatch.lap();
  const std::string note = mesh.triangles.empty() ? explain_empty(*source, arguments.level) : "";
  source.reset(); // Ends a lease before the slow part.
  write_mesh(arguments.output, mesh);
  const double write = stopwatch.lap();

  if (!note.empty()) {
    fmt::print(stderr, "cubrick: the mesh is empty: {}\n", note);
  }
  print_result(arguments,
               {{"vertices", mesh.vertices.size()},
                {"triangles", mesh.triangles.size()},
                {"device", device},
                {"seconds", {{"read", read}, {"extract", extract}, {"write", write}}}},
               fmt::format("{} vertices and {} triangles on {} (read {:.1f} ms, extract {:.1f} ms, write {:.1f} ms)",
                           mesh.vertices.size(), mesh.triangles.size(), device, 1e3 * read, 1e3 * extract,
                           1e3 * write));
}

void run_share(const Arguments& arguments) {
  LiveName name(arguments.name);
  const Context context(choose_device(arguments.device));
  // Read on the host, so that a GPU holds only the published copy.
  const Publisher publisher(context, std::move(name), read_volume(Context(Device::cpu()), arguments.source).view());

  const Interruption interruption;
  const VolumeInfo& info = publisher.info();
  print_result(arguments,
               {{"name", arguments.name},
                {"size", as_array(info.size)},
                {"dtype", to_string(info.type)},
                {"device", to_string(context.device())}},
               fmt::format("live:{} is ready: {} {} on {}", arguments.name, fmt::join(as_array(info.size), "x"),
                           to_string(info.type), to_string(context.device())));
  Interruption::wait();
}

} // namespace cubrick::cli
