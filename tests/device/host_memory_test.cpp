#include "device/probe.hpp"
#include "support/files.hpp"

#include <gtest/gtest.h>

namespace cubrick::test {
namespace {

/// A machine with 1,024,000 bytes, of which 819,200 are free.
class ControlGroups : public testing::Test {
protected:
  void SetUp() override { write("proc/meminfo", "MemTotal:  1000 kB\nMemFree:  10 kB\nMemAvailable:  800 kB\n"); }

  void write(const std::string& name, std::string_view text) {
    std::filesystem::create_directories((root_ / name).parent_path());
    root_.write(name, text);
  }

  void expect_memory(std::uint64_t total, std::uint64_t free) {
    const HostMemory memory = cpu::host_memory(root_.path());
    EXPECT_EQ(memory.total, total);
    EXPECT_EQ(memory.free, free);
  }

private:
  TemporaryDirectory root_;
};

TEST_F(ControlGroups, WithoutALimitLeaveTheMachinesMemory) {
  write("proc/self/cgroup", "4:memory:/\n0::/job\n");
  write("sys/fs/cgroup/job/memory.max", "max\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  expect_memory(1'024'000, 819'200);
}

TEST_F(ControlGroups, AParentsLimitBindsAndThePageCacheIsFree) {
  write("proc/self/cgroup", "0::/user/job\n");
  write("sys/fs/cgroup/user/job/memory.max", "max\n");
  write("sys/fs/cgroup/user/memory.max", "500000\n");
  write("sys/fs/cgroup/user/memory.current", "400000\n");
  write("sys/fs/cgroup/user/memory.stat", "anon 250000\ninactive_file 100000\nactive_file 50000\n");
  expect_memory(500'000, 250'000);
}

TEST_F(ControlGroups, UseOverTheLimitLeavesNothing) {
  write("proc/self/cgroup", "0::/\n");
  write("sys/fs/cgroup/memory.high", "300000\n");
  write("sys/fs/cgroup/memory.current", "300001\n");
  expect_memory(300'000, 0);
}

TEST_F(ControlGroups, VersionOneInAContainer) {
  write("proc/self/cgroup", "5:cpu,cpuacct:/docker/1f\n4:memory:/docker/1f\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "600000\n");
  write("sys/fs/cgroup/memory/memory.usage_in_bytes", "200000\n");
  write("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 30000\n");
  expect_memory(600'000, 430'000);
}

} // namespace
} // namespace cubrick::test
