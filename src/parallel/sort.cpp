#include "core/fail.hpp"
#include "device/backend.hpp"

#include <cubrick/for_each.hpp>
#include <cubrick/sort.hpp>

#include <hwy/contrib/sort/vqsort.h>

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

/// `Packed` holds a rank above a position.
template <class Bits, class Packed> void sort_stably(const Context& context, const SortJob& job) {
  constexpr bool wide = sizeof(Packed) == 16;
  const int position_bits = std::bit_width(job.count - 1);
  const auto count = static_cast<std::int64_t>(job.count);
  Buffer<Packed> buffer(context, job.count);
  Packed* const packed = buffer.data();
  for_each(context, count,
           [=, keys = static_cast<const Bits*>(job.keys[0]), kind = job.kind, bits = job.bits](std::uint64_t at) {
             if constexpr (wide) {
               packed[at] = {.lo = at, .hi = rank_of(keys[at], kind, bits)};
             } else {
               packed[at] = rank_of(keys[at], kind, bits) << position_bits | at;
             }
           });
  sort_in_place(packed, job.count);

  const auto gather = [&]<class T>(T, void* const arrays[2]) {
    for_each(context, count,
             [=, from = static_cast<const T*>(arrays[0]), to = static_cast<T*>(arrays[1])](std::int64_t at) {
               if constexpr (wide) {
                 to[at] = from[packed[at].lo];
               } else {
                 to[at] = from[packed[at] & UINT64_MAX >> (64 - position_bits)];
               }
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
    compared + std::bit_width(job.count - 1) <= 64 ? sort_stably<Bits, std::uint64_t>(context, job)
                                                   : sort_stably<Bits, hwy::uint128_t>(context, job);
  });
  return !direct;
}

void queue_copy(const Context& context, void* target, const void* source, std::size_t bytes) {
  context.backend().queue_copy(target, source, bytes);
}

} // namespace cubrick::detail
