#include "share/server.hpp"

#include "core/fail.hpp"
#include "device/backend.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>

namespace cubrick::share {
namespace {

using namespace std::chrono_literals;

/// Spares beyond the first are freed after this long unused. Busy readers keep them in use.
constexpr auto kSurplusLife = 200ms;
/// How often the thread looks at surplus spares and full sockets.
constexpr auto kTick = 50ms;
/// Offers in flight keep their memory alive, so a stopped reader gets only this many.
constexpr int kOffersInFlight = 4;

} // namespace

Copy::Copy(const Context& context, const VolumeInfo& info, std::uint64_t id)
    : context_(context), id_(id), bytes_(info.bytes()), ledger_(create_shared(Device::cpu(), Ledger::bytes_for(info))),
      voxels_(context.backend().account()->spend(bytes_, [&] {
        context.backend().fit_cache_to_budget();
        return create_shared(context.device(), bytes_);
      })) {
  const Device device = context.device();
  new (ledger_.mapping.get()) Ledger{info, device.kind, device.is_cuda() ? device_info(device).uuid : Uuid{}};
}

Copy::~Copy() { context_.backend().account()->refund(bytes_); }

MutableVolumeView Copy::view() const {
  return {ledger().info, voxels_.mapping.get(), ledger().info.dense_strides(), context_.device()};
}

void Copy::shut_out_holders() {
  if (holds > 0 && !context_.device().is_cuda()) {
    leave_private_copy(voxels_, bytes_);
  }
}

Server::Server(std::shared_ptr<Listener> listener, std::shared_ptr<Copy> first)
    : listener_(std::move(listener)), wakeup_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)), current_(first->id()) {
  if (!wakeup_) {
    fail<LiveError>("cannot start publishing: {}", errno_text());
  }
  slots_[current_].last_version = first->ledger().version;
  slots_[current_].copy = std::move(first);
  thread_ = std::thread([this] { serve(); });
}

Server::~Server() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake();
  thread_.join();
}

std::shared_ptr<Copy> Server::reserve_spare() {
  const std::scoped_lock lock(mutex_);
  reserved_ = freshest_spare();
  if (reserved_ == kNone) {
    return nullptr;
  }
  update_readers();
  return slots_.at(reserved_).copy;
}

void Server::reserve_new(std::shared_ptr<Copy> copy) {
  const std::scoped_lock lock(mutex_);
  reserved_ = copy->id();
  slots_[reserved_].copy = std::move(copy);
  update_readers();
  wake();
}

void Server::commit() {
  const std::scoped_lock lock(mutex_);
  slots_.at(current_).last_used = Clock::now();
  current_ = std::exchange(reserved_, kNone);
  slots_.at(current_).last_version = slots_.at(current_).copy->ledger().version;
  update_readers();
}

void Server::abandon() {
  const std::scoped_lock lock(mutex_);
  reserved_ = kNone;
}

void Server::serve() {
  std::unique_lock lock(mutex_);
  for (bool can_accept = true; !stopping_;) {
    const bool reader_waits = wait_for_events(lock, can_accept);
    can_accept = true;
    if (reader_waits) {
      Descriptor socket = listener_->accept();
      can_accept = static_cast<bool>(socket); // Out of descriptors, say: try again after a tick.
      if (socket) {
        readers_.emplace_back().socket = std::move(socket);
      }
    }
    readers_.remove_if([&](Reader& reader) { return !read_from(reader); });
    std::vector<std::shared_ptr<Copy>> retired = retire_surplus();
    update_readers();
    if (!retired.empty()) { // Freeing is slow, and the writer should not wait for it.
      lock.unlock();
      retired.clear();
      lock.lock();
    }
  }
}

bool Server::wait_for_events(std::unique_lock<std::mutex>& lock, bool listen) {
  std::vector<pollfd> watched{{listen ? listener_->socket().get() : -1, POLLIN, 0}, {wakeup_.get(), POLLIN, 0}};
  for (const Reader& reader : readers_) {
    watched.push_back({reader.socket.get(), POLLIN, 0});
  }
  const bool tick = !listen || slots_.size() > 2 || std::ranges::any_of(readers_, &Reader::behind);
  lock.unlock();
  poll(watched.data(), watched.size(), tick ? static_cast<int>(kTick.count()) : -1);
  if (eventfd_t wakeups = 0; watched[1].revents != 0) {
    eventfd_read(wakeup_.get(), &wakeups);
  }
  lock.lock();
  auto event = watched.begin() + 2; // Only this thread adds and removes readers.
  for (Reader& reader : readers_) {
    reader.readable = (event++)->revents != 0;
  }
  return watched[0].revents != 0;
}

