#include "cli/commands.hpp"

#include "cli/interruption.hpp"
#include "cli/progress_bar.hpp"
#include "cli/result.hpp"
#include "cli/source.hpp"
#include "core/byte_size.hpp"

#include <fmt/format.h>

#include <sstream>

namespace cubrick::cli {
namespace {

Json json_of(const DeviceInfo& info, std::uint64_t available) {
  Json json{{"device", to_string(info.device)},
            {"kind", info.device.is_cuda() ? "cuda" : "cpu"},
            {"name", info.name},
            {"total_memory", info.total_memory},
            {"available_memory", available},
            {"fit", info.fit.ok},
            {"reason", info.fit.reason},
            {"processors", info.processors}};
  json.update(info.device.is_cuda() ? Json{{"uuid", to_string(info.uuid)},
                                           {"compute_capability", info.compute_capability},
                                           {"driver_version", info.driver_version},
                                           {"runtime_version", info.runtime_version},
                                           {"integrated", info.integrated}}
                                    : Json{{"vector_instructions", info.vector_instructions}});
  return json;
}

std::optional<ValueRange> range_of(const Source& source) {
  ProgressBar bar("reading");
  return value_range(source.context(), source.volume(), {std::ref(bar)});
}

} // namespace

void run_devices(const Arguments& arguments) {
  constexpr std::string_view row = "{:<7} {:<{}}  {:>10} {:>10} {:>10}  {:<10} {}";
  std::vector<DeviceInfo> all = devices();
  const std::size_t width =
      std::ranges::max(all, {}, [](const DeviceInfo& info) { return info.name.size(); }).name.size();
  Json list = Json::array();
  std::string table = fmt::format(row, "DEVICE", "NAME", width, "MEMORY", "AVAILABLE", "PROCESSORS", "CODE", "FIT");
  std::ostringstream details;
  Verdict cuda = cuda_status();
  bool has_working_gpu = false;
  for (DeviceInfo& info : all) {
    std::uint64_t available = 0;
    try {
      available = info.fit.ok ? available_memory(info.device) : 0;
      finish(info.device);
      has_working_gpu = has_working_gpu || (info.device.is_cuda() && info.fit.ok);
    } catch (const Error& error) { // Another process has it to itself, or has filled it.
      info.fit = {false, error.what()};
      cuda = info.fit;
    }
    list.push_back(json_of(info, available));
    table += '\n' + fmt::format(row, to_string(info.device), info.name, width, readable_size(info.total_memory),
                                readable_size(available), info.processors,
                                info.device.is_cuda() ? fmt::format("sm_{}", info.compute_capability)
                                                      : info.vector_instructions,
                                info.fit.ok ? "yes" : "no: " + info.fit.reason);
    details << "\n\n" << info;
  }
  cuda = has_working_gpu ? Verdict{true, ""} : cuda;
  const std::string verdict = cuda.ok ? "CUDA is available" : "CUDA is not available: " + cuda.reason;
  print_result(arguments, {{"devices", list}, {"cuda", {{"available", cuda.ok}, {"reason", cuda.reason}}}},
               fmt::format("{}{}\n\n{}", table, arguments.verbose ? details.str() : "", verdict));
}

void run_info(const Arguments& arguments) {
  const Source source(arguments, Effort::to_scan);
  Outcome outcome = info_outcome(source.volume().info(), range_of(source));
  if (const std::optional<Lease>& lease = source.lease()) {
    outcome.json["version"] = lease->version();
    outcome.json["device"] = to_string(lease->view().device);
    outcome.text +=
        fmt::format("\nlive            version {} on {}", lease->version(), to_string(lease->view().device));
  }
  print_outcome(arguments, outcome);
}

void run_share(const Arguments& arguments) {
  LiveName name(arguments.name);
  const Context context(choose_device(arguments.device), arguments.budget);
  const Publisher publisher = [&] {
    ProgressBar bar("loading");
    return Publisher(context, std::move(name), open_file(arguments), {std::ref(bar)});
  }();
  context.release_cached_memory();
  if (!publisher.notice().empty()) {
    fmt::print(stderr, "cubrick: {}\n", publisher.notice());
  }

  Interruption interruption;
  const VolumeInfo& info = publisher.info();
  print_result(arguments,
               {{"name", arguments.name},
                {"size", as_array(info.size)},
                {"dtype", to_string(info.type)},
                {"device", to_string(publisher.device())}},
               fmt::format("live:{} is ready: {} {} on {}", arguments.name, fmt::join(as_array(info.size), "x"),
                           to_string(info.type), to_string(publisher.device())));
  interruption.wait();
}

} // namespace cubrick::cli
