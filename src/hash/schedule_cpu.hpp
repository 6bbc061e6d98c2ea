#pragma once

#include "hash/steps.hpp"

#include <cubrick/detail/parallel.hpp>

#include <algorithm>
#include <mutex>

// Runs steps on keys with the CPU's threads, fetching each bucket well before it is needed.
namespace cubrick::hash {

class TallySum {
public:
  static void add(Tally& sum, const Tally& part) {
    sum = {sum.counted + part.counted, static_cast<bool>(sum.repeated | part.repeated),
           static_cast<bool>(sum.refused | part.refused)};
  }
  void add(const Tally& part) {
    const std::scoped_lock lock(mutex_);
    add(sum_, part);
  }
  [[nodiscard]] Tally total() const { return sum_; }

private:
  std::mutex mutex_;
  Tally sum_;
};

/// Takes, in order, the keys from `first` to `end` whose codes pass `mine`.
template <class Table, class Step, class Mine>
Tally run_keys(Table table, Pairs<Table> pairs, Step step, std::int64_t first, std::int64_t end, Mine mine) {
  constexpr int run = 1024;
  constexpr int ahead = 32;
  typename Table::Key codes[run];
  std::uint16_t offsets[run];
  Tally sum;
  for (; first < end; first += run) {
    int count = 0;
    for (int offset = 0; offset < std::min<std::int64_t>(run, end - first); ++offset) {
      codes[count] = pairs.code(table, first + offset);
      offsets[count] = static_cast<std::uint16_t>(offset);
      count += static_cast<int>(mine(codes[count]));
    }
    for (int next = 0; next < count + ahead; ++next) {
      if (next < count) {
        __builtin_prefetch(table.slots() + table.aim_of(codes[next]));
      }
      if (next >= ahead) {
        TallySum::add(sum, step(table, pairs, first + offsets[next - ahead], codes[next - ahead]));
      }
    }
  }
  return sum;
}

constexpr std::int64_t kKeysPerTask = 1 << 14;

template <class Table, class Step> Tally run_on_cpu(const Table& table, const Pairs<Table>& pairs, const Step& step) {
  TallySum sum;
  detail::in_parallel(pairs.count, kKeysPerTask, [&](std::int64_t first, std::int64_t end) {
    sum.add(run_keys(table, pairs, step, first, end, [](auto) { return true; }));
  });
  return sum.total();
}

/// Each thread reads all keys and takes those in its share of the table, so the steps for one key come in order.
template <class Table, class Step> Tally run_in_order(const Table& table, const Pairs<Table>& pairs, const Step& step) {
  // Beyond 16, reading the keys is most of the work.
  const auto shares = std::clamp<std::int64_t>(pairs.count / kKeysPerTask, 1, std::min(detail::thread_count(), 16));
  TallySum sum;
  detail::in_parallel(shares, 1, [&](std::uint64_t first, std::uint64_t end) {
    sum.add(run_keys(table, pairs, step, 0, pairs.count, [=](Table::Key code) {
      return ((code >> (8 * sizeof code - 16)) * shares >> 16) - first < end - first;
    }));
  });
  return sum.total();
}

} // namespace cubrick::hash
