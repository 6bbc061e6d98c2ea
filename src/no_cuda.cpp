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

[[noreturn]] void absent() { throw DeviceError(cuda_status().reason); }

} // namespace

CudaReplies probe() {
  CudaReplies replies;
  replies.listing.code = CudaStatus::not_built;
  return replies;
}

// NOLINTBEGIN(readability-named-parameter)
CompiledCode compiled_code() { return {}; }
bool started_before_fork() { return false; }
bool is_initialized(int) { return false; }
void finish(int) {}
std::size_t schedule_bytes(const surface::WordGrid&) { absent(); }
std::uint64_t free_memory(int) { absent(); }
std::shared_ptr<detail::Backend> make_backend(const DeviceInfo&, std::optional<Stream>, std::uint64_t) { absent(); }
bool reaches(int, const void*) { absent(); }
void copy_boxes(const Context&, const VolumeView&, const MutableVolumeView&, std::span<const Box>) { absent(); }
Extremes<double> find_extremes(const Context&, const VolumeView&) { absent(); }
std::unique_ptr<surface::Passes> make_passes(const surface::Job&) { absent(); }
SharedMemory create_shared(int, std::size_t) { absent(); }
std::shared_ptr<std::byte> map_shared(int, const Descriptor&, std::size_t) { absent(); }
void finish_device_work(int) { absent(); }
// NOLINTEND(readability-named-parameter)

} // namespace cubrick::cuda
