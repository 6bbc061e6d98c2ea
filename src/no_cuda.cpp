// Stands in for every CUDA source in a CPU-only build. It reports no GPU, so nothing else here is
// reached except through a view that falsely names one.

#include "device/backend.hpp"
#include "device/probe.hpp"
#include "share/shared_memory.hpp"
#include "surface/passes.hpp"
#include "volume/copy.hpp"
#include "volume/range.hpp"

namespace cubrick::cuda {
namespace {

constexpr const char* kReason = "this build has no CUDA support: install the CUDA toolkit and build again";

[[noreturn]] void absent() { throw DeviceError(kReason); }

} // namespace

CudaReport probe() {
  CudaReport report;
  report.failure = kReason;
  return report;
}

// NOLINTBEGIN(readability-named-parameter)
std::uint64_t free_memory(int) { absent(); }
std::shared_ptr<detail::Backend> make_backend(int, std::optional<Stream>) { absent(); }
bool reaches(int, const void*) { absent(); }
void copy_boxes(const Context&, const VolumeView&, const MutableVolumeView&, std::span<const Box>) { absent(); }
Extremes<double> find_extremes(const Context&, const VolumeView&) { absent(); }
std::unique_ptr<surface::Passes> make_passes(const surface::Job&) { absent(); }
SharedMemory create_shared(int, std::size_t) { absent(); }
std::shared_ptr<std::byte> map_shared(int, const Descriptor&, std::size_t) { absent(); }
void finish_device_work(int) { absent(); }
// NOLINTEND(readability-named-parameter)

} // namespace cubrick::cuda
