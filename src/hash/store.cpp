#include "core/arithmetic.hpp"
#include "core/fail.hpp"
#include "device/backend.hpp"
#include "hash/passes.hpp"
#include "memory/carver.hpp"

#include <cmath>
#include <numeric>
#include <random>

namespace cubrick::detail {
namespace {

constexpr std::size_t kMostKeys = 2'000'000'000;
constexpr double kMostSlots = 4.2e9;
/// How many keys a growing table takes before it looks at how many of them were new.
constexpr std::size_t kTrialBatch = std::size_t{1} << 20;
/// Keys may repeat, so a table grows no further than this before it tries them.
constexpr std::size_t kLeastGrowth = std::size_t{1} << 16;
constexpr std::size_t kMostGrowthFactor = 16;

/// Keys that one process lists may go into a table of the next, so seeds differ between runs too.
std::uint64_t random_seed() {
  thread_local std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>()(device);
}

struct NewTable {
  Buffer<std::byte> memory;
  TableView view;
};

NewTable make_table(const Context& context, HashLayout layout, std::size_t capacity, double load, std::uint64_t seed) {
  const double wanted_slots = std::floor(static_cast<double>(capacity) / load) + 1;
  if (capacity > kMostKeys || wanted_slots > kMostSlots) {
    fail<LimitExceeded>("cannot make a hash table for {} keys at a load of {}: the limits are {} keys and {:.0f} slots",
                        capacity, load, kMostKeys, kMostSlots);
  }
  const std::size_t slot = hash::slot_bytes(layout);
  const auto buckets = divide_up<std::size_t>(static_cast<std::size_t>(wanted_slots) * slot, kBucketBytes);
  const auto carve = [&](Carver& carver) {
    auto* counts = reinterpret_cast<TableCounts*>(carver.take<hash::Header>(1));
    return TableView{.slots = carver.take((buckets + kSideBuckets) * kBucketBytes),
                     .slot_count = static_cast<std::uint32_t>(buckets * kBucketBytes / slot),
                     .capacity = static_cast<std::uint32_t>(capacity),
                     .seed = seed,
                     .counts = counts,
                     .keys = layout.numbered ? carver.take(capacity * layout.key_bytes) : nullptr};
  };
  Carver measure;
  carve(measure);
  NewTable table{{context, measure.bytes()}, {}};
  Carver carver(table.memory.data());
  table.view = carve(carver);
  hash::reset({context, layout, table.view});
  return table;
}

} // namespace

HashStore::HashStore(const Context& context, HashLayout layout, std::size_t capacity, HashOptions options)
    : layout_(layout), options_(options) {
  if (!(options.load >= 0.05 && options.load <= 0.95)) { // NOLINT(readability-simplify-boolean-expr): or NaN
    fail<InvalidArgument>("cannot make a hash table with a load of {}: give one from 0.05 to 0.95", options.load);
  }
  if (context.device().is_cuda() && context.backend().compute_capability() < 70) {
    fail<DeviceError>("cannot make a hash table on {}: it needs compute capability 7.0; use the CPU",
                      to_string(context.device()));
  }
  NewTable table = make_table(context, layout, capacity, options.load, random_seed());
  memory_ = std::move(table.memory);
  view_ = table.view;
}

const TableView& HashStore::view() const {
  if (static_cast<const void*>(view_.counts) != memory_.data()) {
    fail<InvalidArgument>("this hash table was moved from");
  }
  return view_;
}

TableCounts HashStore::counts() const {
  TableCounts counts = counts_;
  if (const TableView& table = view(); lent_) {
    context().backend().copy_out(&counts, table.counts, sizeof counts);
  }
  return counts;
}

void HashStore::publish_counts() const { hash::write_counts({context(), layout_, view()}, counts_); }

TableView HashStore::lend() {
  if (!lent_) {
    publish_counts();
    lent_ = true;
  }
  return view();
}

void HashStore::clear() {
  hash::reset({context(), layout_, view()});
  counts_ = {};
}

void HashStore::rebuild(std::size_t capacity) {
  NewTable table = make_table(context(), layout_, capacity, options_.load, view_.seed);
  if (counts_.size > 0) {
    hash::copy_entries({context(), layout_, view_}, table.view);
  }
  if (layout_.numbered && counts_.size > 0) {
    context().backend().queue_copy(table.view.keys, view_.keys, counts_.size * layout_.key_bytes);
  }
  counts_.erased = 0;
  if (capacity == view_.capacity && lent_) { // References stay valid.
    context().backend().queue_copy(memory_.data(), table.memory.data(), memory_.size());
    publish_counts();
  } else {
    memory_ = std::move(table.memory);
    view_ = table.view;
    lent_ = false;
  }
}

void HashStore::grow(std::size_t least, std::size_t wanted) {
  const auto most = std::min(kMostKeys, static_cast<std::size_t>((kMostSlots - 2) * options_.load));
  for (wanted = std::max(std::min(wanted, most), least);; wanted = std::midpoint(least, wanted)) {
    try {
      rebuild(wanted);
      return;
    } catch (const OutOfMemory&) {
      if (wanted == least) {
        throw;
      }
    }
  }
}

void HashStore::sweep_if_littered() {
  if (counts_.erased <= (view_.slot_count - counts_.size) / 2) {
    return;
  }
  try {
    counts_.size == 0 ? clear() : rebuild(view_.capacity);
  } catch (const OutOfMemory&) {
    hash::sweep_in_place({context(), layout_, view_});
    counts_.erased = 0;
    publish_counts();
  }
}

void HashStore::reserve(std::size_t capacity) {
  counts_ = counts();
  capacity > view_.capacity ? grow(capacity, options_.grows ? std::size_t{2} * counts_.size : 0) : sweep_if_littered();
}

bool HashStore::try_batch(const hash::Batch& batch, bool fits) {
  sweep_if_littered();
  hash::Room room = counts_.size == 0 && counts_.erased == 0 ? hash::Room::untouched : hash::Room::enough;
  if (!fits) {
    room = options_.grows ? hash::Room::on_trial : hash::Room::uncertain;
    publish_counts();
  }
  const auto publish = [&] { lent_ ? publish_counts() : void(); };
  try {
    const bool refused = hash::insert({context(), layout_, view_}, batch, room, counts_);
    publish();
    return !refused;
  } catch (const OutOfMemory&) {
    publish();
    throw;
  }
}

bool HashStore::insert_batch(const hash::Batch& batch) {
  std::size_t enough = counts_.size + batch.count;
  if (enough > view_.capacity && counts_.size > 0) {
    enough = counts_.size + hash::count_absent({context(), layout_, view_}, batch);
  }
  if (!options_.grows) {
    return try_batch(batch, enough <= view_.capacity);
  }
  const auto is_in = [&] {
    const bool fits = enough <= view_.capacity;
    return (fits || counts_.size < view_.capacity) && try_batch(batch, fits);
  };
  while (!is_in()) {
    const std::size_t now = view_.capacity;
    grow(std::min(enough, now + now / 16 + 1),
         std::max(2 * now, std::min(enough, std::max(kMostGrowthFactor * now, kLeastGrowth))));
  }
  return true;
}

Inserted HashStore::insert(const void* keys, const void* values, std::size_t count) {
  counts_ = counts();
  const std::size_t size_before = counts_.size;
  bool refused = false;
  bool nearly_all_new = false;
  for (std::size_t done = 0; done < count;) {
    // Keys that repeat must not make the table as large as the input, and a batch's scratch must fit the budget.
    const auto trusted = std::max<std::size_t>(
        {kTrialBatch, counts_.size * (nearly_all_new ? kMostGrowthFactor - 1 : 1), view_.capacity - counts_.size});
    const std::size_t length =
        std::min({count - done, options_.grows ? trusted : SIZE_MAX,
                  std::max<std::size_t>(context().budget_left() / 16, 256), hash::kLongestBatch});
    const std::size_t size = counts_.size;
    refused |= !insert_batch(
        {static_cast<const std::byte*>(keys) + done * layout_.key_bytes,
         values == nullptr ? nullptr : static_cast<const std::byte*>(values) + done * layout_.value_bytes, length});
    nearly_all_new = counts_.size - size >= length - length / 128;
    done += length;
  }
  Inserted result{counts_.size - size_before, {}};
  if (refused) {
    result.rejected = hash::positions_of_absent({context(), layout_, view_}, {keys, nullptr, count});
  }
  return result;
}

void HashStore::find(const void* keys, std::size_t count, void* values, std::uint8_t* found) const {
  hash::find({context(), layout_, view()}, {keys, nullptr, count}, values, found);
}

std::size_t HashStore::erase(const void* keys, std::size_t count) {
  counts_ = counts();
  std::size_t erased = 0;
  for (std::size_t done = 0; done < count; done += hash::kLongestBatch) {
    erased += hash::erase({context(), layout_, view_}, {static_cast<const std::byte*>(keys) + done * layout_.key_bytes,
                                                        nullptr, std::min(count - done, hash::kLongestBatch)});
  }
  counts_.size -= erased;
  counts_.erased += erased;
  if (lent_) {
    publish_counts();
  }
  sweep_if_littered();
  return erased;
}

void HashStore::list(void* keys, void* values) const {
  if (const std::size_t count = size(); count > 0 && layout_.numbered) {
    context().backend().queue_copy(keys, view_.keys, count * layout_.key_bytes);
  } else if (count > 0) {
    hash::list({context(), layout_, view_}, count, keys, values);
  }
}

} // namespace cubrick::detail
