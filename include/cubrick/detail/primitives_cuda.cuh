#pragma once

#include <cubrick/detail/cub_call.cuh>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/counting_iterator.h>

// The primitives on a GPU. Each has a namesake for the CPU, and gets at least one item.
namespace cubrick::detail {

/// CUB has tunings for sums, but knows only its own plus.
template <class Operator> Operator for_cub(Operator combine) { return combine; }
template <class T>::cuda::std::plus<T> for_cub(std::plus<T> /*combine*/) { return {}; }

struct OnGpu {
  const Context& context;
  const char* action;
  std::size_t count;

  template <class Test> [[nodiscard]] bool any_index(Test test) const {
    return fetch_cub(context, action, count, 0, [&]<class Count>(CubCall& call, Count items, int* found) {
             return cub::DeviceReduce::TransformReduce(call.scratch, call.scratch_bytes,
                                                       thrust::counting_iterator<Count>(0), found, items,
                                                       std::bit_or<int>{}, test, 0, call.stream);
           }) != 0;
  }

  template <class In, class T, class Operator> T reduce(const In* input, T initial, Operator combine) const {
    return fetch_cub(context, action, count, initial, [&](CubCall& call, auto items, T* result) {
      return cub::DeviceReduce::Reduce(call.scratch, call.scratch_bytes, input, result, items, for_cub(combine),
                                       initial, call.stream);
    });
  }

  template <class T, class Operator> void inclusive_scan(const T* input, T* output, Operator combine) const {
    run_cub_on(context, action, count, [&](CubCall& call, auto items) {
      return cub::DeviceScan::InclusiveScan(call.scratch, call.scratch_bytes, input, output, for_cub(combine), items,
                                            call.stream);
    });
  }

  template <class T, class Operator> void exclusive_scan(const T* input, T* output, T initial, Operator combine) const {
    run_cub_on(context, action, count, [&](CubCall& call, auto items) {
      return cub::DeviceScan::ExclusiveScan(call.scratch, call.scratch_bytes, input, output, for_cub(combine), initial,
                                            items, call.stream);
    });
  }

  template <class T, class Flag> std::size_t copy_flagged(const T* input, const Flag* flags, T* output) const {
    return counted([&](CubCall& call, auto items, std::int64_t* copied) {
      return cub::DeviceSelect::Flagged(call.scratch, call.scratch_bytes, input, flags, output, copied, items,
                                        call.stream);
    });
  }

  template <class T, class Test> std::size_t copy_if(const T* input, T* output, Test test) const {
    return counted([&](CubCall& call, auto items, std::int64_t* copied) {
      return cub::DeviceSelect::If(call.scratch, call.scratch_bytes, input, output, copied, items, test, call.stream);
    });
  }

  template <class T, class Length> std::size_t run_length_encode(const T* input, T* values, Length* lengths) const {
    return counted([&]<class Count>(CubCall& call, Count items, std::int64_t* runs) {
      if constexpr (std::is_same_v<Count, int>) {
        return cub::DeviceRunLengthEncode::Encode(call.scratch, call.scratch_bytes, input, values, lengths, runs, items,
                                                  call.stream);
      } else {
        return cub::DeviceReduce::ReduceByKey(call.scratch, call.scratch_bytes, input, values,
                                              thrust::constant_iterator<Length>(1), lengths, runs,
                                              ::cuda::std::plus<>{}, items, call.stream);
      }
    });
  }

  template <class Key, class T, class Operator>
  std::size_t reduce_by_key(const Key* keys, const T* input, Key* run_keys, T* totals, Operator combine) const {
    return counted([&](CubCall& call, auto items, std::int64_t* runs) {
      return cub::DeviceReduce::ReduceByKey(call.scratch, call.scratch_bytes, keys, run_keys, input, totals, runs,
                                            for_cub(combine), items, call.stream);
    });
  }

  template <class Algorithm> [[nodiscard]] std::size_t counted(Algorithm algorithm) const {
    return fetch_cub(context, action, count, std::int64_t{0}, algorithm);
  }
};

} // namespace cubrick::detail
