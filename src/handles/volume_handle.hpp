#pragma once

#include "core/fork.hpp"

#include <cubrick/edit.hpp>
#include <cubrick/live.hpp>
#include <cubrick/volume.hpp>

#include <mutex>
#include <shared_mutex>

namespace cubrick {

/// Any kind of volume behind one type, for C and Python. Threads may share it. What it cannot do throws
/// InvalidArgument, as does everything once it has been closed.
class VolumeHandle {
public:
  using Owner = std::shared_ptr<const void>;

  /// The voxels stay allocated, and a publisher does not reuse them, for as long as `owner` lives.
  struct Held {
    VolumeSource source;
    Owner owner;

    [[nodiscard]] const VolumeView& memory() const;
  };

  /// Only for reading.
  explicit VolumeHandle(VolumeSource source, Owner owner = {});
  /// `lender` keeps a borrowed volume's memory.
  explicit VolumeHandle(Volume volume, Owner lender = {});
  explicit VolumeHandle(Lease lease);
  explicit VolumeHandle(Edit edit);

  [[nodiscard]] const VolumeInfo& info() const { return info_; }
  [[nodiscard]] Held hold() const;
  [[nodiscard]] bool is_writable() const;

  /// Calls `change` with the box, which by default is all.
  void edit(const std::optional<Box>& box, const std::function<void(const EditTarget&)>& change);
  /// Marks the box as changed, and gives it for writing.
  MutableVolumeView modify(const Box& box);
  [[nodiscard]] Version version() const;
  [[nodiscard]] std::vector<Box> changed_since(Version earlier) const;
  [[nodiscard]] std::shared_ptr<const Lease> lease() const;

  /// Of an edit, which this closes.
  Version commit();
  /// Discards an edit.
  void close();

private:
  struct State {
    std::optional<Held> held;
    std::shared_ptr<Volume> volume;
    std::shared_ptr<const Lease> lease;
    std::unique_ptr<Edit> edit;
  };

  struct Marker;

  /// Locks the state, and throws unless it can be used.
  [[nodiscard]] std::unique_lock<std::mutex> open_state() const;
  template <class Ask> auto ask_versioned(Ask ask) const;

  VolumeInfo info_;
  std::uint64_t generation_ = fork_generation();
  /// A commit waits for the changes that are under way.
  std::shared_mutex changing_;
  /// Held only briefly, since a change may call the user's code.
  mutable std::mutex mutex_;
  State state_;
};

} // namespace cubrick
