#include "harness.hpp"

#include <cubrick/allocator.hpp>
#include <cubrick/for_each.hpp>
#include <cubrick/primitives.hpp>
#include <cubrick/sort.hpp>

namespace cubrick::bench {
namespace {

using U32 = std::uint32_t;

struct Odd {
  CUBRICK_HOST_DEVICE bool operator()(U32 item) const { return item % 2 == 1; }
};

/// No item of a race is zero, so a search for one reads them all.
struct Zero {
  CUBRICK_HOST_DEVICE int operator()(U32 item) const { return item == 0 ? 1 : 0; }
};
struct NotZero {
  CUBRICK_HOST_DEVICE int operator()(U32 item) const { return item != 0 ? 1 : 0; }
};

/// Without flags there is one segment.
template <bool kSegments> struct OutOfOrder {
  const U32* items;
  const std::uint8_t* starts;
  CUBRICK_HOST_DEVICE int operator()(int at) const {
    return (!kSegments || starts[at + 1] == 0) && items[at + 1] < items[at] ? 1 : 0;
  }
};

/// Random numbers, in runs, and flags of which half are set.
struct Fill {
  U32* items;
  std::uint8_t* flags;
  int run;
  CUBRICK_HOST_DEVICE void operator()(std::int64_t at) const {
    const std::uint64_t spread = (at / run + 1) * 0x9E3779B97F4A7C15;
    items[at] = std::max<U32>((spread ^ spread >> 29) * spread >> 32, 1);
    flags[at] = items[at] % 2;
  }
};

/// The arrays of a race between Cubrick and CUB, called directly with its scratch at hand.
class Race {
public:
  Race(Device device, int items) : gpu(device), count(items) { check(cudaSetDevice(device.ordinal), "select the GPU"); }

  /// `direct(scratch, bytes)` calls CUB. If it leaves a number in `result`, the race includes fetching that.
  template <class Ours, class Direct> Result run(int run_length, bool fetches, Ours ours, Direct direct) {
    std::size_t bytes = 0;
    check(direct(nullptr, bytes), "size the scratch");
    Buffer<std::byte> scratch(gpu, bytes);
    const auto time = [&](auto call) {
      for_each(gpu, count, Fill{a.data(), flags.data(), run_length});
      gpu.synchronize();
      return seconds_of(call);
    };
    const auto time_ours = [&] {
      return time([&] {
        ours();
        check(fetches ? cudaSuccess : cudaStreamSynchronize(stream), "wait");
      });
    };
    const auto time_direct = [&] {
      return time([&] {
        check(direct(scratch.data(), bytes), "call CUB");
        U32 number = 0;
        check(fetches ? cudaMemcpyAsync(&number, result.data(), sizeof number, cudaMemcpyDeviceToHost, stream)
                      : cudaSuccess,
              "fetch");
        check(cudaStreamSynchronize(stream), "wait");
      });
    };
    // In turns, since short times drift.
    std::vector<double> directs;
    const double seconds = median_of([&] {
      directs.push_back(time_direct());
      return time_ours();
    });
    std::ranges::sort(directs);
    return {seconds, against_target(seconds / directs[directs.size() / 2], "x CUB", 1.05)};
  }

  Context gpu;
  int count;
  Stream stream = gpu.stream();
  Buffer<U32> a{gpu, static_cast<std::size_t>(count)};
  Buffer<U32> b{gpu, a.size()};
  Buffer<U32> c{gpu, a.size()};
  Buffer<U32> d{gpu, a.size()};
  Buffer<std::uint8_t> flags{gpu, a.size()};
  Buffer<U32> result{gpu, 1};
};

Result race_sort(Race& r) {
  return r.run(
      1, false,
      [&] {
        DoubleBuffer<U32> keys{r.a, r.b};
        sort(r.gpu, keys);
      },
      [&](void* scratch, std::size_t& bytes) {
        cub::DoubleBuffer keys(r.a.data(), r.b.data());
        return cub::DeviceRadixSort::SortKeys(scratch, bytes, keys, r.count, 0, 32, r.stream);
      });
}

Result race_sort_by_key(Race& r) {
  return r.run(
      1, false,
      [&] {
        DoubleBuffer<U32> keys{r.a, r.b};
        DoubleBuffer<U32> values{r.c, r.d};
        sort_by_key(r.gpu, keys, values);
      },
      [&](void* scratch, std::size_t& bytes) {
        cub::DoubleBuffer keys(r.a.data(), r.b.data());
        cub::DoubleBuffer values(r.c.data(), r.d.data());
        return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, values, r.count, 0, 32, r.stream);
      });
}

Result race_reduce(Race& r) {
  return r.run(
      1, true, [&] { (void)reduce(r.gpu, r.a, 0U); },
      [&](void* scratch, std::size_t& bytes) {
        return cub::DeviceReduce::Sum(scratch, bytes, r.a.data(), r.result.data(), r.count, r.stream);
      });
}

Result race_scan(Race& r) {
  return r.run(
      1, false, [&] { exclusive_scan(r.gpu, r.a, r.b, 0); },
      [&](void* scratch, std::size_t& bytes) {
        return cub::DeviceScan::ExclusiveSum(scratch, bytes, r.a.data(), r.b.data(), r.count, r.stream);
      });
}

Result race_inclusive_scan(Race& r) {
  return r.run(
      1, false, [&] { inclusive_scan(r.gpu, r.a, r.b); },
      [&](void* scratch, std::size_t& bytes) {
        return cub::DeviceScan::InclusiveSum(scratch, bytes, r.a.data(), r.b.data(), r.count, r.stream);
      });
}

/// CUB has no calls for tests, so this is what its user would write.
template <class Ours, class Input, class Test> Result race_test(Race& r, Ours ours, Input input, int count, Test test) {
  return r.run(1, true, ours, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::TransformReduce(scratch, bytes, input, r.result.data(), count, ::cuda::std::plus<>{},
                                              test, 0U, r.stream);
  });
}

