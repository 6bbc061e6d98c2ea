#include <cubrick/live.hpp>

#include "share/fork.hpp"
#include "share/rendezvous.hpp"
#include "share/shared_memory.hpp"
#include "share/subscription.hpp"

namespace cubrick {
namespace {

using Clock = share::Subscription::Clock;

/// Longer timeouts would overflow the clock.
constexpr LiveReader::Timeout kLongestWait = std::chrono::years(50);

Clock::time_point deadline_after(LiveReader::Timeout timeout) {
  const LiveReader::Timeout bounded = timeout.count() > 0 ? std::min(timeout, kLongestWait) : LiveReader::Timeout{};
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(bounded);
}

} // namespace

LiveReader::LiveReader(std::string_view name, Timeout wait) {
  const Clock::time_point deadline = deadline_after(wait);
  Descriptor socket = share::connect_to(name);
  for (; !socket; socket = share::connect_to(name)) {
    if (Clock::now() >= deadline) {
      fail<LiveError>("no live volume is named '{}' in '{}': start its publisher first", name,
                      share::runtime_directory());
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  subscription_ = share::make_process_local<share::Subscription>(name, std::move(socket));
}

const VolumeInfo& LiveReader::info() const { return share::usable(subscription_, "reader").info(); }
Device LiveReader::device() const { return share::usable(subscription_, "reader").device(); }
bool LiveReader::publisher_alive() const { return share::usable(subscription_, "reader").publisher_alive(); }

Lease LiveReader::lease() const { return wait_newer(0); }

Lease LiveReader::wait_newer(Version seen) const {
  for (;;) {
    if (std::optional<Lease> lease = wait_newer(seen, kLongestWait)) {
      return std::move(*lease);
    }
  }
}

std::optional<Lease> LiveReader::wait_newer(Version seen, Timeout timeout) const {
  const auto grant = share::usable(subscription_, "reader").acquire(seen, deadline_after(timeout));
  if (!grant) {
    return std::nullopt;
  }
  Lease lease; // From here on, an exception releases the grant.
  lease.subscription_ = subscription_;
  lease.ticket_ = grant->ticket;
  lease.copy_ = grant->copy;
  share::KnownCopy& copy = *lease.copy_;
  if (const std::scoped_lock lock(copy.mapping_mutex); !copy.voxels) {
    copy.voxels = map_shared(device(), copy.voxel_descriptor, info().bytes());
    copy.voxel_descriptor.close();
  }
  lease.version_ = copy.ledger->version;
  lease.view_ = {info(), copy.voxels.get(), info().dense_strides(), device()};
  return lease;
}

Lease& Lease::operator=(Lease&& other) noexcept {
  Lease taken(std::move(other));
  std::swap(subscription_, taken.subscription_);
  std::swap(copy_, taken.copy_);
  std::swap(ticket_, taken.ticket_);
  std::swap(version_, taken.version_);
  std::swap(view_, taken.view_);
  return *this;
}

Lease::~Lease() {
  if (!subscription_ || subscription_->inherited()) {
    return;
  }
  try {
    finish_device_work(view_.device);
  } catch (const Error&) { // NOLINT(bugprone-empty-catch): a lost device reads nothing
  }
  subscription_->release(ticket_);
}

std::uint64_t Lease::publisher_id() const {
  share::usable(subscription_, "lease");
  return copy_->ledger->publisher_id;
}

Lease::operator VolumeSource() const {
  share::usable(subscription_, "lease");
  return {view_, copy_->ledger->ranges()};
}

std::vector<Box> Lease::changed_since(Version earlier) const {
  const VolumeInfo& info = share::usable(subscription_, "lease").info();
  return BrickGrid(info.size).newer_than(copy_->ledger->stamps(), earlier);
}

} // namespace cubrick
