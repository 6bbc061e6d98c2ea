#include "harness.hpp"
#include "inputs.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <memory>
#include <thread>

namespace cubrick::bench {
namespace {

/// Sends a value from the reader to the publisher.
template <class T> void report(T value) {
  if (std::fwrite(&value, sizeof value, 1, stdout) != 1 || std::fflush(stdout) != 0) {
    throw Error("the publisher has stopped listening");
  }
}

/// A published volume of 1024^3 voxels, and a reader in a second process.
class Pair {
public:
  Pair(Device device, VoxelType type)
      : context_(device), brick_(generate(context_, Shape::gyroid, {64, 64, 64}, type)) {
    VolumeView everywhere = brick_.view();
    everywhere.info.size = {1024, 1024, 1024};
    everywhere.strides = {0, 0, 0};
    const std::string name = fmt::format("bench-{}", getpid());
    publisher_ = std::make_unique<Publisher>(context_, name, everywhere);
    const std::string command = fmt::format("exec /proc/{}/exe --share-peer {}", getpid(), name);
    reader_.reset(popen(command.c_str(), "r")); // NOLINT(bugprone-command-processor): no user text in it
    attach_seconds_ = receive<double>();
  }

  [[nodiscard]] double attach_seconds() const { return attach_seconds_; }

  /// Changes one brick, and times until the reader holds the version: from the edit's start, or from the commit.
  double change_brick(bool include_edit) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1)); // The reader goes to sleep, as it would between frames.
    const auto turn = static_cast<std::int64_t>(publisher_->version());
    const auto edit_start = Clock::now();
    Edit edit = publisher_->edit();
    copy(context_, brick_.view(), edit.modify({{turn % 2 * 64, turn / 2 % 2 * 64, 512}, {64, 64, 64}}));
    const auto commit_start = Clock::now();
    edit.commit();
    return seconds_between(include_edit ? edit_start : commit_start, receive<Clock::time_point>());
  }

private:
  template <class T> T receive() {
    T value{};
    if (!reader_ || std::fread(&value, sizeof value, 1, reader_.get()) != 1) {
      throw Error("the reading process failed");
    }
    return value;
  }

  Context context_;
  Volume brick_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> reader_{nullptr, pclose};
  std::unique_ptr<Publisher> publisher_; // Ends first, which ends the reader.
  double attach_seconds_ = 0;
};

/// A live sphere after a one-brick edit, against the same voxels without their bricks' ranges.
Result mesh_again(Device device, VoxelType type) {
  const Context context(device);
  const std::string name = fmt::format("bench-{}", getpid());
  Publisher publisher(context, name, generate(context, Shape::sphere, {1024, 1024, 1024}, type).view());
  const LiveReader reader(name);
  const auto mesh_next_version = [&](bool with_ranges) {
    Edit edit = publisher.edit();
    brush(context, edit, {{96, 480, 480}, 20}, publisher.version() % 2 == 0 ? 1 : -1);
    edit.commit();
    const Lease lease = reader.lease();
    return seconds_of(
        [&] { std::ignore = with_ranges ? isosurface(context, lease, 0) : isosurface(context, lease.view(), 0); });
  };
  const double cold = median_of([&] { return mesh_next_version(false); });
  const double again = median_of([&] { return mesh_next_version(true); });
  const bool has_target = device.is_cuda() && type == VoxelType::float32;
  return {again,
          fmt::format("cold {:.3f} ms, {}", 1e3 * cold,
                      has_target ? against_least(cold / again, "x", 1.5) : fmt::format("{:.3g}x", cold / again))};
}

} // namespace

void run_share_peer(std::string_view name) {
  const Context initialised(LiveReader(name).device());
  const double attach_seconds = median_of([&] {
    const auto start = Clock::now();
    const Lease lease = LiveReader(name).lease();
    return seconds_between(start, Clock::now());
  });
  const LiveReader reader(name);
  report(attach_seconds);
  try {
    for (Version seen = 1;;) {
      const Lease lease = reader.wait_newer(seen);
      report(Clock::now()); // The steady clock is the same in all processes.
      seen = lease.version();
    }
  } catch (const PublisherGone&) {
    return;
  }
}

void add_share_benchmarks(Device device) {
  const std::string prefix = device.is_cuda() ? "cuda/live/" : "cpu/live/";
  add_benchmark(prefix + "attach/1GiB", [=] {
    const double seconds = Pair(device, VoxelType::uint8).attach_seconds();
    return Result{seconds, "connect, lease and map: " + against_target(1e3 * seconds, " ms", 2)};
  });
  add_benchmark(prefix + "commit/1024", [=] {
    Pair pair(device, VoxelType::float32);
    const double commit = median_of([&] { return pair.change_brick(false); });
    const double whole = median_of([&] { return pair.change_brick(true); });
    return Result{commit, fmt::format("until leased: {}; {:.3f} ms with the edit",
                                      against_target(1e3 * commit, " ms", 1), 1e3 * whole)};
  });
  add_benchmark(prefix + "remesh/1024", [=] { return mesh_again(device, VoxelType::float32); });
  add_benchmark(prefix + "remesh/1024/uint8", [=] { return mesh_again(device, VoxelType::uint8); });
}

} // namespace cubrick::bench