/// Returns false, with the reader's leases ended, once it is gone.
bool Server::read_from(Reader& reader) {
  while (reader.readable) {
    const Received received = receive_message(reader.socket);
    const Message& message = received.message;
    if (received.status == Received::Status::nothing_yet) {
      break;
    }
    if (received.status != Received::Status::message) {
      for (const auto& [ticket, copy] : reader.leases) {
        end_lease(copy);
      }
      return false;
    }
    if (message.kind == Kind::acknowledge) {
      --reader.unacknowledged;
    } else if (message.kind == Kind::request) {
      reader.requests[message.ticket] = message.version;
    } else if (const auto lease = reader.leases.extract(message.ticket)) {
      end_lease(lease.mapped());
    }
  }
  return true;
}

void Server::end_lease(std::uint64_t copy) {
  Slot& slot = slots_.at(copy);
  --slot.leases;
  slot.last_used = Clock::now();
}

void Server::update_readers() {
  for (Reader& reader : readers_) {
    const bool was_behind = std::exchange(reader.behind, !update(reader));
    if (reader.behind && !was_behind) {
      wake();
    }
  }
}

/// Sends whatever the reader is owed. Returns false if a message did not fit; a later call resumes.
bool Server::update(Reader& reader) {
  // A copy is offered before it is committed, so that readers have it if the writer dies right after.
  if (!offer(reader, current_) || (reserved_ != kNone && !offer(reader, reserved_))) {
    return false;
  }
  if (!reader.offered.contains(current_)) {
    return true; // It is far behind, and its old copies are all that it has until it catches up.
  }
  for (auto copy = reader.offered.begin(); copy != reader.offered.end();) {
    if (slots_.contains(*copy)) {
      ++copy;
    } else if (send_message(reader.socket, {.kind = Kind::forget, .copy = *copy})) {
      copy = reader.offered.erase(copy);
    } else {
      return false;
    }
  }
  Slot& current = slots_.at(current_);
  for (auto request = reader.requests.begin(); request != reader.requests.end();) {
    const auto [ticket, seen] = *request;
    if (seen >= current.last_version) {
      ++request;
    } else if (send_message(reader.socket, {.kind = Kind::grant, .copy = current_, .ticket = ticket})) {
      reader.leases[ticket] = current_;
      ++current.leases;
      request = reader.requests.erase(request);
    } else {
      return false;
    }
  }
  return true;
}

bool Server::offer(Reader& reader, std::uint64_t copy) {
  if (reader.offered.contains(copy) || reader.unacknowledged >= kOffersInFlight) {
    return true;
  }
  if (!send_message(reader.socket, {.kind = Kind::offer, .copy = copy}, slots_.at(copy).copy->descriptors())) {
    return false;
  }
  reader.offered.insert(copy);
  ++reader.unacknowledged;
  return true;
}

bool Server::is_spare(std::uint64_t copy) const {
  return copy != current_ && copy != reserved_ && slots_.at(copy).leases == 0 && slots_.at(copy).copy->holds == 0;
}

std::uint64_t Server::freshest_spare() const {
  std::uint64_t freshest = kNone;
  for (const auto& [id, slot] : slots_) {
    if (is_spare(id) && (freshest == kNone || slot.last_version > slots_.at(freshest).last_version)) {
      freshest = id;
    }
  }
  return freshest;
}

std::vector<std::shared_ptr<Copy>> Server::retire_surplus() {
  const std::uint64_t kept = reserved_ == kNone ? freshest_spare() : kNone;
  std::vector<std::shared_ptr<Copy>> retired;
  std::erase_if(slots_, [&](const auto& entry) {
    const auto& [id, slot] = entry;
    const bool surplus = is_spare(id) && id != kept && Clock::now() - slot.last_used > kSurplusLife;
    if (surplus) {
      retired.push_back(slot.copy);
    }
    return surplus;
  });
  return retired;
}

void Server::wake() const { eventfd_write(wakeup_.get(), 1); }

} // namespace cubrick::share
