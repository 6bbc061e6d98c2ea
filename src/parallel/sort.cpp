#include "core/fail.hpp"
#include "device/backend.hpp"

#include <cubrick/for_each.hpp>
#include <cubrick/sort.hpp>

#include <hwy/contrib/sort/vqsort.h>

#include <ranges>

// On the CPU, Highway sorts. It is not stable, so where that would show, it sorts each key's rank with its position.
namespace cubrick::detail {
namespace {

template <class Use> void with_unsigned(std::size_t bytes, Use use) {
  switch (bytes) {
  case 1: return use(std::uint8_t{});
  case 2: return use(std::uint16_t{});
  case 4: return use(std::uint32_t{});
  default: return use(std::uint64_t{});
  }
}

template <class T> void sort_in_place(T* items, std::size_t count) {
  hwy::Sorter()(items, count, hwy::SortAscending());
}

/// A number that orders as the key does.
template <class Bits> std::uint64_t rank_of(Bits key, KeyKind kind, BitRange range) {
  constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);
  if (kind == KeyKind::floating) {
    return key > sign ? static_cast<Bits>(~key) : key | sign;
  }
  return kind == KeyKind::signed_integer ? key ^ sign
                                         : key >> range.first & UINT64_MAX >> (64 - range.end + range.first);
}

/// Sorts positions by their keys. Each word holds as many of a rank's bits as fit above a position.
template <class Bits> class PositionSorter {
public:
  PositionSorter(const Context& context, const SortJob& job)
      : context_(context), job_(job), position_bits_(std::bit_width(job.count - 1)) {}

  [[nodiscard]] std::uint64_t position_mask() const { return UINT64_MAX >> (64 - position_bits_); }

  /// The ranks differ only in their lowest `bits`. `position(at)` is what the word at that index stands for.
  template <class Position>
  void sort(std::span<std::uint64_t> words, int bits, Position position) const { // NOLINT(misc-no-recursion)
    const int rest = std::max(bits + position_bits_ - 64, 0);
    const auto pack = [words, position, rest, job = job_, shift = position_bits_](std::size_t at) {
      const std::uint64_t key = position(at);
      words[at] = rank_of(static_cast<const Bits*>(job.keys[0])[key], job.kind, job.bits) >> rest << shift | key;
    };
    if (words.size() < 4096) {
      std::ranges::for_each(std::views::iota(0UZ, words.size()), pack);
    } else {
      for_each(context_, std::ssize(words), pack);
    }
    sorter_(words.data(), words.size(), hwy::SortAscending());
    if (rest > 0) {
      const auto same_rank = [&](std::uint64_t a, std::uint64_t b) { return (a ^ b) <= position_mask(); };
      for (auto tie = words.begin(); (tie = std::adjacent_find(tie, words.end(), same_rank)) != words.end();) {
        const auto end = std::find_if_not(tie, words.end(), std::bind_front(same_rank, *tie));
        sort({tie, end}, rest, Held{&*tie, position_mask()});
        tie = end;
      }
    }
  }

private:
  struct Held {
    const std::uint64_t* words;
    std::uint64_t mask;
    std::uint64_t operator()(std::size_t at) const { return words[at] & mask; }
  };

  const Context& context_;
  const SortJob& job_;
  int position_bits_;
  hwy::Sorter sorter_;
};

template <class Bits> void sort_stably(const Context& context, const SortJob& job) {
  Buffer<std::uint64_t> buffer(context, job.count);
  const std::span words(buffer.data(), job.count);
  const PositionSorter<Bits> sorter(context, job);
  sorter.sort(words, job.bits.end - job.bits.first, [](std::size_t at) { return at; });

  const auto gather = [&]<class T>(T, void* const arrays[2]) {
    for_each(context, std::ssize(words),
             [words, mask = sorter.position_mask(), from = static_cast<const T*>(arrays[0]),
              to = static_cast<T*>(arrays[1])](std::size_t at) {
               __builtin_prefetch(from + (words[std::min(at + 48, words.size() - 1)] & mask));
               to[at] = from[words[at] & mask];
             });
  };
  gather(Bits{}, job.keys);
  if (job.value_bytes != 0) {
    job.value_bytes == 4 ? gather(std::uint32_t{}, job.values) : gather(std::uint64_t{}, job.values);
  }
}

} // namespace

BitRange checked_bits(std::optional<BitRange> bits, KeyKind kind, std::size_t key_bytes) {
  const int all = static_cast<int>(8 * key_bytes);
  if (bits && kind != KeyKind::unsigned_integer) {
    fail<InvalidArgument>("cannot sort by a range of bits: the keys are not unsigned");
  }
  if (bits && (bits->first < 0 || bits->first > bits->end || bits->end > all)) {
    fail<InvalidArgument>("cannot sort by the bits from {} up to {}: the keys have {}", bits->first, bits->end, all);
  }
  return bits.value_or(BitRange{0, all});
}

void require_one_each(std::size_t keys, std::size_t values) {
  if (keys != values) {
    fail<InvalidArgument>("cannot sort: {} items in the keys, but {} in the values", keys, values);
  }
}

bool sort_on_cpu(const Context& context, const SortJob& job) {
  const int compared = job.bits.end - job.bits.first;
  const bool ties_show =
      job.value_bytes != 0 || job.kind == KeyKind::floating || std::cmp_less(compared, 8 * job.key_bytes);
  const bool direct = !ties_show && job.key_bytes > 1;
  with_unsigned(job.key_bytes, [&]<class Bits>(Bits) {
    if constexpr (sizeof(Bits) > 1) {
      if (direct) {
        job.kind == KeyKind::signed_integer
            ? sort_in_place(static_cast<std::make_signed_t<Bits>*>(job.keys[0]), job.count)
            : sort_in_place(static_cast<Bits*>(job.keys[0]), job.count);
        return;
      }
    }
    sort_stably<Bits>(context, job);
  });
  return !direct;
}

void queue_copy(const Context& context, void* target, const void* source, std::size_t bytes) {
  context.backend().queue_copy(target, source, bytes);
}

} // namespace cubrick::detail
