#include "share/subscription.hpp"

#include "core/fail.hpp"
#include "share/shared_memory.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>

namespace cubrick::share {
namespace {

/// How long a publisher may take over an answer that it owes.
constexpr std::chrono::seconds kPatience{30};
constexpr std::chrono::seconds kGrace{1};

[[noreturn]] void fail_silent(std::string_view name) {
  fail<LiveError>("the publisher of '{}' has not answered for {} s: it is stopped or still loading", name,
                  kPatience.count());
}

std::shared_ptr<KnownCopy> accept_offer(std::vector<Descriptor>& descriptors) {
  if (descriptors.size() != 2) {
    fail<LiveError>(
        "this process has too many open files to take the publisher's memory: raise 'ulimit -n' and attach again");
  }
  const auto map_ledger = [&](std::size_t bytes) {
    return std::reinterpret_pointer_cast<const Ledger>(map_shared(Device::cpu(), descriptors[0], bytes));
  };
  const VolumeInfo info = map_ledger(sizeof(Ledger))->info;
  info.validate();
  auto copy = std::make_shared<KnownCopy>();
  copy->ledger = map_ledger(Ledger::bytes_for(info));
  copy->voxel_descriptor = std::move(descriptors[1]);
  return copy;
}

Device find_device(const Ledger& ledger, std::string_view name) {
  if (ledger.device_kind == DeviceKind::cpu) {
    return Device::cpu();
  }
  for (const DeviceInfo& candidate : devices()) {
    if (candidate.device.is_cuda() && candidate.uuid == ledger.gpu) {
      return candidate.device;
    }
  }
  const Verdict status = cuda_status();
  fail<LiveError>("cannot attach to '{}': it is on {}, which this process does not see: {}", name,
                  to_string(ledger.gpu), status.ok ? "add it to CUDA_VISIBLE_DEVICES" : status.reason);
}

} // namespace

Subscription::Subscription(std::string_view name, Descriptor socket) : name_(name), socket_(std::move(socket)) {
  pollfd watched{socket_.get(), POLLIN, 0};
  const auto deadline = Clock::now() + kPatience;
  while (poll(&watched, 1, 1000) <= 0) {
    if (Clock::now() > deadline) {
      fail_silent(name);
    }
  }
  Received first = receive_message(socket_);
  if (first.status == Received::Status::closed) {
    fail<PublisherGone>("cannot attach to '{}': its publisher has ended", name);
  }
  if (first.status != Received::Status::message || first.message.kind != Kind::offer) {
    fail<LiveError>("cannot attach to '{}': another version of Cubrick publishes it; use the same on both sides", name);
  }
  if (const std::optional<Message> reply = handle(std::move(first))) {
    send_message(socket_, *reply);
  }
  const Ledger& ledger = *copies_.begin()->second->ledger;
  info_ = ledger.info;
  device_ = find_device(ledger, name);
  thread_ = std::thread([this] { listen(); });
}

Subscription::~Subscription() {
  shutdown(socket_.get(), SHUT_RDWR);
  thread_.join();
}

bool Subscription::publisher_alive() {
  const std::scoped_lock lock(mutex_);
  return !publisher_gone_;
}

void Subscription::listen() {
  for (bool open = true; open;) {
    Received received = receive_message(socket_);
    open = received.status != Received::Status::closed;
    try {
      if (const std::optional<Message> reply = handle(std::move(received))) {
        send_message(socket_, *reply);
      }
    } catch (const std::exception& error) {
      const std::scoped_lock lock(mutex_);
      failure_ = failure_.empty() ? error.what() : failure_;
    }
    changed_.notify_all();
  }
}

std::optional<Message> Subscription::handle(Received received) {
  const Message& message = received.message;
  std::shared_ptr<KnownCopy> forgotten; // Unmapped after the lock is gone.
  const std::scoped_lock lock(mutex_);
  if (received.status == Received::Status::closed) {
    publisher_gone_ = true;
  } else if (message.kind == Kind::offer) {
    copies_.emplace(message.copy, accept_offer(received.descriptors));
    return Message{.kind = Kind::acknowledge};
  } else if (message.kind == Kind::forget) {
    if (auto entry = copies_.extract(message.copy)) {
      forgotten = std::move(entry.mapped());
    }
  } else if (Request& request = requests_.at(message.ticket); request.awaited) {
    request.granted = copies_.at(message.copy);
  } else {
    requests_.erase(message.ticket);
    return Message{.kind = Kind::release, .ticket = message.ticket};
  }
  return std::nullopt;
}

std::uint64_t Subscription::place_request(Version seen, std::unique_lock<std::mutex>& lock) {
  for (auto& [ticket, request] : requests_) {
    if (!request.awaited && request.seen == seen) {
      request.awaited = true;
      return ticket;
    }
  }
  const std::uint64_t ticket = ++tickets_made_;
  requests_[ticket].seen = seen;
  lock.unlock();
  send_message(socket_, {.kind = Kind::request, .ticket = ticket, .version = seen}); // If it fails, listen() ends too.
  lock.lock();
  return ticket;
}

std::shared_ptr<KnownCopy> Subscription::newest_whole_copy(Version seen) const {
  std::shared_ptr<KnownCopy> newest;
  for (const auto& [id, copy] : copies_) {
    if (const Version version = copy->ledger->version; version > seen) {
      newest = copy;
      seen = version;
    }
  }
  return newest;
}

std::optional<Subscription::Grant> Subscription::acquire(Version seen, Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  const std::uint64_t ticket = place_request(seen, lock);
  Request& request = requests_.at(ticket);
  const auto settled = [&] { return request.granted || publisher_gone_ || !failure_.empty(); };

  // A version that exists already gets a moment for its grant to arrive, however short the timeout.
  if (seen > 0 && !newest_whole_copy(seen)) {
    changed_.wait_until(lock, deadline, settled);
  }
  const Clock::time_point give_up = Clock::now() + kPatience;
  if (seen == 0 || newest_whole_copy(seen)) {
    changed_.wait_until(lock, std::clamp(deadline, Clock::now() + kGrace, give_up), settled);
  }
  if (!settled() && deadline < give_up) {
    request.awaited = false;
    return std::nullopt;
  }
  if (request.granted) {
    return Grant{requests_.extract(ticket).mapped().granted, ticket};
  }
  request.awaited = false;
  if (!failure_.empty()) {
    fail<LiveError>("cannot lease '{}': {}", name_, failure_);
  }
  if (!publisher_gone_) {
    fail_silent(name_);
  }
  if (std::shared_ptr<KnownCopy> last = newest_whole_copy(seen)) {
    return Grant{std::move(last), ticket};
  }
  fail<PublisherGone>("the publisher of '{}' has ended, and left no version newer than {}", name_, seen);
}

void Subscription::release(std::uint64_t ticket) { send_message(socket_, {.kind = Kind::release, .ticket = ticket}); }

} // namespace cubrick::share