Result race_any(Race& r) {
  return race_test(r, [&] { (void)any(r.gpu, r.a, Zero{}); }, r.a.data(), r.count, Zero{});
}

Result race_all(Race& r) {
  return race_test(r, [&] { (void)all(r.gpu, r.a, NotZero{}); }, r.a.data(), r.count, Zero{});
}

Result race_is_sorted(Race& r) {
  return race_test(
      r, [&] { (void)is_sorted(r.gpu, r.a); }, thrust::counting_iterator(0), r.count - 1,
      OutOfOrder<false>{r.a.data(), nullptr});
}

Result race_is_sorted_by_segment(Race& r) {
  return race_test(
      r, [&] { (void)is_sorted_by_segment(r.gpu, r.a, r.flags); }, thrust::counting_iterator(0), r.count - 1,
      OutOfOrder<true>{r.a.data(), r.flags.data()});
}

Result race_copy_flagged(Race& r) {
  return r.run(
      1, true, [&] { copy_flagged(r.gpu, r.a, r.flags, r.b); },
      [&](void* scratch, std::size_t& bytes) {
        return cub::DeviceSelect::Flagged(scratch, bytes, r.a.data(), r.flags.data(), r.b.data(), r.result.data(),
                                          r.count, r.stream);
      });
}

Result race_copy_if(Race& r) {
  return r.run(
      1, true, [&] { copy_if(r.gpu, r.a, r.b, Odd{}); },
      [&](void* scratch, std::size_t& bytes) {
        return cub::DeviceSelect::If(scratch, bytes, r.a.data(), r.b.data(), r.result.data(), r.count, Odd{}, r.stream);
      });
}

Result race_encode(Race& r) {
  return r.run(
      10, true, [&] { run_length_encode(r.gpu, r.a, r.b, r.c); },
      [&](void* scratch, std::size_t& bytes) {
        return cub::DeviceRunLengthEncode::Encode(scratch, bytes, r.a.data(), r.b.data(), r.c.data(), r.result.data(),
                                                  r.count, r.stream);
      });
}

Result race_reduce_by_key(Race& r) {
  return r.run(
      10, true, [&] { reduce_by_key(r.gpu, r.a, r.b, r.c, r.d); },
      [&](void* scratch, std::size_t& bytes) {
        return cub::DeviceReduce::ReduceByKey(scratch, bytes, r.a.data(), r.c.data(), r.b.data(), r.d.data(),
                                              r.result.data(), ::cuda::std::plus<>{}, r.count, r.stream);
      });
}

Result allocate(Device device) {
  constexpr int pairs = 1000;
  constexpr std::size_t bytes = 4 << 20;
  const Allocator<char> allocator{Context(device)};
  const double seconds = median_of([&] {
    return seconds_of([&] {
      for (int pair = 0; pair < pairs; ++pair) {
        allocator.deallocate(allocator.allocate(bytes), bytes);
      }
    });
  });
  return {seconds / pairs, against_target(1e6 * seconds / pairs, " us", 1.5)};
}

} // namespace

void add_gpu_primitive_benchmarks(Device gpu) {
  const std::string prefix = "cuda/parallel/";
  for (const auto& [name, race] : {std::pair{"sort", &race_sort},
                                   {"sort-by-key", race_sort_by_key},
                                   {"reduce", race_reduce},
                                   {"exclusive-scan", race_scan},
                                   {"inclusive-scan", race_inclusive_scan},
                                   {"any", race_any},
                                   {"all", race_all},
                                   {"is-sorted", race_is_sorted},
                                   {"is-sorted-by-segment", race_is_sorted_by_segment},
                                   {"copy-flagged", race_copy_flagged},
                                   {"copy-if", race_copy_if},
                                   {"encode", race_encode},
                                   {"reduce-by-key", race_reduce_by_key}}) {
    for (const int count : {10'000, 100'000'000}) {
      add_benchmark(prefix + name + "/" + std::to_string(count), [gpu, count, run = race] {
        Race arrays(gpu, count);
        return run(arrays);
      });
    }
  }
  add_benchmark(prefix + "allocate", [=] { return allocate(gpu); });
}

} // namespace cubrick::bench
