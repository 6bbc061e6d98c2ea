#pragma once

#include "share/channel.hpp"
#include "share/ledger.hpp"

#include <chrono>
#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

namespace cubrick::share {

/// A copy that the publisher has offered. Its voxels are mapped when it is first leased.
struct KnownCopy {
  std::shared_ptr<const Ledger> ledger;
  Descriptor voxel_descriptor;
  std::mutex mapping_mutex;
  std::shared_ptr<std::byte> voxels;
};

/// A reader's connection. Its thread keeps up with the publisher even while the user does nothing, so
/// that an idle reader holds no freed copy and has the last version if the publisher dies.
class Subscription {
public:
  using Clock = std::chrono::steady_clock;

  struct Grant {
    std::shared_ptr<KnownCopy> copy;
    std::uint64_t ticket;
  };

  /// Waits for the first offer.
  Subscription(std::string_view name, Descriptor socket);
  Subscription(const Subscription&) = delete;
  Subscription& operator=(const Subscription&) = delete;
  ~Subscription();

  [[nodiscard]] bool inherited() const { return socket_.inherited(); }
  [[nodiscard]] const VolumeInfo& info() const { return info_; }
  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] bool publisher_alive();

  /// Leases the current version once it is newer than `seen`.
  std::optional<Grant> acquire(Version seen, Clock::time_point deadline);
  void release(std::uint64_t ticket);

private:
  struct Request {
    Version seen = 0;
    /// False after a timeout. The request still stands, and the next wait for the same takes it over.
    bool awaited = true;
    std::shared_ptr<KnownCopy> granted;
  };

  void listen();
  /// Returns the reply, if one is due.
  std::optional<Message> handle(Received received);
  std::uint64_t place_request(Version seen, std::unique_lock<std::mutex>& lock);
  [[nodiscard]] std::shared_ptr<KnownCopy> newest_whole_copy(Version seen) const;

  std::string name_;
  Descriptor socket_;
  VolumeInfo info_;
  Device device_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::uint64_t, std::shared_ptr<KnownCopy>> copies_;
  std::map<std::uint64_t, Request> requests_;
  std::uint64_t tickets_made_ = 0;
  bool publisher_gone_ = false;
  /// Why no new lease is possible. The connection stays open for those that exist.
  std::string failure_;
  std::thread thread_;
};

} // namespace cubrick::share
