#include "cli/source.hpp"

#include <cubrick/io.hpp>

namespace cubrick::cli {
namespace {

std::optional<Lease> lease_if_live(std::string_view source) {
  constexpr std::string_view prefix = "live:";
  // A script may start the publisher and the reader together.
  constexpr std::chrono::seconds head_start{1};
  if (!source.starts_with(prefix)) {
    return std::nullopt;
  }
  return LiveReader(source.substr(prefix.size()), head_start).lease();
}

Device pick_device(std::string_view request, const std::optional<Lease>& lease, std::string_view automatic) {
  if (lease && (request == "auto" || (request == "cuda" && lease->view().device.is_cuda()))) {
    return lease->view().device;
  }
  return choose_device(request == "auto" ? automatic : request);
}

} // namespace

Source::Source(const Arguments& arguments, std::string_view automatic)
    : lease_(lease_if_live(arguments.source)),
      context_(pick_device(arguments.device, lease_, automatic), arguments.budget),
      volume_(lease_ ? lease_->view() : open_volume(arguments.source)) {}

} // namespace cubrick::cli
