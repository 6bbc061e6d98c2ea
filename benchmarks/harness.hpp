#pragma once

#include <cubrick/cubrick.hpp>

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <string>
#include <vector>

namespace cubrick::bench {

using Clock = std::chrono::steady_clock;

inline double seconds_between(Clock::time_point start, Clock::time_point end) {
  return std::chrono::duration<double>(end - start).count();
}

template <class Action> double seconds_of(Action&& action) {
  const auto start = Clock::now();
  action();
  return seconds_between(start, Clock::now());
}

/// The median of what `sample` returns, in seconds, after two runs to warm up. It takes 7 to 200
/// samples, within about half a second.
template <class Sample> double median_of(Sample&& sample) {
  sample();
  sample();
  std::vector<double> samples;
  const auto start = Clock::now();
  while (samples.size() < 7 || (samples.size() < 200 && seconds_between(start, Clock::now()) < 0.5)) {
    samples.push_back(sample());
  }
  std::ranges::sort(samples);
  return samples[samples.size() / 2];
}

template <class Action> double median_seconds(Action action) {
  return median_of([&] { return seconds_of(action); });
}

/// The median time of `run`, each time after `prepare`.
template <class Prepare, class Run> double median_after(Prepare prepare, Run run) {
  return median_of([&] {
    prepare();
    return seconds_of(run);
  });
}

struct Result {
  double seconds;
  /// Ratios and targets.
  std::string notes;
};

/// Registers a row of the table. It runs only if the filter picks it.
void add_benchmark(const std::string& name, std::function<Result()> run);

/// Such as "1.31x floor (target 1.6: met)". A bound of zero is no target.
std::string against_target(double value, std::string_view unit, double most);
/// The same for a target that is a lower bound.
std::string against_least(double value, std::string_view unit, double least);
/// Such as "plain CAS 7.1 ms; ".
std::string baseline(std::string_view name, double seconds);

void add_surface_benchmarks(Device device);
void add_share_benchmarks(Device device);
void add_edit_benchmarks(Device device);
void add_picture_benchmarks(Device device);
void add_cert_benchmarks(Device device);
void add_interface_benchmarks(Device device);
void add_array_benchmarks(Device gpu);
void add_transfer_benchmarks(Device gpu);
void add_gpu_hash_benchmarks(Device gpu);
void add_gpu_primitive_benchmarks(Device gpu);
void add_cpu_toolkit_benchmarks();
void add_large_file_benchmarks();
void add_read_benchmarks();

/// The baseline of locating points in 3D regions of 18 faces.
double time_plain_locate(const Context& gpu, std::span<const Region> regions, const Buffer<double>& points);

/// The second process of the sharing benchmarks.
void run_share_peer(std::string_view name);

} // namespace cubrick::bench
