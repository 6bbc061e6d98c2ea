#include "harness.hpp"

#include <fmt/core.h>

namespace cubrick::bench {
namespace {

class TableReporter final : public benchmark::BenchmarkReporter {
public:
  bool ReportContext(const Context& /*context*/) override {
    for (const DeviceInfo& info : devices()) {
      fmt::print("{}: {}, {} processors\n", to_string(info.device), info.name, info.processors);
    }
    fmt::print("{:<44} {:>10}  {}\n", "BENCHMARK", "MEDIAN ms", "NOTES");
    return true;
  }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      fmt::print("{:<44} {:>10.3f}  {}\n", run.run_name.function_name, run.GetAdjustedRealTime(), run.report_label);
      std::ignore = std::fflush(stdout);
    }
  }
};

} // namespace

void add_benchmark(const std::string& name, std::function<Result()> run) {
  const auto body = [run = std::move(run)](benchmark::State& state) {
    while (state.KeepRunning()) {
      const Result result = run();
      state.SetIterationTime(result.seconds);
      state.SetLabel(result.notes);
    }
  };
  // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the registry owns it
  benchmark::RegisterBenchmark(name.c_str(), body)->Iterations(1)->UseManualTime()->Unit(benchmark::kMillisecond);
}

std::string against_target(double value, std::string_view unit, double most) {
  if (most == 0) {
    return fmt::format("{:.3g}{}", value, unit);
  }
  return fmt::format("{:.3g}{} (target {}: {})", value, unit, most, value <= most ? "met" : "MISSED");
}

std::string against_least(double value, std::string_view unit, double least) {
  if (least == 0) {
    return against_target(value, unit, 0);
  }
  return fmt::format("{:.3g}{} (at least {}: {})", value, unit, least, value >= least ? "met" : "MISSED");
}

std::string baseline(std::string_view name, double seconds) {
  return fmt::format("{} {:.4g} ms; ", name, 1000 * seconds);
}

} // namespace cubrick::bench

int main(int argc, char** argv) try {
  using namespace cubrick;
  if (argc == 3 && std::string_view(argv[1]) == "--share-peer") {
    bench::run_share_peer(argv[2]);
    return 0;
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) {
    return 2;
  }
  std::vector<Device> measured{Device::cpu()};
  if (cuda_status().ok) {
    measured.insert(measured.begin(), choose_device("cuda"));
#ifdef CUBRICK_HAS_CUDA
    bench::add_transfer_benchmarks(measured.front());
    bench::add_array_benchmarks(measured.front());
    bench::add_gpu_hash_benchmarks(measured.front());
    bench::add_gpu_primitive_benchmarks(measured.front());
#endif
  }
  for (const Device device : measured) {
    bench::add_surface_benchmarks(device);
    bench::add_share_benchmarks(device);
    bench::add_edit_benchmarks(device);
    bench::add_picture_benchmarks(device);
    bench::add_cert_benchmarks(device);
    bench::add_interface_benchmarks(device);
  }
  bench::add_cpu_toolkit_benchmarks();
  bench::add_large_file_benchmarks();
  bench::add_read_benchmarks();
  bench::TableReporter table;
  return benchmark::RunSpecifiedBenchmarks(&table) > 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::ignore = std::fprintf(stderr, "cubrick-bench: %s\n", error.what());
  return 1;
}
