#include "device/probe.hpp"

#include <tbb/info.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace cubrick::cpu {
namespace {

/// The text after the colon on the first line of a /proc file that starts with `key`.
std::string proc_field(const char* path, std::string_view key, const char* otherwise) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) {
      return line.substr(std::min(line.size(), line.find(':') + 2));
    }
  }
  return otherwise;
}

std::uint64_t memory_field(std::string_view key) { return std::stoull(proc_field("/proc/meminfo", key, "0")) * 1024; }

} // namespace

DeviceInfo probe() {
  DeviceInfo info;
  info.name = proc_field("/proc/cpuinfo", "model name", "CPU");
  info.total_memory = memory_field("MemTotal:");
  info.processors = tbb::info::default_concurrency();
  info.fit.ok = true;
  return info;
}

std::uint64_t free_memory() { return memory_field("MemAvailable:"); }

} // namespace cubrick::cpu
