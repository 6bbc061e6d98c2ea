// Ranges and slices.

#include "core/boxes.hpp"
#include "mpi/share.hpp"
#include "sample/sampler.hpp"
#include "volume/monitor.hpp"

#include <cubrick/edit.hpp>

#include <fmt/ranges.h>

namespace cubrick::mpi {
namespace {

/// A slice of zero bits, of which each rank fills in its own part.
Volume blank_slice(const Context& context, const VolumeInfo& info) {
  Volume blank(context, info);
  MutableVolumeView stored = blank.modify();
  stored.info.slope = 1;
  stored.info.intercept = 0;
  fill(context, stored, 0);
  return blank;
}

Volume overlaid(Share& share, Volume own, const Monitor& monitor) {
  MutableVolumeView on_host;
  std::optional<Volume> staged;
  share.group.together([&] {
    on_host = (share.context.device().is_cuda() ? staged.emplace(share.context.host(), own.info()) : own).modify();
    if (staged) {
      copy(share.context, own.view(), on_host);
    }
  });
  share.group.overlay(std::span(on_host.data, on_host.info.bytes()));
  share.group.together([&] {
    if (staged) {
      copy(share.context, on_host, own.modify());
    }
    report_progress(monitor, 1, 1);
  });
  return own;
}

} // namespace

std::optional<ValueRange> value_range(const DistributedVolume& volume, const Monitor& monitor) {
  const Share& share = volume.share();
  std::optional<ValueRange> own;
  share.group.together([&] {
    if (share.box() == Box{}) {
      report_progress(monitor, 1, 1);
    } else {
      own = cubrick::value_range(share.context, share.source_of(share.box()), monitor);
    }
  });
  std::optional<ValueRange> all;
  for (const std::optional<ValueRange>& range : share.group.gather(own)) {
    if (range) {
      all = all ? ValueRange{std::min(all->min, range->min), std::max(all->max, range->max)} : *range;
    }
  }
  return all;
}

Volume slice(const DistributedVolume& volume, Axis axis, std::int64_t index, const Monitor& monitor) {
  Share& share = volume.share();
  const Box& box = share.box();
  share.group.require_same(fmt::format("a slice at index {} of axis {}", index, std::to_underlying(axis)));
  const auto own_part = [&] {
    const Box cut = slice_box(share.info, axis, index);
    Volume own = blank_slice(share.context, share.info.cropped(cut));
    const auto slice_at = [&](std::int64_t place) {
      return cubrick::slice(share.context, share.source_of(box), axis, place, short_of_the_end(monitor));
    };
    if (const std::optional<Box> part = intersection(cut, box)) {
      copy(share.context, slice_at(index - box.origin[std::to_underlying(axis)]).view(),
           part_of(own.modify(), cut, *part));
    } else if (share.whole && box.end() == share.info.size) { // A file's damage shows at its end.
      std::ignore = slice_at(0);
    }
    return own;
  };
  return overlaid(share, share.group.made_together(own_part), monitor);
}

Volume slice(const DistributedVolume& volume, const Plane& plane, Interpolation interpolation, const Monitor& monitor) {
  Share& share = volume.share();
  Volume own = share.group.made_together([&] { return blank_slice(share.context, slice_info(share.info, plane)); });
  const MutableVolumeView values = own.modify();
  share.group.require_same(fmt::format("a plane of {}x{} points at {}, with interpolation {}", plane.width,
                                       plane.height, values.info.index_to_world.rows,
                                       std::to_underlying(interpolation)));
  for_each_patch(share, monitor, [&](const Patch& patch, const Monitor& of_patch) {
    run_probes(share.context, patch, probes_for(values), interpolation, of_patch);
  });
  return overlaid(share, std::move(own), monitor);
}

} // namespace cubrick::mpi
