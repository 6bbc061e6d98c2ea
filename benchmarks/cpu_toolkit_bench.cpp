#include "harness.hpp"

#include <cubrick/hash_map.hpp>
#include <cubrick/sort.hpp>

#include <absl/container/flat_hash_map.h>

#include <random>

namespace cubrick::bench {
namespace {

constexpr std::size_t kCount = 10'000'000;

template <class Word> std::vector<Word> random_words() {
  std::mt19937_64 engine(1); // NOLINT(bugprone-random-generator-seed): the same on every run
  std::vector<Word> words(kCount);
  std::ranges::generate(words, [&] { return engine(); });
  return words;
}

/// Both tables have their room already.
template <class Word> Result race_abseil(bool finds) {
  const std::vector<Word> keys = random_words<Word>();
  std::vector<Word> values(kCount);
  std::vector<std::uint8_t> found(kCount);
  HashMap<Word, Word> ours(Context(Device::cpu()), kCount);
  absl::flat_hash_map<Word, Word> theirs(kCount);
  const auto insert_ours = [&] { ours.insert(keys, keys); };
  const auto insert_theirs = [&] { std::ranges::for_each(keys, [&](Word key) { theirs.insert_or_assign(key, key); }); };
  double seconds = 0;
  double peer = 0;
  if (finds) {
    insert_ours();
    insert_theirs();
    seconds = median_after([] {}, [&] { ours.find(keys, values, found); });
    peer = median_after(
        [] {},
        [&] { std::ranges::transform(keys, values.begin(), [&](Word key) { return theirs.find(key)->second; }); });
  } else {
    seconds = median_after([&] { ours.clear(); }, insert_ours);
    // Its clear() would give the pages back, and ours does not.
    const auto empty = [&] { std::ranges::for_each(keys, [&](Word key) { theirs.erase(key); }); };
    peer = median_after(empty, insert_theirs);
  }
  return {seconds, baseline("absl::flat_hash_map", peer) + against_least(peer / seconds, "x as fast", 2)};
}

template <class Word> Result race_standard_sort(bool with_values) {
  const Context cpu(Device::cpu());
  const std::vector<Word> given = random_words<Word>();
  std::vector<Word> keys;
  std::vector<Word> values(kCount);
  std::vector<std::pair<Word, Word>> pairs(with_values ? kCount : 0);
  const auto shuffle = [&] {
    keys = given;
    std::ranges::transform(std::span(given).first(pairs.size()), pairs.begin(),
                           [](Word key) { return std::pair(key, key); });
  };
  const double seconds = median_after(shuffle, [&] { with_values ? sort_by_key(cpu, keys, values) : sort(cpu, keys); });
  shuffle();
  const double peer = with_values ? seconds_of([&] { std::ranges::sort(pairs, {}, &std::pair<Word, Word>::first); })
                                  : seconds_of([&] { std::ranges::sort(keys); });
  return {seconds, baseline("std::sort", peer) + against_least(peer / seconds, "x as fast", 5)};
}

} // namespace

void add_cpu_toolkit_benchmarks() {
  add_benchmark("cpu/hash/build/10M", [] { return race_abseil<std::uint32_t>(false); });
  add_benchmark("cpu/hash/find/10M", [] { return race_abseil<std::uint32_t>(true); });
  add_benchmark("cpu/hash/build/10M/64-bit", [] { return race_abseil<std::uint64_t>(false); });
  add_benchmark("cpu/hash/find/10M/64-bit", [] { return race_abseil<std::uint64_t>(true); });
  add_benchmark("cpu/parallel/sort/10M", [] { return race_standard_sort<std::uint32_t>(false); });
  add_benchmark("cpu/parallel/sort/10M/64-bit", [] { return race_standard_sort<std::uint64_t>(false); });
  add_benchmark("cpu/parallel/sort-by-key/10M", [] { return race_standard_sort<std::uint32_t>(true); });
  add_benchmark("cpu/parallel/sort-by-key/10M/64-bit", [] { return race_standard_sort<std::uint64_t>(true); });
}

} // namespace cubrick::bench
