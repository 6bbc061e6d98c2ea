#pragma once

#include <cubrick/detail/hash_table.hpp>
#include <cubrick/items.hpp>

namespace cubrick {
namespace hash {
struct Batch;
}

struct HashOptions {
  /// The share of the slots that is taken at full capacity, from 0.05 to 0.95. Higher saves memory, and slows misses.
  double load = 0.5;
  /// Whether a bulk insert raises the capacity when it must.
  bool grows = true;
};

struct Inserted {
  /// The keys that are new.
  std::size_t added = 0;
  /// The positions, in order, of the keys that are not in the table because it is full and does not grow.
  Buffer<std::int64_t> rejected;
};

namespace detail {

struct HashLayout {
  std::size_t key_bytes;
  /// Zero for a set.
  std::size_t value_bytes;
  /// Whether the values are dense ids.
  bool numbered = false;
};

/// What the hash containers are without their types. It decides when to grow and to count, and checks nothing about
/// the arrays, whose element sizes are the layout's.
class HashStore {
public:
  HashStore(const Context& context, HashLayout layout, std::size_t capacity, HashOptions options);

  [[nodiscard]] const Context& context() const { return memory_.context(); }
  [[nodiscard]] std::size_t size() const { return counts().size; }
  [[nodiscard]] std::size_t capacity() const { return view().capacity; }

  void reserve(std::size_t capacity);
  void clear();
  /// From here on, the counts on the device are the true ones.
  [[nodiscard]] TableView lend();

  Inserted insert(const void* keys, const void* values, std::size_t count);
  /// Either output may be null.
  void find(const void* keys, std::size_t count, void* values, std::uint8_t* found) const;
  std::size_t erase(const void* keys, std::size_t count);
  void list(void* keys, void* values) const;

private:
  /// Throws InvalidArgument after a move.
  [[nodiscard]] const TableView& view() const;
  [[nodiscard]] TableCounts counts() const;
  void publish_counts() const;
  void rebuild(std::size_t capacity);
  /// To `wanted`, or as near as memory allows.
  void grow(std::size_t least, std::size_t wanted);
  void sweep_if_littered();
  /// Both return whether all of the batch is in. Only the second grows the table.
  bool try_batch(const hash::Batch& batch, bool fits);
  bool insert_batch(const hash::Batch& batch);

  HashLayout layout_;
  HashOptions options_;
  Buffer<std::byte> memory_;
  TableView view_{};
  TableCounts counts_{};
  bool lent_ = false;
};

} // namespace detail
} // namespace cubrick
