#include "harness.hpp"

#include <cubrick/for_each.hpp>
#include <cubrick/hash_map.hpp>
#include <cubrick/primitives.hpp>

namespace cubrick::bench {
namespace {

using U32 = std::uint32_t;
using U64 = std::uint64_t;

constexpr std::int64_t kMany = 100'000'000;

/// A bijection, by SplitMix64's multiplier.
template <class Word> __device__ Word mixed(Word word) {
  for (int round = 0; round < 2; ++round) {
    word = (word ^ word >> (4 * sizeof word)) * static_cast<Word>(0xBF58476D1CE4E5B9);
  }
  return word;
}

/// Items `first` to `first + distinct` of an endless list of random, distinct keys, again and again in no order.
template <class Word>
Buffer<Word> make_keys(const Context& gpu, std::int64_t count, std::int64_t distinct, std::int64_t first = 0) {
  Buffer<Word> keys(gpu, count);
  Word* const items = keys.data();
  for_each(gpu, count, [=] CUBRICK_HOST_DEVICE(std::int64_t at) {
    const U64 number = distinct < count ? detail::Scrambler<U64>::scramble(at) % distinct : at;
    items[at] = detail::Scrambler<Word>::unscramble(first + number);
  });
  return keys;
}

template <class Word> __device__ U32 slot_for(Word key, U32 slots) {
  return __umulhi(static_cast<U32>(mixed(key) >> (8 * sizeof key - 32)), slots);
}

/// The baseline: linear probing with one compare-and-swap for each slot tried. It reserves one key and counts nothing.
template <class Word>
__global__ void insert_plainly(const Word* keys, const Word* values, U32 count, unsigned long long* table, U32 slots) {
  const U32 at = blockIdx.x * blockDim.x + threadIdx.x;
  if (at >= count) {
    return;
  }
  const Word key = keys[at];
  const Word value = values[at];
  for (U32 slot = slot_for(key, slots);; slot = slot + 1 == slots ? 0 : slot + 1) {
    unsigned long long* const place = table + std::size_t{slot} * (sizeof key / 4);
    const U64 before = atomicCAS(place, UINT64_MAX, sizeof key == 4 ? U64{value} << 32 | key : key);
    if (sizeof key == 8 && before == UINT64_MAX) {
      place[1] = value;
    }
    if (before == UINT64_MAX || static_cast<Word>(before) == key) {
      return;
    }
  }
}

/// The limit for a find: one read at a random place for each key.
__global__ void read_randomly(const U32* keys, U32* values, U32 count, const U64* table, U32 slots) {
  if (const U32 at = blockIdx.x * blockDim.x + threadIdx.x; at < count) {
    const U64 both = table[slot_for(keys[at], slots)];
    values[at] = both ^ both >> 32;
  }
}

LaunchShape thread_for_each(std::size_t count) { return {static_cast<unsigned>((count + 255) / 256), 256}; }

template <class Prepare, class Run> double time_after(const Context& gpu, Prepare prepare, Run run) {
  return median_after(
      [&] {
        prepare();
        gpu.synchronize();
      },
      run);
}

/// A short build takes as long as its unluckiest key, so it gets several sets of keys in turn.
template <class Word> class Inputs {
public:
  Inputs(const Context& gpu, std::int64_t count, std::int64_t distinct) : values_(make_keys<Word>(gpu, count, count)) {
    for (int set = 0; set < (count <= 1'000'000 ? 15 : 1); ++set) {
      keys_.push_back(make_keys<Word>(gpu, count, distinct, set * count));
    }
  }

  const Buffer<Word>& next_keys() { return keys_[turn_++ % keys_.size()]; }
  [[nodiscard]] const Buffer<Word>& values() const { return values_; }

private:
  std::vector<Buffer<Word>> keys_;
  Buffer<Word> values_;
  std::size_t turn_ = 0;
};

/// Both start from an empty table, and end when the host knows that the keys are in.
template <class Word> double time_plain_build(const Context& gpu, Inputs<Word>& inputs) {
  const auto count = static_cast<U32>(inputs.values().size());
  Buffer<unsigned long long> table(gpu, count * (sizeof(Word) / 2));
  const LaunchShape shape = thread_for_each(count);
  const auto clear = [&] { check(cudaMemsetAsync(table.data(), 0xFF, table.size() * 8, gpu.stream()), "clear"); };
  return time_after(gpu, clear, [&] {
    insert_plainly<<<shape.blocks, shape.threads, 0, gpu.stream()>>>(inputs.next_keys().data(), inputs.values().data(),
                                                                     count, table.data(), 2 * count);
    check(cudaStreamSynchronize(gpu.stream()), "insert");
  });
}

template <class Word> double time_build(const Context& gpu, Inputs<Word>& inputs, double load) {
  const std::size_t count = inputs.values().size();
  HashMap<Word, Word> map(gpu, count, {.load = load});
  return time_after(
      gpu, [&] { map.clear(); },
      [&] {
        if (map.insert(inputs.next_keys(), inputs.values()).added < count) {
          gpu.synchronize(); // The values of keys that repeat are still being settled.
        }
      });
}

/// `least` is the target, or zero.
template <class Word> Result build(Device device, std::int64_t count, std::int64_t distinct, double least) {
  const Context gpu(device);
  check(cudaSetDevice(device.ordinal), "select the GPU");
  Inputs<Word> inputs(gpu, count, distinct);
  const double plain = time_plain_build(gpu, inputs);
  const double ours = time_build(gpu, inputs, 0.5);
  return {ours, baseline("plain CAS", plain) + against_least(plain / ours, "x as fast", least)};
}

Result build_densely(Device device) {
  const Context gpu(device);
  Inputs<U32> inputs(gpu, kMany, kMany);
  const double dense = time_build(gpu, inputs, 0.9);
  return {dense, against_target(dense / time_build(gpu, inputs, 0.5), "x load 0.5", 1.3)};
}

Result build_and_grow(Device device) {
  const Context gpu(device);
  const Buffer<U32> keys = make_keys<U32>(gpu, kMany, kMany);
  return {time_after(gpu, [] {}, [&] { HashMap<U32, U32>(gpu).insert(keys, keys); }), "from no capacity"};
}

/// `most` is the target, or zero for keys that are absent.
Result find(Device device, double load, double most) {
  const Context gpu(device);
  Buffer<U32> keys = make_keys<U32>(gpu, kMany, kMany);
  HashMap<U32, U32> map(gpu, kMany, {.load = load});
  map.insert(keys, keys);
  if (most == 0) {
    keys = make_keys<U32>(gpu, kMany, kMany, kMany);
  }
  Buffer<U32> values(gpu, kMany);
  Buffer<std::uint8_t> found(gpu, kMany);
  const Buffer<U64> table(gpu, 2 * kMany);
  const double limit = time_after(
      gpu, [] {},
      [&] {
        launch(gpu, read_randomly, thread_for_each(kMany), keys.data(), values.data(), kMany, table.data(), 2 * kMany);
        gpu.synchronize();
      });
  const double ours = time_after(
      gpu, [] {},
      [&] {
        map.find(keys, values, found);
        gpu.synchronize();
      });
  return {ours, std::to_string(reduce(gpu, found, U64{0})) + " found; " + baseline("random reads", limit) +
                    against_target(ours / limit, "x", most)};
}

} // namespace

void add_gpu_hash_benchmarks(Device gpu) {
  const auto add = [&](const char* name, std::function<Result()> run) {
    add_benchmark(std::string("cuda/hash/") + name, std::move(run));
  };
  add("build/10k", [=] { return build<U32>(gpu, 10'000, 10'000, 1); });
  add("build/1M", [=] { return build<U32>(gpu, 1'000'000, 1'000'000, 1); });
  add("build/10M", [=] { return build<U32>(gpu, 10'000'000, 10'000'000, 0); });
  add("build/100M", [=] { return build<U32>(gpu, kMany, kMany, 2.5); });
  add("build/100M/load-0.9", [=] { return build_densely(gpu); });
  add("build/100M/64-bit", [=] { return build<U64>(gpu, kMany, kMany, 2); });
  add("build/100M/growing", [=] { return build_and_grow(gpu); });
  add("build/100M/of-50M", [=] { return build<U32>(gpu, kMany, kMany / 2, 0); });
  add("build/100M/of-1000", [=] { return build<U32>(gpu, kMany, 1000, 0); });
  add("find/100M", [=] { return find(gpu, 0.5, 1.3); });
  add("find/100M/load-0.9", [=] { return find(gpu, 0.9, 1.8); });
  add("miss/100M", [=] { return find(gpu, 0.5, 0); });
  add("miss/100M/load-0.9", [=] { return find(gpu, 0.9, 0); });
}

} // namespace cubrick::bench
