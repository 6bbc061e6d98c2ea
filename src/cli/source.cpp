#include "cli/source.hpp"

#include "core/fail.hpp"

#include <cubrick/detail/parallel.hpp>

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

bool stays_where_it_is(const Lease& lease, std::string_view request) {
  return request == "auto" || (request == "cuda" && lease.view().device.is_cuda());
}

} // namespace

VolumeSource open_file(const Arguments& arguments) {
  const RawArguments& raw = arguments.raw;
  return raw.size && raw.type ? open_raw(arguments.source, {*raw.size, *raw.type, Affine::scaling(raw.spacing)},
                                         raw.offset, raw.is_big_endian ? std::endian::big : std::endian::little)
                              : open_volume(arguments.source, arguments.reading);
}

std::string device_for(const Arguments& arguments, Effort effort) {
  return arguments.device == "auto" && !effort.is_worth_a_gpu(detail::thread_count()) ? "cpu" : arguments.device;
}

Context context_for(const Arguments& arguments, Effort effort) {
  return Context(choose_device(device_for(arguments, effort)), arguments.budget);
}

void require_other_output(const Arguments& arguments) {
  if (std::error_code missing; std::filesystem::equivalent(arguments.source, arguments.output, missing)) {
    fail<InvalidArgument>("'{}' is the input: write to another file", arguments.output);
  }
}

Source::Source(const Arguments& arguments, const std::function<Effort(const VolumeInfo&)>& effort)
    : reader_(attach_if_live(arguments.source)), lease_(reader_ ? std::optional(reader_->lease()) : std::nullopt),
      volume_(lease_ ? VolumeSource(*lease_) : open_file(arguments)),
      context_(lease_ && stays_where_it_is(*lease_, arguments.device)
                   ? Context(lease_->view().device, arguments.budget)
                   : context_for(arguments, effort(volume_.info()))) {}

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
