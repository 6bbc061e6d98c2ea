#pragma once

#include <cubrick/detail/bits.hpp>
#include <cubrick/items.hpp>

#ifdef __CUDACC__
#include <cubrick/detail/cub_call.cuh>

#include <cub/device/device_radix_sort.cuh>
#endif

#include <concepts>

// Stable sorts in ascending order, of integer or floating-point keys, alone or with values of 32 or 64 bits.
// The two zeros are equal, and a NaN goes to the end that its sign points to. For a GPU the caller is compiled by
// nvcc, and the work is queued on the context's stream.
namespace cubrick {

/// Compares only the bits from `first` up to, but not including, `end`. It is for unsigned keys.
struct BitRange {
  int first;
  int end;
};

/// An array and a spare of its length. A sort overwrites both, and may swap them.
template <class T> struct DoubleBuffer {
  Items<T> current;
  Items<T> spare;
};

namespace detail {

enum class KeyKind : std::uint8_t { unsigned_integer, signed_integer, floating };

/// A sort without its types. Without values, `value_bytes` is zero.
struct SortJob {
  KeyKind kind;
  std::size_t key_bytes;
  std::size_t value_bytes;
  BitRange bits;
  std::size_t count;
  void* keys[2];
  void* values[2];
};

/// Returns the bits to compare, or throws InvalidArgument.
BitRange checked_bits(std::optional<BitRange> bits, KeyKind kind, std::size_t key_bytes);
void require_one_each(std::size_t keys, std::size_t values);
/// Returns whether the result is in the spares.
bool sort_on_cpu(const Context& context, const SortJob& job);
void queue_copy(const Context& context, void* target, const void* source, std::size_t bytes);

inline namespace CUBRICK_COMPILED_FOR {

template <class Key, class ValueBits> bool sort_anywhere(const Context& context, const SortJob& job) {
#ifdef __CUDACC__
  if (context.device().is_cuda()) {
    cub::DoubleBuffer<Key> keys(static_cast<Key*>(job.keys[0]), static_cast<Key*>(job.keys[1]));
    run_cub_on(context, "sort", job.count, [&](CubCall& call, auto count) {
      if constexpr (std::is_void_v<ValueBits>) {
        return cub::DeviceRadixSort::SortKeys(call.scratch, call.scratch_bytes, keys, count, job.bits.first,
                                              job.bits.end, call.stream);
      } else {
        cub::DoubleBuffer values(static_cast<ValueBits*>(job.values[0]), static_cast<ValueBits*>(job.values[1]));
        return cub::DeviceRadixSort::SortPairs(call.scratch, call.scratch_bytes, keys, values, count, job.bits.first,
                                               job.bits.end, call.stream);
      }
    });
    return keys.selector != 0;
  }
#else
  require_cpu(context, "sort");
#endif
  return sort_on_cpu(context, job);
}

/// `ValueBits` is void if there are no values.
template <class ValueBits, class Key, class Value>
void sort_buffers(const Context& context, DoubleBuffer<Key>& keys, DoubleBuffer<Value>& values,
                  std::optional<BitRange> wanted) {
  static_assert(std::is_arithmetic_v<Key> && sizeof(Key) <= 8, "a key is a number of 8 to 64 bits");
  constexpr KeyKind integer = std::is_signed_v<Key> ? KeyKind::signed_integer : KeyKind::unsigned_integer;
  constexpr KeyKind kind = std::is_floating_point_v<Key> ? KeyKind::floating : integer;
  const SortJob job{kind,
                    sizeof(Key),
                    std::is_void_v<ValueBits> ? 0 : sizeof(Value),
                    checked_bits(wanted, kind, sizeof(Key)),
                    keys.current.size(),
                    {keys.current.data(), keys.spare.data()},
                    {values.current.data(), values.spare.data()}};
  if (job.count > 1 && job.bits.first < job.bits.end && sort_anywhere<Key, ValueBits>(context, job)) {
    keys = {keys.spare.part(0, job.count), keys.current};
    values = {values.spare.part(0, job.count), values.current};
  }
}

} // namespace CUBRICK_COMPILED_FOR

/// Lends an array a spare, and brings the result back from there.
template <class T> struct WithSpare {
  WithSpare(const Context& context, Items<T> items) : home(items), spare(context, items.size()), both{items, spare} {}

  void bring_back() const {
    if (both.current.data() != home.data()) {
      queue_copy(spare.context(), home.data(), spare.data(), home.size() * sizeof(T));
    }
  }

  Items<T> home;
  Buffer<T> spare;
  DoubleBuffer<T> both;
};

} // namespace detail

inline namespace CUBRICK_COMPILED_FOR {

/// Afterwards `keys.current` is sorted.
template <class Key> void sort(const Context& context, DoubleBuffer<Key>& keys, std::optional<BitRange> bits = {}) {
  const std::initializer_list<detail::Operand> arrays{{"keys", keys.current}, {"spare keys", keys.spare}};
  detail::require_operands(context, "sort", arrays);
  DoubleBuffer<Key> none;
  detail::sort_buffers<void>(context, keys, none, bits);
}

template <class Key, class Value>
void sort_by_key(const Context& context, DoubleBuffer<Key>& keys, DoubleBuffer<Value>& values,
                 std::optional<BitRange> bits = {}) {
  static_assert((sizeof(Value) == 4 || sizeof(Value) == 8) && std::alignment_of_v<Value> == sizeof(Value),
                "a value has 4 or 8 bytes, and is aligned to its size");
  const std::initializer_list<detail::Operand> arrays{
      {"keys", keys.current}, {"values", values.current}, {"spare keys", keys.spare}, {"spare values", values.spare}};
  detail::require_operands(context, "sort", arrays);
  detail::require_one_each(keys.current.size(), values.current.size());
  detail::sort_buffers<detail::BitsOf<Value>>(context, keys, values, bits);
}

/// The same in place, with spares from the context.
template <class Keys, class Key = ItemOf<Keys>>
void sort(const Context& context, Keys&& keys, std::optional<BitRange> bits = {}) {
  detail::WithSpare<Key> sorted(context, keys);
  sort(context, sorted.both, bits);
  sorted.bring_back();
}

template <class Keys, class Values, class Key = ItemOf<Keys>, class Value = ItemOf<Values>>
void sort_by_key(const Context& context, Keys&& keys, Values&& values, std::optional<BitRange> bits = {}) {
  detail::WithSpare<Key> sorted(context, keys);
  detail::WithSpare<Value> carried(context, values);
  sort_by_key(context, sorted.both, carried.both, bits);
  sorted.bring_back();
  carried.bring_back();
}

} // namespace CUBRICK_COMPILED_FOR
} // namespace cubrick
