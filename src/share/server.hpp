#pragma once

#include "share/channel.hpp"
#include "share/ledger.hpp"
#include "share/rendezvous.hpp"
#include "share/shared_memory.hpp"

#include <cubrick/context.hpp>

#include <chrono>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <thread>

namespace cubrick::share {

/// One copy of a published volume, with uninitialised voxels and every stamp 0.
class Copy {
public:
  Copy(const Context& context, const VolumeInfo& info, std::uint64_t id);
  Copy(const Copy&) = delete;
  Copy& operator=(const Copy&) = delete;
  ~Copy();

  [[nodiscard]] std::uint64_t id() const { return id_; }
  [[nodiscard]] Ledger& ledger() const { return *reinterpret_cast<Ledger*>(ledger_.mapping.get()); }
  [[nodiscard]] MutableVolumeView view() const;
  [[nodiscard]] std::array<int, 2> descriptors() const { return {ledger_.descriptor.get(), voxels_.descriptor.get()}; }
  [[nodiscard]] std::shared_ptr<const void> mapping() const { return voxels_.mapping; }
  /// On the CPU, keeps what is still written through a held mapping out of the voxels. It changes view().
  void shut_out_holders();

  /// Of Edit::hold(). They count as leases do.
  std::atomic<int> holds = 0;

private:
  Context context_;
  std::uint64_t id_;
  std::size_t bytes_;
  SharedMemory ledger_;
  SharedMemory voxels_;
};

/// Keeps a publisher's copies and leases them to readers, on a thread of its own. It never waits for
/// a reader.
class Server {
public:
  Server(std::shared_ptr<Listener> listener, std::shared_ptr<Copy> first);
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server();

  [[nodiscard]] bool inherited() const { return wakeup_.inherited(); }

  /// Reserves the unleased spare that was current last, or returns null if there is none.
  std::shared_ptr<Copy> reserve_spare();
  /// Adds a copy, reserved.
  void reserve_new(std::shared_ptr<Copy> copy);
  /// Makes the reserved copy current.
  void commit();
  /// Returns the reserved copy to the spares.
  void abandon();

private:
  using Clock = std::chrono::steady_clock;

  struct Slot {
    std::shared_ptr<Copy> copy;
    int leases = 0;
    /// What it held when it was last current.
    Version last_version = 0;
    Clock::time_point last_used;
  };

  struct Reader {
    Descriptor socket;
    std::set<std::uint64_t> offered;
    int unacknowledged = 0;
    /// By ticket: the version that a request waits to see passed, and the copy that a lease holds.
    std::map<std::uint64_t, Version> requests;
    std::map<std::uint64_t, std::uint64_t> leases;
    /// A message did not fit the socket.
    bool behind = false;
    bool readable = false;
  };

  void serve();
  /// Marks the readable readers, and returns whether a new one waits to be accepted.
  bool wait_for_events(std::unique_lock<std::mutex>& lock, bool listen);
  bool read_from(Reader& reader);
  void end_lease(std::uint64_t copy);
  void update_readers();
  bool update(Reader& reader);
  bool offer(Reader& reader, std::uint64_t copy);
  [[nodiscard]] bool is_spare(std::uint64_t copy) const;
  [[nodiscard]] std::uint64_t freshest_spare() const;
  std::vector<std::shared_ptr<Copy>> retire_surplus();
  void wake() const;

  static constexpr std::uint64_t kNone = 0;

  std::shared_ptr<Listener> listener_;
  Descriptor wakeup_;
  std::mutex mutex_;
  std::map<std::uint64_t, Slot> slots_;
  std::uint64_t current_;
  std::uint64_t reserved_ = kNone;
  std::list<Reader> readers_;
  bool stopping_ = false;
  std::thread thread_;
};

} // namespace cubrick::share
