#include "handles/volume_handle.hpp"

namespace cubrick {

const VolumeView& VolumeHandle::Held::memory() const {
  if (source.memory() == nullptr) {
    throw InvalidArgument("this volume's voxels are not in memory: load it first");
  }
  return *source.memory();
}

VolumeHandle::VolumeHandle(VolumeSource source, Owner owner) : info_(source.info()) {
  state_.held = {std::move(source), std::move(owner)};
}

VolumeHandle::VolumeHandle(Volume volume, Owner lender) : info_(volume.info()) {
  const auto both = std::make_shared<std::pair<Volume, Owner>>(std::move(volume), std::move(lender));
  state_.volume = {both, &both->first};
  state_.held = {state_.volume->view(), both};
}

VolumeHandle::VolumeHandle(Lease lease) : info_(lease.view().info) {
  state_.lease = std::make_shared<const Lease>(std::move(lease));
  state_.held = {*state_.lease, state_.lease};
}

VolumeHandle::VolumeHandle(Edit edit) : info_(edit.view().info) {
  state_.held = {edit.view(), edit.hold()};
  state_.edit = std::make_unique<Edit>(std::move(edit));
}

std::unique_lock<std::mutex> VolumeHandle::open_state() const {
  std::unique_lock lock(mutex_);
  if (!state_.held) {
    throw InvalidArgument("this volume is closed: its edit or lease has ended");
  }
  if ((state_.lease || state_.edit) && generation_ != fork_generation()) {
    throw LiveError("a forked child cannot use its parent's live volume: attach in the child itself");
  }
  return lock;
}

VolumeHandle::Held VolumeHandle::hold() const {
  const auto lock = open_state();
  return *state_.held; // NOLINT(bugprone-unchecked-optional-access): it is open
}

bool VolumeHandle::is_writable() const {
  const std::scoped_lock lock(mutex_);
  return state_.volume || state_.edit;
}

/// What an EditTarget needs of an owner.
struct VolumeHandle::Marker {
  VolumeHandle& handle;
  Held held = handle.hold();

  [[nodiscard]] VolumeView view() const { return held.memory(); }

  [[nodiscard]] MutableVolumeView modify_boxes(std::span<const Box> boxes) const {
    const auto lock = handle.open_state();
    const State& state = handle.state_;
    return state.edit ? state.edit->modify_boxes(boxes) : state.volume->modify_boxes(boxes);
  }
};

void VolumeHandle::edit(const std::optional<Box>& box, const std::function<void(const EditTarget&)>& change) {
  const std::shared_lock lock(changing_);
  Marker marker{*this};
  if (!is_writable()) {
    throw InvalidArgument("this volume is read-only: load a copy, or edit it through its publisher");
  }
  change({marker, box.value_or(Box{{}, info_.size})});
}

MutableVolumeView VolumeHandle::modify(const Box& box) {
  MutableVolumeView view;
  edit(box, [&](const EditTarget& target) { view = target.modify_boxes({&box, 1}).cropped(box); });
  return view;
}

template <class Ask> auto VolumeHandle::ask_versioned(Ask ask) const {
  const auto lock = open_state();
  if (!state_.volume && !state_.lease) {
    throw InvalidArgument("this volume has no versions: it is a file, read-only memory or an open edit");
  }
  return state_.lease ? ask(*state_.lease) : ask(*state_.volume);
}

Version VolumeHandle::version() const {
  return ask_versioned([](const auto& owner) { return owner.version(); });
}

std::vector<Box> VolumeHandle::changed_since(Version earlier) const {
  return ask_versioned([&](const auto& owner) { return owner.changed_since(earlier); });
}

std::shared_ptr<const Lease> VolumeHandle::lease() const {
  const auto lock = open_state();
  if (!state_.lease) {
    throw InvalidArgument("this volume is no lease of a live volume");
  }
  return state_.lease;
}

Version VolumeHandle::commit() {
  const std::scoped_lock alone(changing_);
  const auto lock = open_state();
  if (!state_.edit) {
    throw InvalidArgument("this volume is no edit, so it cannot be committed");
  }
  const std::unique_ptr<Edit> ending = std::move(state_.edit);
  state_ = {}; // So that only the arrays that were lent still hold it.
  return ending->commit();
}

void VolumeHandle::close() {
  State ending; // It ends outside the lock, since an owner may wait for Python.
  const std::scoped_lock lock(mutex_);
  std::swap(ending, state_);
}

} // namespace cubrick
