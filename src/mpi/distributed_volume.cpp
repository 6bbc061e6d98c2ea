#include "core/boxes.hpp"
#include "core/fail.hpp"
#include "mpi/layout.hpp"
#include "mpi/share.hpp"
#include "volume/access.hpp"

#include <fmt/ranges.h>

namespace cubrick::mpi {
namespace {

std::string describe(const VolumeInfo& info) {
  return fmt::format("{}x{}x{} {} voxels at {} (space {}, unit {}), times {} plus {}", info.size.x, info.size.y,
                     info.size.z, to_string(info.type), info.index_to_world.rows, to_string(info.space),
                     to_string(info.unit), info.slope, info.intercept);
}

void agree_on(Share& share, const VolumeInfo& info) {
  share.group.together([&] { info.validate(); });
  share.group.require_same(describe(info));
  share.info = info;
}

/// The caller's view as a part of the volume, with its scale.
template <class Byte>
BasicVolumeView<Byte> as_part(BasicVolumeView<Byte> view, const VolumeInfo& whole, const Box& box) {
  if (view.info.type != whole.type) {
    fail<InvalidArgument>("its voxels are {}, and the volume's are {}", to_string(view.info.type),
                          to_string(whole.type));
  }
  view.info = whole.cropped(box);
  validate(view);
  return view;
}

} // namespace

VolumeSource Share::source_of(const Box& part) const {
  if (!whole) {
    return part_of(memory, box(), part);
  }
  if (whole->memory() != nullptr) {
    return whole->memory()->cropped(part);
  }
  return {info.cropped(part), [this, start = part.origin.z](std::int64_t first, MutableVolumeView layers) {
            layers.info = layers_of(info, {start + first, layers.info.size.z});
            whole->fill()(start + first, layers);
          }};
}

DistributedVolume DistributedVolume::split(MPI_Comm communicator, const Context& context, const VolumeSource& source) {
  auto share = std::make_shared<Share>(communicator, context);
  share->group.together([&] { validate(source); });
  agree_on(*share, source.info());
  share->whole = source;
  for (int rank = 0; rank < share->group.size(); ++rank) {
    share->boxes.push_back(slab_of(share->info.size, rank, share->group.size()));
  }
  return DistributedVolume(std::move(share));
}

DistributedVolume DistributedVolume::open(MPI_Comm communicator, const Context& context,
                                          const std::filesystem::path& path, const ReadOptions& options) {
  return split(communicator, context, Group(communicator).made_together([&] { return open_volume(path, options); }));
}

DistributedVolume DistributedVolume::adopt(MPI_Comm communicator, const Context& context, const VolumeInfo& whole,
                                           const Index3& origin, const std::optional<VolumeView>& voxels) {
  auto share = std::make_shared<Share>(communicator, context);
  agree_on(*share, whole);
  Box box;
  share->group.together([&] {
    if (voxels) {
      box = {origin, voxels->info.size};
      share->memory = as_part(*voxels, whole, box);
    }
  });
  share->boxes = share->group.gather(box);
  share->group.together([&] { require_tiling(share->boxes, share->group.rank(), whole.size); });
  return DistributedVolume(std::move(share));
}

DistributedVolume DistributedVolume::load(const Monitor& monitor) const {
  auto copied = std::make_shared<Share>(share_->group.get(), context());
  copied->info = info();
  copied->boxes = share_->boxes;
  share_->group.together([&] {
    if (box() != Box{}) {
      copied->memory = copied->loaded.emplace(context(), share_->source_of(box()), monitor).view();
    }
  });
  return DistributedVolume(std::move(copied));
}

void DistributedVolume::exchange_ghosts(const MutableVolumeView& padded, std::int64_t width) const {
  const auto wanted_by = [&](int rank) { return std::vector{padded_within(boxes()[rank], width, info().size)}; };
  share_->group.require_same(fmt::format("ghosts {} wide", width));
  MutableVolumeView within;
  share_->group.together([&] {
    if (share_->whole) {
      throw InvalidArgument("a split volume holds no voxels to exchange: load() it first");
    }
    if (width < 0 || width > INT32_MAX) {
      fail<InvalidArgument>("ghosts cannot be {} wide", width);
    }
    if (box() == Box{}) {
      return;
    }
    const Index3 border = Index3{1, 1, 1} * width;
    if (const Index3 due = box().size + border * 2; padded.info.size != due) {
      fail<InvalidArgument>("with its ghosts, its box takes a view of {}x{}x{} voxels", due.x, due.y, due.z);
    }
    const Box inside = wanted_by(share_->group.rank()).front();
    within = as_part(padded.cropped({inside.origin - box().origin + border, inside.size}), info(), inside);
  });
  fetch(*share_, wanted_by, {&within, 1});
}

const VolumeInfo& DistributedVolume::info() const noexcept { return share_->info; }
const Context& DistributedVolume::context() const noexcept { return share_->context; }
const Box& DistributedVolume::box() const noexcept { return share_->box(); }
std::span<const Box> DistributedVolume::boxes() const noexcept { return share_->boxes; }
std::uint64_t DistributedVolume::bytes_sent() const noexcept { return share_->group.bytes_sent(); }

} // namespace cubrick::mpi
