// Voxels on their way between ranks.

#include "core/boxes.hpp"
#include "core/byte_size.hpp"
#include "device/backend.hpp"
#include "mpi/layout.hpp"
#include "mpi/share.hpp"
#include "transfer/cuda.hpp"
#include "volume/monitor.hpp"

#include <mpi-ext.h>

namespace cubrick::mpi {
namespace {

/// Room for all of an exchange's messages.
class Mailbox {
public:
  Mailbox() = default;
  Mailbox(Share& share, std::size_t bytes) {
    const Context& context = share.context;
    if (!context.device().is_cuda()) {
      plain_ = {context, bytes};
      next_ = plain_.data();
      return;
    }
    if (share.kept_bytes < bytes) {
      share.kept_bytes = 0;
      share.kept_mailbox.reset();
      // MPI passes a GPU's memory on by legacy handles, which pooled memory lacks. That comes in whole pages.
      const bool is_direct = MPIX_Query_cuda_support() != 0 && context.backend().can_share() &&
                             round_up<std::uint64_t>(bytes, 2 * kMiB) <= context.budget_left() / 2;
      share.kept_mailbox = is_direct ? cuda::make_exported(context, bytes).memory
                                     : cuda::pin(context.device().ordinal, context.host().backend().account(), bytes);
      share.kept_device = is_direct ? context.device() : Device::cpu();
      share.kept_bytes = bytes;
    }
    device_ = share.kept_device;
    next_ = share.kept_mailbox.get();
  }

  MutableVolumeView take(const VolumeInfo& info) {
    return {info, std::exchange(next_, next_ + info.bytes()), info.dense_strides(), device_};
  }

private:
  Buffer<std::byte> plain_;
  std::byte* next_ = nullptr;
  Device device_;
};

/// Voxels that go to a peer, or come from one.
struct Parcel {
  int peer;
  /// In the rank's own box, or in a target.
  MutableVolumeView place;
  MutableVolumeView packed{}; // NOLINT(readability-redundant-member-init)
};

std::vector<Group::Message> messages_for(std::vector<Parcel>& parcels, Mailbox& mailbox) {
  std::vector<Group::Message> messages;
  for (Parcel& parcel : parcels) {
    parcel.packed = mailbox.take(parcel.place.info);
    messages.push_back({parcel.peer, std::span(parcel.packed.data, parcel.packed.info.bytes())});
  }
  return messages;
}

struct Part {
  Box box;
  Box reach;
  /// Whether it needs another rank's voxels.
  bool is_rim;
};

std::vector<Part> parts_of(const Share& share, int rank) {
  const Box& box = share.boxes[rank];
  const bool reads_own_ghosts = share.whole.has_value() && box != Box{};
  std::vector<Part> parts;
  for (const Box& part : reads_own_ghosts ? std::vector{box} : core_and_rims(box, share.info.size)) {
    const Box reach = reach_of(part, share.info.size);
    parts.push_back({part, reach, !reads_own_ghosts && hull(reach, box) != box});
  }
  return parts;
}

std::vector<Box> rim_reaches(const Share& share, int rank) {
  return {std::from_range,
          parts_of(share, rank) | std::views::filter(&Part::is_rim) | std::views::transform(&Part::reach)};
}

} // namespace

void fetch(Share& share, const std::function<std::vector<Box>(int rank)>& wanted_by,
           std::span<const MutableVolumeView> targets) {
  Group& group = share.group;
  std::vector<Parcel> outgoing;
  std::vector<Parcel> incoming;
  Mailbox mailbox;
  std::vector<Group::Message> sends;
  std::vector<Group::Message> receives;
  group.together([&] {
    const VolumeView& own = share.memory;
    const MutableVolumeView only_read{own.info, const_cast<std::byte*>(own.data), own.strides, own.device};
    const std::vector<Box> wanted = wanted_by(group.rank());
    std::size_t bytes = 0;
    const auto add = [&](std::vector<Parcel>& parcels, int peer, const MutableVolumeView& view, const Box& at,
                         const Box& other) {
      if (const std::optional<Box> part = intersection(at, other); part && peer != group.rank()) {
        bytes += parcels.emplace_back(peer, part_of(view, at, *part)).place.info.bytes();
      }
    };
    for (int peer = 0; peer < group.size(); ++peer) {
      for (const Box& box : wanted_by(peer)) {
        add(outgoing, peer, only_read, share.box(), box);
      }
      for (const auto& [box, target] : std::views::zip(wanted, targets)) {
        add(incoming, peer, target, box, share.boxes[peer]);
      }
    }
    mailbox = {share, bytes};
    sends = messages_for(outgoing, mailbox);
    receives = messages_for(incoming, mailbox);
    for (const Parcel& parcel : outgoing) {
      copy(share.context, parcel.place, parcel.packed);
    }
  });
  group.together([&] {
    share.context.backend().run_current([&] { group.transfer(sends, receives); }); // MPI uses the current GPU.
    for (const Parcel& parcel : incoming) {
      copy(share.context, parcel.packed, parcel.place);
    }
  });
}

void for_each_patch(Share& share, const Monitor& monitor,
                    const std::function<void(const Patch&, const Monitor&)>& visit) {
  const Box& box = share.box();
  std::vector<Volume> rims;
  if (!share.whole) {
    std::vector<MutableVolumeView> targets;
    share.group.together([&] {
      for (const Box& reach : rim_reaches(share, share.group.rank())) {
        const Box own = intersection(reach, box).value_or(box);
        targets.push_back(rims.emplace_back(share.context, share.info.cropped(reach)).modify());
        copy(share.context, share.source_of(own), part_of(targets.back(), reach, own));
      }
    });
    fetch(share, [&](int rank) { return rim_reaches(share, rank); }, targets);
  }
  share.group.together([&] {
    throw_if_stopped(monitor);
    auto rim = rims.begin();
    double done = 0;
    for (const auto& [part, reach, is_rim] : parts_of(share, share.group.rank())) {
      const VolumeSource source = is_rim ? VolumeSource((rim++)->view()) : share.source_of(reach);
      const double weight = static_cast<double>(product(part.size)) / static_cast<double>(product(box.size));
      const auto report = [&](double of_part) {
        if (monitor.progress && of_part < 1) {
          monitor.progress(done + weight * of_part);
        }
      };
      report(0);
      visit({source, share.info, reach.origin, part}, {report, monitor.stop});
      done += weight;
    }
  });
}

} // namespace cubrick::mpi
