#pragma once

#include <cubrick/atomics.hpp>
#include <cubrick/detail/bits.hpp>
#include <cubrick/detail/shared_words.hpp>

// The probing of every hash container, for the host and the device: linear, over buckets of 32 bytes.
// A slot holds a key's code, which is a reversible hash. Three codes mark free slots, so the keys with those codes
// have a bucket each past the others.
namespace cubrick::detail {

constexpr std::uint32_t kBucketBytes = 32;
constexpr std::uint32_t kSideBuckets = 3;
constexpr std::uint32_t kNoSlot = UINT32_MAX;

/// The value of a set.
struct NoValue {};

struct TableCounts {
  std::uint32_t size;
  /// No fewer than the erased slots.
  std::uint32_t erased;
};

/// A table without its types. It is empty when all bits of its slots are set.
struct TableView {
  void* slots;
  /// Whole buckets, and more than the capacity. The side buckets come on top.
  std::uint32_t slot_count;
  std::uint32_t capacity;
  /// Tables differ in it, or the keys of one, taken in order, would crowd into a corner of the other.
  std::uint64_t seed;
  TableCounts* counts;
  /// Of an id map: the key of each id.
  void* keys;
};

template <class Word> struct Scrambler {
  static constexpr int kHalf = 4 * sizeof(Word);
  /// The multipliers of MurmurHash3's finalisers.
  static constexpr auto kFirst = static_cast<Word>(sizeof(Word) == 4 ? 0x85EBCA6B : 0xFF51AFD7ED558CCD);
  static constexpr auto kSecond = static_cast<Word>(sizeof(Word) == 4 ? 0xC2B2AE35 : 0xC4CEB9FE1A85EC53);

  /// By Newton's method, which doubles the correct bits in each step.
  static consteval Word inverse(Word odd) {
    Word result = odd;
    while (static_cast<Word>(result * odd) != 1) {
      result *= 2 - odd * result;
    }
    return result;
  }
  static constexpr Word kUndoFirst = inverse(kFirst);
  static constexpr Word kUndoSecond = inverse(kSecond);

  CUBRICK_HOST_DEVICE static Word fold(Word word) { return word ^ word >> kHalf; }
  CUBRICK_HOST_DEVICE static Word scramble(Word word) { return fold(fold(word) * kFirst) * kSecond; }
  CUBRICK_HOST_DEVICE static Word unscramble(Word word) { return fold(fold(word * kUndoSecond) * kUndoFirst); }
};

template <class Key, class Value> struct alignas(2 * (sizeof(Key) > sizeof(Value) ? sizeof(Key) : sizeof(Value))) Slot {
  Key code;
  Value value;
};
template <class Key> struct Slot<Key, NoValue> {
  Key code;
};

enum class Outcome : std::uint8_t { added, present, full };

// NOLINTBEGIN(clang-analyzer-security.ArrayBound): it cannot tell that a side bucket ends every search

/// `KeyWord` and `ValueWord` are unsigned, of 32 or 64 bits, or the latter is NoValue.
template <class KeyWord, class ValueWord, Sharing kSharing> class Table {
public:
  using Key = KeyWord;
  using Value = ValueWord;
  using Slot = detail::Slot<Key, Value>;
  using Words = SharedWords<kSharing>;

  static constexpr bool kHasValues = !std::is_same_v<Value, NoValue>;
  static constexpr std::uint32_t kBucketSlots = kBucketBytes / sizeof(Slot);
  static constexpr Key kEmpty = ~Key{0};
  static constexpr Key kErased = kEmpty - 1;
  /// A thread is filling the slot.
  static constexpr Key kBusy = kEmpty - 2;

  struct Place {
    /// The first slot of the key's own bucket.
    std::uint32_t home;
    /// Which slot of a bucket it tries first, so that threads spread out.
    std::uint32_t turn;
    /// What the slot holds for the key.
    Key code;
  };
  /// The key's slot, or else the first that it could take.
  struct Search {
    bool found;
    std::uint32_t slot;
    Slot seen;
  };
  struct Insertion {
    Outcome outcome;
    std::uint32_t slot;
  };

  CUBRICK_HOST_DEVICE explicit Table(const TableView& view) : view_(view) {}

  [[nodiscard]] CUBRICK_HOST_DEVICE const TableView& view() const { return view_; }
  [[nodiscard]] CUBRICK_HOST_DEVICE Slot* slots() const { return static_cast<Slot*>(view_.slots); }
  [[nodiscard]] CUBRICK_HOST_DEVICE std::uint32_t all_slots() const {
    return view_.slot_count + kSideBuckets * kBucketSlots;
  }

  [[nodiscard]] CUBRICK_HOST_DEVICE Key encode(Key key) const {
    return Scrambler<Key>::scramble(key ^ static_cast<Key>(view_.seed));
  }
  [[nodiscard]] CUBRICK_HOST_DEVICE Key decode(Key code) const {
    return Scrambler<Key>::unscramble(code) ^ static_cast<Key>(view_.seed);
  }
  [[nodiscard]] CUBRICK_HOST_DEVICE static bool is_free(Key code) { return code >= kBusy; }

  /// Spreads the codes over the slots, in their order.
  [[nodiscard]] CUBRICK_HOST_DEVICE std::uint32_t aim_of(Key code) const {
    const auto top = static_cast<std::uint32_t>(code >> (8 * sizeof(Key) - 32));
    return static_cast<std::uint32_t>(std::uint64_t{top} * view_.slot_count >> 32);
  }
  [[nodiscard]] CUBRICK_HOST_DEVICE Place place_of(Key code) const {
    return is_free(code) ? Place{view_.slot_count + static_cast<std::uint32_t>(~code) * kBucketSlots, 0, 0}
                         : Place{aim_of(code) / kBucketSlots * kBucketSlots, aim_of(code) % kBucketSlots, code};
  }

  /// Whether the slot holds a key, and if so, its code.
  CUBRICK_HOST_DEVICE bool holds(std::uint32_t slot, Key& code) const {
    const Key stored = Words::read(&slots()[slot].code);
    code = slot < view_.slot_count ? stored : ~Key{(slot - view_.slot_count) / kBucketSlots};
    return !is_free(stored);
  }

  template <Sharing kReading = kSharing> [[nodiscard]] CUBRICK_HOST_DEVICE Search search(const Place& place) const {
    Search vacancy{false, kNoSlot, {}};
    std::uint32_t first = place.home;
    do {
      const Bucket bucket = read_bucket<kReading>(first);
      const auto where = [&](auto test) {
        std::uint32_t mask = 0;
        for (std::uint32_t at = 0; at < kBucketSlots; ++at) {
          mask |= static_cast<std::uint32_t>(test(bucket.slots[at].code)) << at;
        }
        return mask;
      };
      if (const std::uint32_t matches = where([&](Key code) { return code == place.code; }); matches != 0) {
        return first_of(bucket, matches, true, first);
      }
      if (const std::uint32_t free = where([](Key code) { return is_free(code); }); free != 0) {
        if (const std::uint32_t later = free >> place.turn << place.turn; vacancy.slot == kNoSlot) {
          vacancy = first_of(bucket, later != 0 ? later : free, false, first);
        }
        if (where([](Key code) { return code == kEmpty; }) != 0) {
          break;
        }
      }
      first = first + kBucketSlots == view_.slot_count ? 0 : first + kBucketSlots;
    } while (first != place.home);
    return vacancy;
  }

  /// The value of a key that was found.
  [[nodiscard]] CUBRICK_HOST_DEVICE Value value_of(const Search& hit) const {
    if constexpr (kWholeHead || kSharing == Sharing::bulk) {
      return hit.seen.value;
    } else {
      return value_in(hit.slot);
    }
  }
  [[nodiscard]] CUBRICK_HOST_DEVICE Value value_in(std::uint32_t slot) const {
    Words::fence();
    return Words::read(&slots()[slot].value);
  }

  /// For callers who know that there is room, and count the keys themselves. No find may run meanwhile.
  /// If the table held nothing but what other such inserts put there, `untouched` saves the first look.
  [[nodiscard]] CUBRICK_HOST_DEVICE Insertion insert(Key code, Value value, bool untouched = false) const {
    const Place place = place_of(code);
    Search guess{false, place.home + place.turn, {}};
    guess.seen.code = kEmpty;
    return claim<false>(place, untouched ? guess : search(place), head_of(place.code, value),
                        [&](std::uint32_t slot, Head) {
                          if constexpr (!kWholeHead) {
                            Words::write(&slots()[slot].value, value);
                          }
                          return Outcome::added;
                        });
  }

  /// Keeps to the capacity, and shows a key only once its value is there. That is `value_for(n)` for the key that
  /// finds n others in the table.
  template <class ValueFor>
  [[nodiscard]] CUBRICK_HOST_DEVICE Insertion insert_counted(Key code, ValueFor value_for) const {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 700
    __trap(); // There, a lane that waits for another may wait for ever.
#endif
    const Place place = place_of(code);
    return claim<true>(place, search(place), free_head(kBusy), [&](std::uint32_t slot, Head before) {
      const std::uint32_t others = warp_increment(&view_.counts->size);
      if (others >= view_.capacity) {
        warp_subtract_if<1>(&view_.counts->size, true);
        Words::write(head_at(slot), before);
        return Outcome::full;
      }
      const Value value = value_for(others);
      if constexpr (!kWholeHead) {
        Words::write(&slots()[slot].value, value);
      }
      if (!kWholeHead || view_.keys != nullptr) {
        Words::fence();
      }
      Words::write(head_at(slot), head_of(place.code, value));
      return Outcome::added;
    });
  }

  /// Whether this call took the key out. It counts nothing, and no insert may run meanwhile.
  [[nodiscard]] CUBRICK_HOST_DEVICE bool erase(Key code) const {
    const Place place = place_of(code);
    const Search hit = search(place);
    return hit.found && Words::compare_swap(&slots()[hit.slot].code, place.code, kErased) == place.code;
  }

private:
  /// The part of a slot that one atomic operation covers: all of it, or else its code.
  static constexpr bool kWholeHead = sizeof(Slot) <= 8;
  using Head = std::conditional_t<kWholeHead, BitsOf<Slot>, Key>;

  struct Bucket {
    Slot slots[kBucketSlots];
  };

  CUBRICK_HOST_DEVICE static Head head_of(Key code, [[maybe_unused]] Value value) {
    if constexpr (kWholeHead && kHasValues) {
      return Head{value} << 32 | code;
    } else {
      return code;
    }
  }
  CUBRICK_HOST_DEVICE static Head free_head(Key code) { return ~Head{static_cast<Key>(~code)}; }
  [[nodiscard]] CUBRICK_HOST_DEVICE Head* head_at(std::uint32_t slot) const {
    return reinterpret_cast<Head*>(slots() + slot);
  }

  template <Sharing kReading> [[nodiscard]] CUBRICK_HOST_DEVICE Bucket read_bucket(std::uint32_t first) const {
    Bucket bucket;
#ifdef __CUDA_ARCH__
    if constexpr (kSharing != Sharing::block) {
      const auto* halves = reinterpret_cast<const ulonglong2*>(slots() + first);
      const ulonglong2 bytes[] = {SharedWords<kReading>::read_pair(halves),
                                  SharedWords<kReading>::read_pair(halves + 1)};
      memcpy(&bucket, bytes, sizeof bucket);
    } else
#endif
      for (std::uint32_t at = 0; at < kBucketSlots; ++at) {
        if constexpr (kWholeHead) {
          bucket.slots[at] = std::bit_cast<Slot>(Words::read(head_at(first + at)));
        } else {
          bucket.slots[at].code = Words::read(&slots()[first + at].code);
          bucket.slots[at].value = kSharing == Sharing::bulk ? Words::read(&slots()[first + at].value) : 0;
        }
      }
    return bucket;
  }

  CUBRICK_HOST_DEVICE static Search first_of(const Bucket& bucket, std::uint32_t mask, bool found,
                                             std::uint32_t first) {
#ifdef __CUDA_ARCH__
    Search result{found, first + kBucketSlots - 1, bucket.slots[kBucketSlots - 1]};
    for (int at = kBucketSlots - 2; at >= 0; --at) { // An index would take the bucket out of the registers.
      result = (mask >> at & 1) != 0 ? Search{found, first + at, bucket.slots[at]} : result;
    }
    return result;
#else
    const auto at = static_cast<std::uint32_t>(std::countr_zero(mask));
    return {found, first + at, bucket.slots[at]};
#endif
  }

  /// Goes on from a search: finds the key, or puts `head` in the first free slot and calls `won(slot, what it held)`.
  /// Threads with one key try the same slots in the same order, so only one can win. There is always a free slot. A
  /// busy one may be about to hold this key, so it is tried until it is settled.
  template <bool kCounted, class Won>
  CUBRICK_HOST_DEVICE Insertion claim(Place place, Search next, Head head, Won won) const {
    while (!next.found) {
      // Threads that a full table refuses must not queue for a slot. Every key that is counted has marked its own.
      if (kCounted && Words::read(&view_.counts->size) >= view_.capacity) {
        Words::fence();
        next = search(place);
        if (!next.found && next.seen.code != kBusy) {
          return {Outcome::full, kNoSlot};
        }
        continue;
      }
      Head expected = free_head(kEmpty);
      if (next.seen.code == kErased) {
        if constexpr (kWholeHead) {
          expected = std::bit_cast<Head>(next.seen);
        } else {
          expected = kErased;
        }
      }
      const Head before = Words::compare_swap(head_at(next.slot), expected, head);
      if (before == expected) {
        return {won(next.slot, before), next.slot};
      }
      if (static_cast<Key>(before) == place.code) {
        break;
      }
      place.home = next.slot / kBucketSlots * kBucketSlots;
      next = search<kSharing == Sharing::bulk ? Sharing::device : kSharing>(place);
    }
    return {Outcome::present, next.slot};
  }

  TableView view_;
};

// NOLINTEND(clang-analyzer-security.ArrayBound)

} // namespace cubrick::detail
