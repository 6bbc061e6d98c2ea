#pragma once

#include "mpi/group.hpp"
#include "volume/patch.hpp"

namespace cubrick::mpi {

/// What one rank has of a DistributedVolume.
class Share {
public:
  /// Collective. Each rank then sets what it holds.
  Share(MPI_Comm communicator, Context given) : group(communicator), context(std::move(given)) {}

  Group group;
  Context context;
  VolumeInfo info;
  std::vector<Box> boxes;
  /// Of a split volume: all of it, of which this rank reads a part.
  std::optional<VolumeSource> whole;
  /// Of any other: the rank's box, unless that is empty.
  VolumeView memory;
  /// Holds those voxels, if load() made them.
  std::optional<Volume> loaded;

  /// Where messages are packed, if that is slow to allocate.
  std::shared_ptr<std::byte> kept_mailbox;
  std::size_t kept_bytes = 0;
  Device kept_device;

  [[nodiscard]] const Box& box() const { return boxes[group.rank()]; }
  /// Any box that the rank holds. Of a split volume, whole layers.
  [[nodiscard]] VolumeSource source_of(const Box& part) const;
};

/// Of a view that holds box `at`.
template <class Byte> BasicVolumeView<Byte> part_of(const BasicVolumeView<Byte>& view, const Box& at, const Box& part) {
  return view.cropped({part.origin - at.origin, part.size});
}

/// Collective. Fills a view for each of the boxes that `wanted_by(rank)` lists, where other ranks own them.
void fetch(Share& share, const std::function<std::vector<Box>(int rank)>& wanted_by,
           std::span<const MutableVolumeView> targets);

/// Collective. Calls `visit` for patches that make up the rank's box, a slab's in the order of z. The voxels that
/// they need of other ranks are fetched first. The patches' monitors leave it to the caller to report 1.
void for_each_patch(Share& share, const Monitor& monitor,
                    const std::function<void(const Patch&, const Monitor&)>& visit);

} // namespace cubrick::mpi
