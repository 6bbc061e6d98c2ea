#include "core/byte_size.hpp"
#include "device/probe.hpp"

#include <hwy/targets.h>
#include <tbb/info.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>

namespace cubrick::cpu {
namespace {

namespace fs = std::filesystem;

/// The rest of the first line that starts with `key`.
std::optional<std::string> text_after(const fs::path& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) {
      return line.substr(std::min(line.size(), line.find_first_not_of(": \t", key.size())));
    }
  }
  return std::nullopt;
}

/// Nothing where there is no number, as for a limit of "max".
std::optional<std::uint64_t> number_after(const fs::path& path, std::string_view key = "") {
  const std::string text = text_after(path, key).value_or("");
  return text.find_first_of("0123456789") == 0 ? std::optional(std::stoull(text)) : std::nullopt;
}

/// The names that one version of control groups uses.
struct GroupFiles {
  const char* mount;
  std::vector<const char*> limits;
  const char* usage;
  std::vector<const char*> page_cache;
};

/// A group's limit binds all the groups below it. In a container only the upper end of the path exists.
void apply_group(const fs::path& root, const GroupFiles& files, fs::path group, HostMemory& memory) {
  for (bool at_top = false; !at_top; at_top = !group.has_relative_path(), group = group.parent_path()) {
    const fs::path directory = root / files.mount / group.relative_path();
    for (const char* name : files.limits) {
      const std::uint64_t limit = number_after(directory / name).value_or(UINT64_MAX);
      if (limit >= UINT64_MAX / 4) { // Version 1 has a huge number for no limit.
        continue;
      }
      std::uint64_t used = number_after(directory / files.usage).value_or(0);
      for (const char* key : files.page_cache) {
        used = less_or_zero(used, number_after(directory / "memory.stat", key).value_or(0));
      }
      memory = {std::min(memory.total, limit), std::min(memory.free, less_or_zero(limit, used))};
    }
  }
}

} // namespace

HostMemory host_memory(const fs::path& root) {
  HostMemory memory{kKiB * number_after(root / "proc/meminfo", "MemTotal:").value_or(0),
                    kKiB * number_after(root / "proc/meminfo", "MemAvailable:").value_or(0)};
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, group;
       std::getline(groups, id, ':') && std::getline(groups, controllers, ':') && std::getline(groups, group);) {
    if (controllers.empty()) {
      apply_group(root,
                  {"sys/fs/cgroup", {"memory.max", "memory.high"}, "memory.current", {"active_file", "inactive_file"}},
                  group, memory);
    } else if (controllers.contains("memory")) {
      apply_group(root,
                  {"sys/fs/cgroup/memory",
                   {"memory.limit_in_bytes"},
                   "memory.usage_in_bytes",
                   {"total_active_file", "total_inactive_file"}},
                  group, memory);
    }
  }
  return memory;
}

DeviceInfo probe() {
  const auto cache = [](int name) { return static_cast<std::uint64_t>(std::max(sysconf(name), 0L)); };
  DeviceInfo info;
  info.name = text_after("/proc/cpuinfo", "model name").value_or("CPU");
  info.total_memory = host_memory().total;
  info.processors = tbb::info::default_concurrency();
  info.ipc = true;
  info.caches = {cache(_SC_LEVEL1_DCACHE_SIZE), cache(_SC_LEVEL2_CACHE_SIZE), cache(_SC_LEVEL3_CACHE_SIZE)};
  info.vector_instructions = hwy::TargetName(hwy::SupportedAndGeneratedTargets().front());
  info.fit = fitness(info);
  return info;
}

} // namespace cubrick::cpu
