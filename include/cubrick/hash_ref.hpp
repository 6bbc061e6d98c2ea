#pragma once

#include <cubrick/detail/hash_table.hpp>
#include <cubrick/hash_keys.hpp>

#include <optional>

// Trivially copyable references to hash containers, for each thread of a kernel or of for_each. Inserts and finds may
// run together, and so may erases and finds. Inserts and erases must not.
namespace cubrick {

/// What became of an insert: the key was `added`, was `present` already, or the table is `full`.
using Outcome = detail::Outcome;

constexpr std::uint32_t kNoId = UINT32_MAX;

namespace detail {

template <HashKey Key, class ValueWord, Sharing kSharing> class TableRef {
public:
  using Table = detail::Table<BitsOf<Key>, ValueWord, kSharing>;

  CUBRICK_HOST_DEVICE explicit TableRef(const TableView& view) : table_(view) {}

  [[nodiscard]] CUBRICK_HOST_DEVICE bool contains(Key key) const { return search(key).found; }
  /// While inserts run, it may count keys that are not there yet.
  [[nodiscard]] CUBRICK_HOST_DEVICE std::uint32_t size() const {
    const std::uint32_t counted = Table::Words::read(&table_.view().counts->size);
    return counted < capacity() ? counted : capacity();
  }
  [[nodiscard]] CUBRICK_HOST_DEVICE std::uint32_t capacity() const { return table_.view().capacity; }

  /// To list the keys, look in every slot.
  [[nodiscard]] CUBRICK_HOST_DEVICE std::uint32_t slots() const { return table_.all_slots(); }
  [[nodiscard]] CUBRICK_HOST_DEVICE std::optional<Key> key_in(std::uint32_t slot) const {
    BitsOf<Key> code = 0;
    return table_.holds(slot, code) ? std::optional(std::bit_cast<Key>(table_.decode(code))) : std::nullopt;
  }

  [[nodiscard]] CUBRICK_HOST_DEVICE const Table& table() const { return table_; }

protected:
  [[nodiscard]] CUBRICK_HOST_DEVICE BitsOf<Key> code_of(Key key) const {
    return table_.encode(std::bit_cast<BitsOf<Key>>(key));
  }
  [[nodiscard]] CUBRICK_HOST_DEVICE Table::Search search(Key key) const {
    return table_.search(table_.place_of(code_of(key)));
  }
  /// Returns whether this call took the key out.
  CUBRICK_HOST_DEVICE bool erase(Key key) const { // NOLINT(modernize-use-nodiscard)
    const bool erased = table_.erase(code_of(key));
    warp_subtract_if<1>(&table_.view().counts->size, erased);
    warp_add_if<1>(&table_.view().counts->erased, erased);
    return erased;
  }

private:
  Table table_;
};

} // namespace detail

template <HashKey Key, detail::Sharing kSharing = detail::Sharing::device>
class HashSetRef : public detail::TableRef<Key, detail::NoValue, kSharing> {
  using Base = detail::TableRef<Key, detail::NoValue, kSharing>;

public:
  using Base::Base;
  using Base::erase;

  [[nodiscard]] CUBRICK_HOST_DEVICE Outcome insert(Key key) const {
    return this->table().insert_counted(this->code_of(key), [](std::uint32_t) { return detail::NoValue{}; }).outcome;
  }
};

template <HashKey Key, HashValue Value, detail::Sharing kSharing = detail::Sharing::device>
class HashMapRef : public detail::TableRef<Key, detail::BitsOf<Value>, kSharing> {
  using Word = detail::BitsOf<Value>;
  using Base = detail::TableRef<Key, Word, kSharing>;

public:
  struct Entry {
    Outcome outcome;
    /// The stored value, for atomic operations. Null if the table is full.
    Value* value;
  };

  using Base::Base;
  using Base::erase;

  /// Replaces the value of a key that is present. Of threads with the same key, any may come last.
  [[nodiscard]] CUBRICK_HOST_DEVICE Outcome insert(Key key, Value value) const {
    const Entry entry = find_or_insert(key, value);
    if (entry.outcome == Outcome::present) {
      Base::Table::Words::write(reinterpret_cast<Word*>(entry.value), std::bit_cast<Word>(value));
    }
    return entry.outcome;
  }

  /// Keeps the value of a key that is present.
  [[nodiscard]] CUBRICK_HOST_DEVICE Entry find_or_insert(Key key, Value initial) const {
    const auto [outcome, slot] =
        this->table().insert_counted(this->code_of(key), [&](std::uint32_t) { return std::bit_cast<Word>(initial); });
    if (sizeof(typename Base::Table::Slot) > 8 && outcome == Outcome::present) {
      Base::Table::Words::fence(); // What follows must come after the first value.
    }
    // NOLINTNEXTLINE(clang-analyzer-security.ArrayBound): as in Table
    return {outcome, outcome == Outcome::full ? nullptr : reinterpret_cast<Value*>(&this->table().slots()[slot].value)};
  }

  [[nodiscard]] CUBRICK_HOST_DEVICE std::optional<Value> find(Key key) const {
    const auto hit = this->search(key);
    return hit.found ? std::optional(std::bit_cast<Value>(this->table().value_of(hit))) : std::nullopt;
  }
};

/// Numbers keys from 0, in the order in which their threads happen to come.
template <HashKey Key, detail::Sharing kSharing = detail::Sharing::device>
class IdMapRef : public detail::TableRef<Key, std::uint32_t, kSharing> {
  using Base = detail::TableRef<Key, std::uint32_t, kSharing>;
  using Word = detail::BitsOf<Key>;

public:
  using Base::Base;

  /// The key's id, new or old, or kNoId if the table is full.
  [[nodiscard]] CUBRICK_HOST_DEVICE std::uint32_t insert(Key key) const {
    std::uint32_t id = find(key);
    if (id != kNoId) {
      return id;
    }
    const auto [outcome, slot] = this->table().insert_counted(this->code_of(key), [&](std::uint32_t next) {
      Base::Table::Words::write(keys() + next, std::bit_cast<Word>(key));
      return id = next;
    });
    return outcome == Outcome::present ? this->table().value_in(slot) : id;
  }

  /// Or kNoId.
  [[nodiscard]] CUBRICK_HOST_DEVICE std::uint32_t find(Key key) const {
    const auto hit = this->search(key);
    return hit.found ? this->table().value_of(hit) : kNoId;
  }

  /// For an id that this thread was given, or once the inserts have ended, any below size().
  [[nodiscard]] CUBRICK_HOST_DEVICE Key key_of(std::uint32_t id) const {
    Base::Table::Words::fence();
    return std::bit_cast<Key>(Base::Table::Words::read(keys() + id));
  }

private:
  [[nodiscard]] CUBRICK_HOST_DEVICE Word* keys() const { return static_cast<Word*>(this->table().view().keys); }
};

} // namespace cubrick
