// Stands in for every CUDA source in a CPU-only build. It reports no GPU, so nothing else here is
// reached except through a view that falsely names one.

#include "device/backend.hpp"
#include "device/probe.hpp"
#include "share/shared_memory.hpp"
#include "surface/passes.hpp"
#include "transfer/cuda.hpp"
#include "volume/brick_ranges.hpp"
#include "volume/parts.hpp"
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
std::shared_ptr<std::byte> pin(int, const std::shared_ptr<Account>&, std::size_t) { absent(); }
bool reaches(int, const void*) { absent(); }
std::span<const std::byte> allocation_around(const void*) { absent(); }
void copy_parts(const Context&, const Whole&, Direction, std::span<const Part>) { absent(); }
void copy_parts(const Context&, const Whole&, Direction, const PartTable&) { absent(); }
std::shared_ptr<const PartTable> make_part_table(const Context&, std::span<const Part>, std::int64_t) { absent(); }
std::vector<ValueRange> find_ranges(const Context&, const VolumeView&, std::span<const Box>) { absent(); }
Extremes<double> find_extremes(const Context&, const VolumeView&) { absent(); }
std::unique_ptr<surface::Passes> make_passes(const surface::Job&) { absent(); }
SharedMemory create_shared(int, std::size_t) { absent(); }
std::shared_ptr<std::byte> map_shared(int, const Descriptor&, std::size_t) { absent(); }
void finish_device_work(int) { absent(); }
std::shared_ptr<cudaArray> make_array(const Context&, const Index3&, VoxelType, int) { absent(); }
ArrayFacts examine_array(const Context&, const std::shared_ptr<cudaArray>&) { absent(); }
ArrayObject make_texture(const Context&, cudaArray*, VoxelType, Interpolation) { absent(); }
void copy_array_part(const Context&, const Array&, Direction, const Part&) { absent(); }
Exported make_exported(const Context&, std::size_t) { absent(); }
std::shared_ptr<std::byte> open_handle(const Context&, const IpcHandle&) { absent(); }
// NOLINTEND(readability-named-parameter)

} // namespace cubrick::cuda
