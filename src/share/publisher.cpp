#include <cubrick/live.hpp>
#include <cubrick/volume.hpp>

#include "share/fork.hpp"
#include "share/server.hpp"
#include "volume/copy.hpp"

#include <algorithm>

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
  [[nodiscard]] VolumeView view() const { return spare_->view(); }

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

  MutableVolumeView modify(const Box& box) {
    const MutableVolumeView part = spare_->view().cropped(box);
    bricks_.stamp(spare_->ledger().stamps(), box, kUncommitted);
    return part;
  }

  Version commit() {
    finish_device_work(context_.device());
    const Version next = version_ + 1;
    std::ranges::replace(spare_->ledger().stamps(), kUncommitted, next);
    spare_->ledger().version = next;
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

  std::shared_ptr<Copy> first_copy(const VolumeSource& initial, const Monitor& monitor) {
    auto first = std::make_shared<Copy>(context_, info_, ++copies_made_);
    copy(context_, initial, first->view(), monitor);
    finish_device_work(context_.device());
    std::ranges::fill(first->ledger().stamps(), 1);
    first->ledger().version = 1;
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

  /// Copies the bricks in which the spare differs from the current version, joining neighbours along x.
  void catch_up() {
    const std::span<const Version> wanted = current_->ledger().stamps();
    const std::span<Version> held = spare_->ledger().stamps();
    std::vector<Box> stale;
    for (std::size_t brick = 0; brick < held.size(); ++brick) {
      if (held[brick] == wanted[brick]) {
        continue;
      }
      const Box box = bricks_.box(brick);
      if (box.origin.x > 0 && held[brick - 1] != wanted[brick - 1]) {
        stale.back().size.x += box.size.x;
      } else {
        stale.push_back(box);
      }
    }
    copy_boxes(context_, current_->view(), spare_->view(), stale);
    context_.synchronize(); // The user may edit on another stream.
    std::ranges::copy(wanted, held.begin());
  }

  Context context_;
  VolumeInfo info_;
  BrickGrid bricks_;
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
MutableVolumeView Edit::modify(const Box& box) { return writer().modify(box); }
MutableVolumeView Edit::modify() { return modify({{}, writer().info().size}); }

Version Edit::commit() {
  const Version version = writer().commit();
  writer_.reset();
  return version;
}

} // namespace cubrick
