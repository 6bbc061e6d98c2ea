#include <cubrick/live.hpp>
#include <cubrick/volume.hpp>

#include "core/boxes.hpp"
#include "device/backend.hpp"
#include "share/fork.hpp"
#include "share/server.hpp"
#include "volume/brick_ranges.hpp"
#include "volume/copy.hpp"

#include <algorithm>
#include <random>

namespace cubrick {
namespace share {

/// The editing side of a publisher.
class Writer {
public:
  Writer(Context context, std::shared_ptr<Listener> listener, const VolumeSource& initial, const Monitor& monitor)
      : context_(std::move(context)), info_(initial.info()), bricks_(info_.size),
        current_(first_copy(initial, monitor)), server_(std::move(listener), current_) {}

  [[nodiscard]] bool inherited() const { return server_.inherited(); }
  [[nodiscard]] const VolumeInfo& info() const { return info_; }
  [[nodiscard]] Version version() const { return version_; }
  [[nodiscard]] Device device() const { return context_.device(); }
  [[nodiscard]] const std::string& notice() const { return notice_; }
  [[nodiscard]] VolumeView view() const { return spare_->view(); }

  [[nodiscard]] std::shared_ptr<const void> hold() const {
    ++spare_->holds;
    return {spare_.get(), [copy = spare_, mapping = spare_->mapping()](const void*) { --copy->holds; }};
  }

  void begin() {
    if (editing_.exchange(true)) {
      fail<InvalidArgument>("cannot start an edit while another is open: commit or destroy that one first");
    }
    try {
      reserve_spare();
      catch_up();
    } catch (...) {
      abandon();
      throw;
    }
  }

  MutableVolumeView modify(std::span<const Box> boxes) {
    bricks_.stamp(spare_->ledger().stamps(), boxes, kUncommitted);
    return spare_->view();
  }

  Version commit() {
    const Version next = version_ + 1;
    spare_->shut_out_holders();
    seal(*spare_, next);
    current_ = std::move(spare_);
    version_ = next;
    server_.commit();
    editing_ = false;
    return next;
  }

  void abandon() noexcept {
    try {
      finish_device_work(context_.device()); // The spare may be freed.
    } catch (const Error&) {                 // NOLINT(bugprone-empty-catch): a lost device runs nothing
    }
    spare_.reset();
    server_.abandon();
    editing_ = false;
  }

private:
  /// Equals no version, so the bricks of a discarded edit are restored by the next catch-up.
  static constexpr Version kUncommitted = UINT64_MAX;

  /// Brings the ledger up to date with the bricks that were modified, and makes the copy that version.
  void seal(const Copy& copy, Version version) {
    finish_device_work(context_.device());
    Ledger& ledger = copy.ledger();
    const std::span<Version> stamps = ledger.stamps();
    std::vector<std::size_t> modified;
    for (std::size_t brick = 0; brick < stamps.size(); ++brick) {
      if (stamps[brick] == kUncommitted) {
        modified.push_back(brick);
      }
    }
    find_brick_ranges(context_, copy.view(), modified, ledger.ranges());
    std::ranges::replace(stamps, kUncommitted, version);
    ledger.publisher_id = id_;
    ledger.version = version;
  }

  std::shared_ptr<Copy> shareable_copy() {
    std::string cause = "its driver does not support that";
    try {
      if (context_.backend().can_share()) {
        return std::make_shared<Copy>(context_, info_, ++copies_made_);
      }
    } catch (const DeviceError& error) { // Some drivers claim that they can.
      cause = error.what();
    }
    notice_ = fmt::format("publishing in host memory, since that of {} cannot be shared: {}",
                          to_string(context_.device()), cause);
    context_ = context_on(Device::cpu(), context_);
    return std::make_shared<Copy>(context_, info_, ++copies_made_);
  }

  std::shared_ptr<Copy> first_copy(const VolumeSource& initial, const Monitor& monitor) {
    std::shared_ptr<Copy> first = shareable_copy();
    copy(context_, initial, first->view(), monitor);
    std::ranges::fill(first->ledger().stamps(), kUncommitted);
    seal(*first, 1);
    return first;
  }

  void reserve_spare() {
    spare_ = server_.reserve_spare();
    if (spare_) {
      spare_->ledger().version = 0;
      return;
    }
    const std::string why = "an edit needs a copy of the volume that no reader has leased, but: ";
    try {
      spare_ = std::make_shared<Copy>(context_, info_, ++copies_made_);
    } catch (const OverBudget& error) {
      throw OverBudget(why + error.what(), error.needed());
    } catch (const OutOfMemory& error) {
      throw OutOfMemory(why + error.what());
    }
    server_.reserve_new(spare_);
  }

  /// Copies the bricks in which the spare differs from the current version.
  void catch_up() {
    const std::span<const Version> wanted = current_->ledger().stamps();
    const std::span<const ValueRange> wanted_ranges = current_->ledger().ranges();
    const std::span<Version> held = spare_->ledger().stamps();
    const std::span<ValueRange> held_ranges = spare_->ledger().ranges();
    std::vector<Box> stale;
    for (std::size_t brick = 0; brick < held.size(); ++brick) {
      if (held[brick] != wanted[brick]) {
        stale.push_back(bricks_.box(brick));
        held_ranges[brick] = wanted_ranges[brick];
      }
    }
    copy_boxes(context_, current_->view(), spare_->view(), joined(std::move(stale)));
    context_.synchronize(); // The user may edit on another stream.
    std::ranges::copy(wanted, held.begin());
  }

  Context context_;
  VolumeInfo info_;
  BrickGrid bricks_;
  std::uint64_t id_ = std::uint64_t{std::random_device{}()} << 32 | std::random_device{}();
  std::string notice_;
  std::uint64_t copies_made_ = 0;
  std::atomic<Version> version_ = 1;
  std::atomic<bool> editing_ = false;
  std::shared_ptr<Copy> current_;
  std::shared_ptr<Copy> spare_;
  Server server_;
};

} // namespace share

LiveName::LiveName(std::string_view name) : listener_(std::make_shared<share::Listener>(name)) {}

Publisher::Publisher(const Context& context, LiveName name, const VolumeSource& initial, const Monitor& monitor) {
  if (!name.listener_) {
    fail<InvalidArgument>("cannot publish under a LiveName that was moved from");
  }
  initial.info().validate();
  writer_ = share::make_process_local<share::Writer>(context, std::move(name.listener_), initial, monitor);
}

const VolumeInfo& Publisher::info() const { return share::usable(writer_, "publisher").info(); }
Version Publisher::version() const { return share::usable(writer_, "publisher").version(); }
Device Publisher::device() const { return share::usable(writer_, "publisher").device(); }
const std::string& Publisher::notice() const { return share::usable(writer_, "publisher").notice(); }

Edit Publisher::edit() {
  share::usable(writer_, "publisher").begin();
  return Edit(writer_);
}

Edit::~Edit() {
  if (writer_ && !writer_->inherited()) {
    writer_->abandon();
  }
}

share::Writer& Edit::writer() const { return share::usable(writer_, "edit"); }
VolumeView Edit::view() const { return writer().view(); }
std::shared_ptr<const void> Edit::hold() const { return writer().hold(); }
MutableVolumeView Edit::modify_boxes(std::span<const Box> boxes) { return writer().modify(boxes); }
MutableVolumeView Edit::modify(const Box& box) { return modify_boxes({&box, 1}).cropped(box); }
MutableVolumeView Edit::modify() { return modify({{}, writer().info().size}); }

Version Edit::commit() {
  const Version version = writer().commit();
  writer_.reset();
  return version;
}

} // namespace cubrick
