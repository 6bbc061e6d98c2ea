#pragma once

#include "core/arithmetic.hpp"

#include <cubrick/detail/hash_table.hpp>

// What one thread does for one key or slot. `Table` is a detail::Table for bulk calls.
namespace cubrick::hash {

using detail::kNoSlot;
using detail::Outcome;
using detail::Sharing;

/// A batch of keys, or of their codes, with their values if there are any.
template <class Table> struct Pairs {
  const Table::Key* keys;
  const Table::Value* values;
  std::int64_t count;
  bool encoded = false;
  /// If it is not null, the batch is only the pairs at these positions.
  const std::uint32_t* chosen = nullptr;

  [[nodiscard]] CUBRICK_INLINE std::int64_t position(std::int64_t at) const {
    return chosen != nullptr ? chosen[at] : at;
  }
  [[nodiscard]] CUBRICK_INLINE Table::Key code(const Table& table, std::int64_t at) const {
    const auto key = keys[position(at)];
    return encoded ? key : table.encode(key);
  }
  /// All bits are set where there is none.
  [[nodiscard]] CUBRICK_INLINE Table::Value value(std::int64_t at) const {
    if constexpr (Table::kHasValues) {
      return values != nullptr ? values[position(at)] : ~typename Table::Value{0};
    } else {
      return {};
    }
  }
};

/// What a step reports, and the sum of that over a pass.
struct Tally {
  std::uint32_t counted = 0;
  bool repeated = false;
  bool refused = false;
};

// Steps on keys take the key's code, so that a scheduler can look ahead.

template <class Table, bool kCounted> struct Insert {
  /// Whether the steps for one key come in order, from one thread.
  bool in_order;
  bool untouched;

  CUBRICK_INLINE Tally operator()(const Table& table, const Pairs<Table>& pairs, std::int64_t at,
                                  Table::Key code) const {
    using Counted = detail::Table<typename Table::Key, typename Table::Value, Sharing::device>;
    const auto value = pairs.value(at);
    const auto [outcome, slot] = [&] {
      if constexpr (kCounted) {
        return Counted(table.view()).insert_counted(code, [&](std::uint32_t) { return value; });
      } else {
        return table.insert(code, value, untouched);
      }
    }();
    if constexpr (Table::kHasValues) {
      if (in_order && outcome == Outcome::present && pairs.values != nullptr) {
        Table::Words::write(&table.slots()[slot].value, value);
      }
    }
    return {outcome == Outcome::added, outcome == Outcome::present, outcome == Outcome::full};
  }
};

template <class Table> struct Erase {
  CUBRICK_INLINE Tally operator()(const Table& table, const Pairs<Table>& /*pairs*/, std::int64_t /*at*/,
                                  Table::Key code) const {
    return {table.erase(code)};
  }
};

/// Counts the keys that are absent. Either output may be null.
template <class Table> struct Find {
  Table::Value* values;
  std::uint8_t* found;
  /// The value for a key that is absent.
  std::uint32_t missing;

  CUBRICK_INLINE Tally operator()(const Table& table, const Pairs<Table>& /*pairs*/, std::int64_t at,
                                  Table::Key code) const {
    const auto hit = table.search(table.place_of(code));
    if constexpr (Table::kHasValues) {
      if (values != nullptr) {
        values[at] = hit.found ? table.value_of(hit) : missing;
      }
    }
    if (found != nullptr) {
      found[at] = hit.found;
    }
    return {!hit.found};
  }
};

/// Of the pairs with one key, the one with the lowest bid wins. The key's value holds the bids meanwhile.
template <class Table> struct Election {
  Table table;
  Pairs<Table> pairs;
  /// The slot of each pair, or kNoSlot if it has lost or its key is absent.
  std::uint32_t* slots;
  /// If the first pair is to win, the bid at position 0. Otherwise kLastWins.
  std::uint32_t first_bid;

  static constexpr std::uint32_t kLastWins = UINT32_MAX;

  [[nodiscard]] CUBRICK_INLINE Table::Value bid(std::int64_t at) const {
    const auto position = static_cast<std::uint32_t>(pairs.position(at));
    return first_bid == kLastWins ? kLastWins - 1 - position : first_bid + position;
  }
  [[nodiscard]] CUBRICK_INLINE Table::Value* value_of(std::int64_t at) const { return &table.slots()[slots[at]].value; }
};

template <class Table> struct OpenElection : Election<Table> {
  CUBRICK_INLINE Tally operator()(const Table& /*table*/, const Pairs<Table>& /*pairs*/, std::int64_t at,
                                  Table::Key code) const {
    constexpr auto no_bid = ~typename Table::Value{0};
    const auto hit = this->table.search(this->table.place_of(code));
    this->slots[at] = hit.found ? hit.slot : kNoSlot;
    if (hit.found && this->first_bid == this->kLastWins && hit.seen.value != no_bid) {
      Table::Words::write(this->value_of(at), no_bid);
    }
    return {};
  }
};

template <class Table> struct Bid : Election<Table> {
  CUBRICK_INLINE void operator()(std::int64_t index) const {
    // Low bids go first, so that most of the others need not write.
    const std::int64_t at = this->first_bid == this->kLastWins ? this->pairs.count - 1 - index : index;
    if (this->slots[at] != kNoSlot) {
      Table::Words::lower(this->value_of(at), this->bid(at));
    }
  }
};

template <class Table> struct Judge : Election<Table> {
  CUBRICK_INLINE void operator()(std::int64_t at) const {
    if (this->slots[at] != kNoSlot && *this->value_of(at) != this->bid(at)) {
      this->slots[at] = kNoSlot;
    }
  }
};

template <class Table> struct StoreWinner : Election<Table> {
  CUBRICK_INLINE void operator()(std::int64_t at) const {
    if (this->slots[at] != kNoSlot) {
      *this->value_of(at) = this->pairs.value(at);
    }
  }
};

/// Gives ids from `first_id` on to the keys in the `winners` slots.
template <class Table> struct GiveId {
  Table table;
  const std::uint32_t* winners;
  std::uint32_t first_id;

  CUBRICK_INLINE void operator()(std::int64_t rank) const {
    typename Table::Key code = 0;
    table.holds(winners[rank], code);
    table.slots()[winners[rank]].value = first_id + rank;
    static_cast<Table::Key*>(table.view().keys)[first_id + rank] = table.decode(code);
  }
};

/// Erases the keys that have no id yet.
template <class Table> struct Withdraw {
  Table table;
  std::uint32_t first_id;

  CUBRICK_INLINE void operator()(std::int64_t slot) const {
    if (auto& held = table.slots()[slot]; !Table::is_free(held.code) && held.value >= first_id) {
      held.code = Table::kErased;
    }
  }
};

/// Moves a key to an erased slot in a bucket that its searches pass. Only a slot's own thread moves a key out of it.
template <class Table> struct MoveCloser {
  Table table;
  std::uint32_t* moved;

  CUBRICK_INLINE void operator()(std::int64_t slot) const {
    using Words = detail::SharedWords<Sharing::device>;
    auto* const slots = table.slots();
    const auto code = Words::read(&slots[slot].code);
    if (Table::is_free(code)) {
      return;
    }
    const std::int64_t own_bucket = slot / Table::kBucketSlots * Table::kBucketSlots;
    for (std::uint32_t to = table.place_of(code).home; to != own_bucket; to = (to + 1) % table.view().slot_count) {
      if (Words::read(&slots[to].code) == Table::kErased &&
          Words::compare_swap(&slots[to].code, Table::kErased, Table::kBusy) == Table::kErased) {
        if constexpr (Table::kHasValues) {
          Words::fence();
          Words::write(&slots[to].value, Words::read(&slots[slot].value));
          Words::fence();
        }
        Words::write(&slots[to].code, code);
        Words::write(&slots[slot].code, Table::kErased);
        Words::write(moved, 1U);
        return;
      }
    }
  }
};

/// Once no key can move closer, no search needs to pass an erased slot.
template <class Table> struct EmptyErased {
  Table table;

  CUBRICK_INLINE void operator()(std::int64_t slot) const {
    if (auto& held = table.slots()[slot]; held.code == Table::kErased) {
      held.code = Table::kEmpty;
      if constexpr (Table::kHasValues) {
        held.value = ~typename Table::Value{0};
      }
    }
  }
};

template <class Table> struct FlagTaken {
  Table table;
  std::uint8_t* taken;

  CUBRICK_INLINE void operator()(std::int64_t slot) const { taken[slot] = !Table::is_free(table.slots()[slot].code); }
};

template <class Table> struct Gather {
  Table table;
  const std::int64_t* slots;
  Table::Key* keys;
  Table::Value* values;

  CUBRICK_INLINE void operator()(std::int64_t at) const {
    typename Table::Key code = 0;
    table.holds(static_cast<std::uint32_t>(slots[at]), code);
    keys[at] = table.decode(code);
    if constexpr (Table::kHasValues) {
      values[at] = table.slots()[slots[at]].value;
    }
  }
};

template <class Table> struct CopyEntry {
  Table from;
  Table to;

  CUBRICK_INLINE void operator()(std::int64_t slot) const {
    if (typename Table::Key code = 0; from.holds(static_cast<std::uint32_t>(slot), code)) {
      if constexpr (Table::kHasValues) {
        (void)to.insert(code, from.slots()[slot].value);
      } else {
        (void)to.insert(code, {});
      }
    }
  }
};

} // namespace cubrick::hash
