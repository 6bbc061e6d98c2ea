#pragma once

#include "core/arithmetic.hpp"
#include "device/account.hpp"

#include <cubrick/context.hpp>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>

namespace cubrick {

/// Fills or drains the host's copy of the bytes from `offset` on. Pieces come in order.
using HostPiece = std::function<void(std::size_t offset, std::span<std::byte> bytes)>;

/// A point in a stream's work.
using Marker = std::shared_ptr<void>;

/// Blocks of under half a page share pages.
constexpr std::uint64_t footprint_of(std::uint64_t bytes, std::uint64_t page) {
  return bytes == 0 || bytes >= page / 2 ? round_up(bytes, page) : std::bit_ceil(bytes);
}

/// What a Context needs from its device. On the CPU, whatever is queued is done at once.
class detail::Backend : public std::enable_shared_from_this<Backend> {
public:
  Backend(Device device, std::shared_ptr<Account> account) : device_(device), account_(std::move(account)) {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  [[nodiscard]] Device device() const { return device_; }
  [[nodiscard]] const std::shared_ptr<Account>& account() const { return account_; }
  [[nodiscard]] virtual std::shared_ptr<Backend> host() { return shared_from_this(); }

  /// Whether other processes can map its memory.
  [[nodiscard]] virtual bool can_share() const { return true; }

  /// As in DeviceInfo.
  [[nodiscard]] virtual int compute_capability() const { return 0; }

  [[nodiscard]] virtual Stream stream() const { return nullptr; }
  virtual void synchronize() {}
  /// Waits for another stream of its device.
  virtual void await_stream(Stream /*other*/) {}
  /// Runs the user's code with the device current, and throws if it failed to start a kernel.
  virtual void run_current(const std::function<void()>& work) { work(); }
  /// A back end under the same budget, whose work runs beside this one's and in no order with it.
  [[nodiscard]] virtual std::shared_ptr<Backend> borrow_lane() { return shared_from_this(); }
  [[nodiscard]] virtual Marker mark() { return nullptr; }
  /// Holds later work back until a lane has passed its marker.
  virtual void follow(const Marker& /*marker*/) {}
  /// A marker that notes when it is passed, and the time between two such, once the later has been.
  [[nodiscard]] virtual Marker mark_time() { return nullptr; }
  [[nodiscard]] virtual double seconds_between(const Marker& /*start*/, const Marker& /*end*/) { return 0; }

  /// Uninitialised memory, aligned to at least 64 bytes, usable in stream order. It is already charged.
  [[nodiscard]] virtual void* allocate(std::size_t bytes) = 0;
  virtual void deallocate(void* memory, std::size_t bytes) noexcept = 0;
  virtual void release_cached_memory() = 0;
  [[nodiscard]] virtual std::uint64_t cached_bytes() { return 0; }
  /// Releases cached memory for which the budget, or the cache's own limit, no longer has room.
  virtual void fit_cache_to_budget() = 0;
  /// The unit in which the device gives memory out.
  [[nodiscard]] virtual std::size_t page_bytes() const { return 1; }
  /// How much of `wanted` fits the budget beside what the device really holds, in whole pages, for it.
  [[nodiscard]] virtual std::uint64_t room_up_to(std::uint64_t wanted) { return std::min(wanted, account_->left()); }
  /// The most that an allocation takes of that room.
  [[nodiscard]] std::uint64_t footprint(std::uint64_t bytes) const { return footprint_of(bytes, page_bytes()); }

  /// Copies between this device and the host, in either direction, or within one. The two must not overlap.
  virtual void queue_copy(void* target, const void* source, std::size_t bytes) = 0;
  /// Each copies after all earlier work, and waits until it is done.
  virtual void copy_in(void* target, const void* host, std::size_t bytes) { queue_copy(target, host, bytes); }
  virtual void copy_out(void* host, const void* source, std::size_t bytes) { queue_copy(host, source, bytes); }
  /// Has `fill` make the bytes in pieces of whole `unit`s, and queues their way to the device.
  virtual void upload(std::byte* target, std::size_t bytes, std::size_t unit, const HostPiece& fill) = 0;
  /// Hands the bytes to `drain` in pieces of whole `unit`s, which it must not change.
  virtual void download(const std::byte* source, std::size_t bytes, std::size_t unit, const HostPiece& drain) = 0;
  /// What one lane's transfers in such units may take of this budget.
  [[nodiscard]] virtual std::size_t staging_bytes(std::size_t /*unit*/) const { return 0; }
  /// Frees what transfers hold of this budget.
  virtual void release_staging() noexcept {}

private:
  Device device_;
  std::shared_ptr<Account> account_;
};

/// Throws InvalidArgument, worded as "cannot <action>", for a CPU context.
void require_gpu(const Context& context, const char* action);
/// `context` if it is on that device. Otherwise it waits for its work, and gives its host or a new context.
Context context_on(Device device, const Context& context);

/// Waits for a context's work on the way out, where a failure has nowhere to go.
void settle(const Context& context) noexcept;

/// The length of a piece: as many units as fit `usual_bytes`, and at least one.
constexpr std::size_t whole_units(std::size_t usual_bytes, std::size_t unit) {
  return usual_bytes > unit ? usual_bytes / unit * unit : unit;
}

namespace cpu {
std::shared_ptr<detail::Backend> make_backend(std::shared_ptr<Account> account);
/// The kernel grants any size now and kills a process later, so large requests are checked first.
void require_free_memory(std::size_t bytes);
} // namespace cpu

namespace cuda {
std::shared_ptr<detail::Backend> make_backend(const DeviceInfo& gpu, std::optional<Stream> borrowed_stream,
                                              std::uint64_t budget);
/// Host memory that the GPU copies at full speed. Getting it is slow.
std::shared_ptr<std::byte> pin(int ordinal, const std::shared_ptr<Account>& account, std::size_t bytes);
} // namespace cuda

} // namespace cubrick
