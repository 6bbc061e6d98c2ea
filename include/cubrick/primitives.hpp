#pragma once

#include <cubrick/detail/primitives_cpu.hpp>
#include <cubrick/items.hpp>

#ifdef __CUDACC__
#include <cubrick/detail/primitives_cuda.cuh>
#endif

#include <limits>

// Parallel algorithms over arrays on the context's device: Buffers, spans or anything else that converts to Items.
// An output has room for as many items as the input, and overlaps nothing; only a scan may work in place.
// For a GPU the caller is compiled by nvcc, its functions are CUBRICK_HOST_DEVICE, and the work is queued on the
// context's stream. A call that returns a value waits for it.
namespace cubrick {
namespace detail {

template <class Array> Items<const ItemOf<Array>> input(const Array& array) { return array; }
template <class Array> Items<ItemOf<Array>> output(Array& array) { return array; }

template <class T, class Test, bool kWanted> struct ItemIs {
  const T* items;
  Test test;
  CUBRICK_HOST_DEVICE int operator()(std::int64_t at) const {
    return static_cast<bool>(test(items[at])) == kWanted ? 1 : 0;
  }
};

/// Whether the item after `at` is less than that one, in the same segment. Without `starts` there is one segment.
template <class T, class Flag, class Less> struct Descends {
  const T* items;
  const Flag* starts;
  Less less;
  CUBRICK_HOST_DEVICE int operator()(std::int64_t at) const {
    if constexpr (std::is_void_v<Flag>) {
      return less(items[at + 1], items[at]);
    } else {
      return !static_cast<bool>(starts[at + 1]) && less(items[at + 1], items[at]);
    }
  }
};

/// Throws LimitExceeded if a run could be longer than `longest`.
void require_lengths(std::size_t count, std::uint64_t longest);

inline namespace CUBRICK_COMPILED_FOR {

/// Checks the operands, and gives `run` the back end for `count` items. If there are none, it returns `otherwise`.
template <class Result, class Run>
Result run_primitive(const Context& context, const char* action, std::initializer_list<Operand> operands,
                     std::size_t count, Result otherwise, Run run, InPlace in_place = InPlace::refused) {
  require_operands(context, action, operands, in_place);
  if (count == 0) {
    return otherwise;
  }
#ifdef __CUDACC__
  if (context.device().is_cuda()) {
    return run(OnGpu{context, action, count});
  }
#else
  require_cpu(context, action);
#endif
  return run(OnCpu(count));
}

template <bool kWanted, class T, class Test> bool any_item_is(const Context& context, Items<const T> items, Test test) {
  return run_primitive(context, "test the items", {{"input", items}}, items.size(), false, [&](const auto& device) {
    return device.any_index(ItemIs<T, Test, kWanted>{items.data(), test});
  });
}

template <class Order>
bool ascends(const Context& context, std::initializer_list<Operand> operands, const Order& descends) {
  const std::size_t pairs = std::max<std::size_t>(operands.begin()->count, 1) - 1;
  return !run_primitive(context, "check the order", operands, pairs, false,
                        [&](const auto& device) { return device.any_index(descends); });
}

template <class T, class Scan> void run_scan(const Context& context, Items<const T> from, Items<T> to, Scan scan) {
  const auto run = [&](const auto& device) {
    scan(device, from.data(), to.data());
    return 0;
  };
  run_primitive(context, "scan", {{"input", from}, {"output", to}}, from.size(), 0, run, InPlace::allowed);
}

} // namespace CUBRICK_COMPILED_FOR
} // namespace detail

inline namespace CUBRICK_COMPILED_FOR {

/// Whether `test(item)` holds for some item, and for every item.
template <class Input, class Test> [[nodiscard]] bool any(const Context& context, const Input& input, Test test) {
  return detail::any_item_is<true>(context, detail::input(input), test);
}
template <class Input, class Test> [[nodiscard]] bool all(const Context& context, const Input& input, Test test) {
  return !detail::any_item_is<false>(context, detail::input(input), test);
}

template <class Input, class Less = std::less<>>
[[nodiscard]] bool is_sorted(const Context& context, const Input& input, Less less = {}) {
  const auto items = detail::input(input);
  return detail::ascends(context, {{"input", items}},
                         detail::Descends<ItemOf<Input>, void, Less>{items.data(), nullptr, less});
}

/// A segment begins at each item whose flag in `starts` is not zero.
template <class Input, class Flags, class Less = std::less<>>
[[nodiscard]] bool is_sorted_by_segment(const Context& context, const Input& input, const Flags& starts,
                                        Less less = {}) {
  const auto items = detail::input(input);
  const auto flags = detail::input(starts);
  return detail::ascends(context, {{"input", items}, {"flags", flags}},
                         detail::Descends<ItemOf<Input>, ItemOf<Flags>, Less>{items.data(), flags.data(), less});
}

/// Combines `initial` and all the items, by an associative and commutative operator. The result has the common type
/// of those, so a wider `initial` gives a wider sum, and a narrower one loses nothing.
template <class Input, class Initial, class Operator = std::plus<>>
[[nodiscard]] auto reduce(const Context& context, const Input& input, Initial initial, Operator combine = {}) {
  using T = std::common_type_t<ItemOf<Input>, Initial>;
  const auto items = detail::input(input);
  return detail::run_primitive(context, "reduce", {{"input", items}}, items.size(), static_cast<T>(initial),
                               [&](const auto& device) { return device.reduce(items.data(), T(initial), combine); });
}

/// Each output combines the inputs up to its own, in order, by an associative operator.
template <class Input, class Output, class Operator = std::plus<>>
void inclusive_scan(const Context& context, const Input& input, Output&& output, Operator combine = {}) {
  detail::run_scan(context, detail::input(input), detail::output(output),
                   [&](const auto& device, auto from, auto to) { device.inclusive_scan(from, to, combine); });
}

/// Each output combines `initial` and the inputs before its own.
template <class Input, class Output, class Operator = std::plus<>>
void exclusive_scan(const Context& context, const Input& input, Output&& output, ItemOf<Input> initial,
                    Operator combine = {}) {
  detail::run_scan(context, detail::input(input), detail::output(output),
                   [&](const auto& device, auto from, auto to) { device.exclusive_scan(from, to, initial, combine); });
}

/// Copies the items whose flag is not zero, in order, and returns how many.
template <class Input, class Flags, class Output>
std::size_t copy_flagged(const Context& context, const Input& input, const Flags& flags, Output&& output) {
  const auto from = detail::input(input);
  const auto wanted = detail::input(flags);
  const auto to = detail::output(output);
  return detail::run_primitive(
      context, "copy flagged items", {{"input", from}, {"flags", wanted}, {"output", to}}, from.size(), std::size_t{0},
      [&](const auto& device) { return device.copy_flagged(from.data(), wanted.data(), to.data()); });
}

/// The same for the items that pass `test`, which may be asked twice.
template <class Input, class Output, class Test>
std::size_t copy_if(const Context& context, const Input& input, Output&& output, Test test) {
  const auto from = detail::input(input);
  const auto to = detail::output(output);
  return detail::run_primitive(context, "copy items", {{"input", from}, {"output", to}}, from.size(), std::size_t{0},
                               [&](const auto& device) { return device.copy_if(from.data(), to.data(), test); });
}

/// Gives the value and the length of each run of equal items, and returns the number of runs.
template <class Input, class Values, class Lengths>
std::size_t run_length_encode(const Context& context, const Input& input, Values&& values, Lengths&& lengths) {
  static_assert(std::is_integral_v<ItemOf<Lengths>>);
  const auto from = detail::input(input);
  const auto heads = detail::output(values);
  const auto counts = detail::output(lengths);
  detail::require_lengths(from.size(), std::numeric_limits<ItemOf<Lengths>>::max());
  return detail::run_primitive(
      context, "encode runs", {{"input", from}, {"values", heads}, {"lengths", counts}}, from.size(), std::size_t{0},
      [&](const auto& device) { return device.run_length_encode(from.data(), heads.data(), counts.data()); });
}

/// Combines the values of each run of equal keys, in order, and returns the number of runs.
template <class Keys, class Values, class RunKeys, class Totals, class Operator = std::plus<>>
std::size_t reduce_by_key(const Context& context, const Keys& keys, const Values& values, RunKeys&& run_keys,
                          Totals&& totals, Operator combine = {}) {
  const auto by = detail::input(keys);
  const auto from = detail::input(values);
  const auto heads = detail::output(run_keys);
  const auto to = detail::output(totals);
  return detail::run_primitive(context, "reduce by key",
                               {{"keys", by}, {"values", from}, {"run keys", heads}, {"totals", to}}, by.size(),
                               std::size_t{0}, [&](const auto& device) {
                                 return device.reduce_by_key(by.data(), from.data(), heads.data(), to.data(), combine);
                               });
}

} // namespace CUBRICK_COMPILED_FOR
} // namespace cubrick
