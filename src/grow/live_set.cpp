#include "cert/store.hpp"
#include "core/fail.hpp"
#include "grow/grower.hpp"
#include "grow/voxel_mask.hpp"

namespace cubrick {

LiveCertSet::LiveCertSet(const Context& context, const Lease& lease, const Occupied& occupied)
    : mask_(std::make_unique<growing::VoxelMask>(context, lease.view(), occupied, Monitor{})), certificates_(context),
      publisher_id_(lease.publisher_id()) {
  certificates_.store_->version = lease.version();
}

LiveCertSet::LiveCertSet(LiveCertSet&&) noexcept = default;
LiveCertSet& LiveCertSet::operator=(LiveCertSet&&) noexcept = default;
LiveCertSet::~LiveCertSet() = default;

Version LiveCertSet::version() const { return certificates_.store_->version; }

const Obstacles& LiveCertSet::obstacles() {
  return obstacles_ ? *obstacles_ : obstacles_.emplace(Obstacles(mask_->tree()));
}

std::vector<std::size_t> LiveCertSet::update(const Lease& lease) {
  if (lease.publisher_id() != publisher_id_) {
    throw InvalidArgument("cannot update certificates from another publisher's volume: make a new LiveCertSet");
  }
  if (lease.version() < version()) {
    fail<InvalidArgument>("cannot take certificates back from version {} to {}", version(), lease.version());
  }
  const std::vector<Box> changed = lease.changed_since(version());
  std::vector<std::size_t> dropped;
  if (!changed.empty()) {
    const growing::BrickBits bits = mask_->read(lease.view(), changed);
    const auto tree = mask_->tree_of_new(bits);
    const cert::Mirror::Snapshot set = certificates_.store_->prepare({.search = Search::brute_force}, 0);
    const std::vector<std::uint8_t> touched = find_touched(*tree, set.view.faces, set.view.regions,
                                                           growing::rounding_within(tree->bounds.value_or(Bounds{})));
    for (std::size_t region = 0; region < touched.size(); ++region) {
      if (touched[region] != 0) {
        dropped.push_back(region);
      }
    }
    certificates_.erase(dropped);
    obstacles_.reset();
    mask_->write(bits);
  }
  certificates_.store_->version = lease.version();
  return dropped;
}

} // namespace cubrick
