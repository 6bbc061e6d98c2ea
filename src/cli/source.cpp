#include "cli/source.hpp"

#include <cubrick/io.hpp>

namespace cubrick::cli {
namespace {

std::optional<LiveReader> attach_if_live(std::string_view source) {
  // A script may start the publisher and the reader together.
  constexpr std::chrono::seconds head_start{1};
  if (!source.starts_with(kLivePrefix)) {
    return std::nullopt;
  }
  return LiveReader(source.substr(kLivePrefix.size()), head_start);
}

Device pick_device(std::string_view request, const std::optional<Lease>& lease, std::string_view automatic) {
  if (lease && (request == "auto" || (request == "cuda" && lease->view().device.is_cuda()))) {
    return lease->view().device;
  }
  return choose_device(request == "auto" ? automatic : request);
}

} // namespace

Source::Source(const Arguments& arguments, std::string_view automatic)
    : reader_(attach_if_live(arguments.source)), lease_(reader_ ? std::optional(reader_->lease()) : std::nullopt),
      context_(pick_device(arguments.device, lease_, automatic), arguments.budget),
      volume_(lease_ ? VolumeSource(*lease_) : open_volume(arguments.source)) {}

bool Source::advance(const std::stop_token& stop) {
  constexpr std::chrono::milliseconds between_looks{50};
  const Version seen = lease_ ? lease_->version() : 0;
  lease_.reset(); // Or the publisher would need a third copy.
  while (reader_ && !lease_ && !stop.stop_requested()) {
    lease_ = reader_->wait_newer(seen, between_looks);
  }
  if (lease_) {
    volume_ = *lease_;
  }
  return lease_.has_value();
}

} // namespace cubrick::cli
