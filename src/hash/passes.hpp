#pragma once

#include <cubrick/detail/hash_store.hpp>

// The bulk work on a hash table, for both back ends.
namespace cubrick::hash {

using detail::HashLayout;
using detail::TableView;

/// What a table's memory starts with. It is zero at first.
struct Header {
  detail::TableCounts counts;
  /// Where a pass on a GPU sums its results. It is zero between passes.
  unsigned long long tally;
  /// Whether a round of sweep_in_place moved a key.
  std::uint32_t moved;
};

struct Target {
  const Context& context;
  HashLayout layout;
  TableView view;
};

/// The most keys in a call that changes a table.
constexpr std::size_t kLongestBatch = std::size_t{1} << 29;

struct Batch {
  const void* keys;
  /// Null for a set or an id map.
  const void* values;
  std::size_t count;
};

/// What is known of a table before an insert.
enum class Room : std::uint8_t {
  /// Every slot is empty, and there is room for all the keys.
  untouched,
  enough,
  /// It may fill up. The counts on the device are true, and the insert keeps them so.
  uncertain,
  /// The same, but the batch will come again if any of it is refused, so an id map then takes none of it.
  on_trial,
};

[[nodiscard]] std::size_t slot_bytes(HashLayout layout);
/// Empties every slot, and zeroes the header.
void reset(const Target& table);
void write_counts(const Target& table, detail::TableCounts counts);

/// Adds the new keys to `counts`, also if it then throws, and returns whether it refused any.
bool insert(const Target& table, const Batch& batch, Room room, detail::TableCounts& counts);
/// With repeats.
[[nodiscard]] std::size_t count_absent(const Target& table, const Batch& batch);
[[nodiscard]] Buffer<std::int64_t> positions_of_absent(const Target& table, const Batch& batch);
void find(const Target& table, const Batch& batch, void* values, std::uint8_t* found);
std::size_t erase(const Target& table, const Batch& batch);
/// Both outputs have `size` items, and `values` may be null.
void list(const Target& table, std::size_t size, void* keys, void* values);
/// Empties the erased slots. It is slower than a copy, but needs no memory.
void sweep_in_place(const Target& table);
/// Into a table with the same seed and room for them.
void copy_entries(const Target& from, const TableView& to);

} // namespace cubrick::hash
