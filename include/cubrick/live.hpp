#pragma once

#include <cubrick/bricks.hpp>
#include <cubrick/context.hpp>
#include <cubrick/source.hpp>

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Live volumes: one process edits a volume while others read it, without a copy. None of these objects
// can be used in a forked child, but destroying them there is harmless.
namespace cubrick {

namespace share {
class Listener;
class Writer;
class Subscription;
struct KnownCopy;
} // namespace share

/// The sole right to publish under a name. Readers that attach while it is held wait for the volume,
/// so claim the name before a slow load.
class LiveName {
public:
  /// A name has 1 to 64 letters, digits, '_', '-' and '.', and does not start with '.' or '-'.
  /// Throws InvalidArgument for any other, and LiveError if a running publisher has it.
  explicit LiveName(std::string_view name);
  LiveName(LiveName&&) noexcept = default;
  LiveName& operator=(LiveName&&) noexcept = default;
  LiveName(const LiveName&) = delete;
  LiveName& operator=(const LiveName&) = delete;
  ~LiveName() = default;

private:
  friend class Publisher;
  std::shared_ptr<share::Listener> listener_;
};

/// The next version in the making. It starts equal to the current one, and no reader sees it before
/// commit(). Destroying it uncommitted discards the changes.
class Edit {
public:
  Edit(Edit&&) noexcept = default;
  Edit& operator=(Edit&&) = delete;
  Edit(const Edit&) = delete;
  Edit& operator=(const Edit&) = delete;
  ~Edit();

  [[nodiscard]] VolumeView view() const;
  /// Marks the bricks that `box` touches as changed, and gives it for writing until the commit.
  [[nodiscard]] MutableVolumeView modify(const Box& box);
  [[nodiscard]] MutableVolumeView modify();
  /// The same for several boxes. It gives the whole volume: write only within them.
  [[nodiscard]] MutableVolumeView modify_boxes(std::span<const Box> boxes);
  /// While the result lives, this edit's memory is neither freed nor used for another, even after its end. On the
  /// CPU, from Linux 5.13 on, what is written to it after the commit reaches no reader.
  [[nodiscard]] std::shared_ptr<const void> hold() const;
  /// Waits for this process's work on the device, on any stream, and makes this the current version.
  Version commit();

private:
  friend class Publisher;
  explicit Edit(std::shared_ptr<share::Writer> writer) : writer_(std::move(writer)) {}
  [[nodiscard]] share::Writer& writer() const;

  std::shared_ptr<share::Writer> writer_;
};

/// Publishes a volume on its context's device for as long as it, or an Edit of it, lives. Where a GPU's memory
/// cannot be shared it uses the host's, under the budget of `context.host()`.
class Publisher {
public:
  /// Version 1 is a copy of `initial`, which may be a file or lie on any device.
  Publisher(const Context& context, LiveName name, const VolumeSource& initial, const Monitor& monitor = {});
  Publisher(const Context& context, std::string_view name, const VolumeSource& initial, const Monitor& monitor = {})
      : Publisher(context, LiveName(name), initial, monitor) {}
  Publisher(Publisher&&) noexcept = default;
  Publisher& operator=(Publisher&&) noexcept = default;
  Publisher(const Publisher&) = delete;
  Publisher& operator=(const Publisher&) = delete;
  ~Publisher() = default;

  [[nodiscard]] const VolumeInfo& info() const;
  [[nodiscard]] Version version() const;
  /// Where the voxels are.
  [[nodiscard]] Device device() const;
  /// Why that is not the context's device, as a line for the user. Empty if it is.
  [[nodiscard]] const std::string& notice() const;

  /// Opens the one edit that may exist at a time. It never waits for a reader: if every spare copy is
  /// leased it allocates another, and throws OutOfMemory if that fails.
  [[nodiscard]] Edit edit();

private:
  std::shared_ptr<share::Writer> writer_;
};

/// Holds one version whole and read-only, whatever becomes of the publisher.
class Lease {
public:
  Lease(Lease&&) noexcept = default;
  Lease& operator=(Lease&& other) noexcept;
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  /// Waits for this process's work on the device, on any stream, and lets the version go.
  ~Lease();

  [[nodiscard]] const VolumeView& view() const { return view_; }
  [[nodiscard]] Version version() const { return version_; }
  /// Tells apart the publishers that have had one name, whose versions have nothing to do with each other.
  [[nodiscard]] std::uint64_t publisher_id() const;
  /// The view with each brick's range of values, so that an isosurface reads only the bricks that it can cross.
  operator VolumeSource() const;
  /// The bricks that were modified after version `earlier`, up to this one.
  [[nodiscard]] std::vector<Box> changed_since(Version earlier) const;

private:
  friend class LiveReader;
  Lease() = default;

  std::shared_ptr<share::Subscription> subscription_;
  std::shared_ptr<share::KnownCopy> copy_;
  std::uint64_t ticket_ = 0;
  Version version_ = 0;
  VolumeView view_;
};

/// Attaches to a live volume. Threads may share a reader.
class LiveReader {
public:
  using Timeout = std::chrono::duration<double>;

  /// Throws LiveError if nobody has the name by the end of `wait`.
  explicit LiveReader(std::string_view name, Timeout wait = {});

  [[nodiscard]] const VolumeInfo& info() const;
  /// Where the voxels are, by this process's numbering of GPUs.
  [[nodiscard]] Device device() const;
  [[nodiscard]] bool publisher_alive() const;

  /// The current version, or the last whole one if the publisher is gone.
  [[nodiscard]] Lease lease() const;
  /// The current version as soon as it is newer than `seen`, or nothing after `timeout`. Versions in
  /// between are skipped. A stopped publisher can add a second to the timeout. Throws PublisherGone if no newer one
  /// will come.
  [[nodiscard]] std::optional<Lease> wait_newer(Version seen, Timeout timeout) const;
  [[nodiscard]] Lease wait_newer(Version seen) const;

private:
  std::shared_ptr<share::Subscription> subscription_;
};

} // namespace cubrick
