#pragma once

#include <cubrick/detail/parallel.hpp>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <optional>
#include <vector>

// The primitives on the CPU, for at least one item. They work in blocks that depend on the count alone, so that
// floating-point results do not depend on the threads.
namespace cubrick::detail {

class OnCpu {
public:
  explicit OnCpu(std::size_t count) : count_(count), block_(std::max<std::size_t>(count / 1024, 1 << 15)) {}

  template <class Test> [[nodiscard]] bool any_index(Test test) const {
    std::atomic<bool> found = false;
    each_block([&](std::size_t, std::size_t first, std::size_t end) {
      int here = 0;
      for (std::size_t at = found ? end : first; at < end; ++at) {
        here |= test(static_cast<std::int64_t>(at));
      }
      if (here != 0) {
        found = true;
      }
    });
    return found;
  }

  template <class In, class T, class Operator> T reduce(const In* input, T initial, Operator combine) const {
    return *carries<T>(input, initial, combine, blocks()).back();
  }

  template <class T, class Operator> void inclusive_scan(const T* input, T* output, Operator combine) const {
    const auto before = carries<T>(input, std::nullopt, combine, blocks() - 1);
    each_block([&](std::size_t block, std::size_t first, std::size_t end) {
      T total = output[first] = joined(before[block], input[first], combine);
      for (std::size_t at = first + 1; at < end; ++at) {
        output[at] = total = combine(total, input[at]);
      }
    });
  }

  template <class T, class Operator> void exclusive_scan(const T* input, T* output, T initial, Operator combine) const {
    const auto before = carries<T>(input, initial, combine, blocks() - 1);
    each_block([&](std::size_t block, std::size_t first, std::size_t end) {
      T total = *before[block];
      for (std::size_t at = first; at < end; ++at) {
        const T item = input[at];
        output[at] = total;
        total = combine(total, item);
      }
    });
  }

  template <class T, class Flag> std::size_t copy_flagged(const T* input, const Flag* flags, T* output) const {
    return copy_where(input, output, [flags](std::size_t at) { return static_cast<bool>(flags[at]); });
  }

  template <class T, class Test> std::size_t copy_if(const T* input, T* output, Test test) const {
    return copy_where(input, output, [=](std::size_t at) { return static_cast<bool>(test(input[at])); });
  }

  template <class T, class Length> std::size_t run_length_encode(const T* input, T* values, Length* lengths) const {
    return reduce_runs(input, [](std::size_t) { return Length{1}; }, values, lengths, std::plus<Length>{});
  }

  template <class Key, class T, class Operator>
  std::size_t reduce_by_key(const Key* keys, const T* input, Key* run_keys, T* totals, Operator combine) const {
    return reduce_runs(keys, [input](std::size_t at) { return input[at]; }, run_keys, totals, combine);
  }

private:
  [[nodiscard]] std::size_t blocks() const { return (count_ - 1) / block_ + 1; }

  template <class Work> void each_block(Work work) const { first_blocks(blocks(), work); }
  template <class Work> void first_blocks(std::size_t count, Work work) const {
    in_parallel(static_cast<std::int64_t>(count), 1, [&](std::size_t first, std::size_t end) {
      for (std::size_t block = first; block < end; ++block) {
        work(block, block * block_, std::min((block + 1) * block_, count_));
      }
    });
  }

  template <class T, class Operator> static T joined(const std::optional<T>& before, const T& item, Operator combine) {
    return before ? static_cast<T>(combine(*before, item)) : item;
  }

  /// The total before each of the first `count` blocks, and the total after them.
  template <class T, class In, class Operator>
  std::vector<std::optional<T>> carries(const In* input, std::optional<T> initial, Operator combine,
                                        std::size_t count) const {
    std::vector<std::optional<T>> totals(count + 1, initial);
    first_blocks(count, [&](std::size_t block, std::size_t first, std::size_t end) {
      auto total = static_cast<T>(input[first]);
      for (std::size_t at = first + 1; at < end; ++at) {
        total = combine(total, input[at]);
      }
      totals[block + 1] = total;
    });
    for (std::size_t block = 0; block < count; ++block) {
      totals[block + 1] = joined(totals[block], *totals[block + 1], combine);
    }
    return totals;
  }

  /// How many indices pass before each block, and in all.
  template <class Test> [[nodiscard]] std::vector<std::size_t> passing_before(Test test) const {
    std::vector<std::size_t> counts(blocks() + 1);
    each_block([&](std::size_t block, std::size_t first, std::size_t end) {
      std::size_t passing = 0;
      for (std::size_t at = first; at < end; ++at) {
        passing += static_cast<std::size_t>(test(at));
      }
      counts[block + 1] = passing;
    });
    std::partial_sum(counts.begin(), counts.end(), counts.begin());
    return counts;
  }

  template <class T, class Test> std::size_t copy_where(const T* input, T* output, Test test) const {
    const std::vector<std::size_t> before = passing_before(test);
    each_block([&](std::size_t block, std::size_t first, std::size_t end) {
      const std::size_t last = before[block + 1];
      for (std::size_t at = first, to = before[block]; to < last && at < end; ++at) {
        output[to] = input[at]; // Without a branch: the next item overwrites one that fails.
        to += static_cast<std::size_t>(test(at));
      }
    });
    return before.back();
  }

  template <class Key, class Item, class T, class Operator>
  std::size_t reduce_runs(const Key* keys, Item item, Key* run_keys, T* totals, Operator combine) const {
    const auto starts_run = [keys](std::size_t at) { return at == 0 || !(keys[at - 1] == keys[at]); };
    const std::vector<std::size_t> before = passing_before(starts_run);
    std::vector<std::optional<T>> continued(blocks()); // What each block adds to a run that began before it.
    each_block([&](std::size_t block, std::size_t first, std::size_t end) {
      for (std::size_t at = first, run = before[block]; at < end;) {
        const std::size_t start = at;
        T total = item(at);
        for (++at; at < end && !starts_run(at); ++at) {
          total = combine(total, item(at));
        }
        if (starts_run(start)) {
          run_keys[run] = keys[start];
          totals[run++] = total;
        } else {
          continued[block] = total;
        }
      }
    });
    for (std::size_t block = 1; block < blocks(); ++block) {
      if (const std::optional<T>& rest = continued[block]) {
        totals[before[block] - 1] = combine(totals[before[block] - 1], *rest);
      }
    }
    return before.back();
  }

  std::size_t count_;
  std::size_t block_;
};

} // namespace cubrick::detail
