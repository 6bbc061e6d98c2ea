#include "device/scenarios.hpp"

#include "share/versions.hpp"
#include "support/threads.hpp"

#include <cubrick/cubrick.hpp>

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <iostream>
#include <map>
#include <source_location>

namespace cubrick::test {
namespace {

void require(bool holds, std::source_location where = std::source_location::current()) {
  if (!holds) {
    throw std::runtime_error("the check on line " + std::to_string(where.line()) + " failed");
  }
}

template <class Action> bool is_refused_for_forking(Action action) {
  try {
    action();
    return false;
  } catch (const Error& error) {
    return std::string_view(error.what()).contains("fork");
  }
}

/// Returns true in the child, which then leaves through main() as a real one would.
bool fork_and_await() {
  const pid_t child = fork();
  int status = -1;
  require(child == 0 || (waitpid(child, &status, 0) == child && status == 0));
  return child == 0;
}

void use(const Context& context) {
  const auto field = Field<float>::random({70, 60, 50}, 0, 9, 1);
  require(!isosurface(context, field.view(), 4.5).triangles.empty());
}

void fork_before_use(char** words) {
  fork_and_await();
  use(Context(choose_device(words[0])));
}

void fork_after_use(char** words) {
  const Context context(choose_device(words[0]));
  use(context);
  const Buffer<int> buffer(context, std::vector{7});
  Publisher publisher = publish_versions(context, "forked");
  const LiveReader reader("forked");
  const Lease lease = reader.lease();
  if (fork_and_await()) {
    require(is_refused_for_forking([&] { return publisher.edit(); }));
    if (context.device().is_cuda()) {
      require(is_refused_for_forking([&] { use(context); }));
      require(is_refused_for_forking([&] { return buffer.to_host(); }));
      require(is_refused_for_forking([&] { return Context(context.device()); }));
      require(choose_device("auto") == Device::cpu());
    }
    use(Context(Device::cpu()));
    return;
  }
  while (commit_next(context, publisher) < 5) {
  }
  require(buffer.to_host() == std::vector{7});
  require(verified_version(context, lease) == 1);
  require(verified_version(context, LiveReader("forked").lease()) == 5);
}

void start_and_finish(char** words) {
  const Device gpu = choose_device(words[0]);
  require(devices().size() > 1 && !is_initialized(gpu));
  finish(gpu);
  on_threads(8, [&](int) { initialize(gpu); });
  require(is_initialized(gpu));
  on_threads(8, [&](int) { finish(gpu); });
  require(!is_initialized(gpu));
  on_threads(8, [&](int index) {
    for (int round = 0; round < 3; ++round) {
      index % 2 == 0 ? use(Context(gpu)) : finish(gpu);
    }
  });
  finish(gpu);
  require(!is_initialized(gpu));
  use(Context(gpu));
  require(is_initialized(gpu));
}

/// Takes all of a GPU's memory but some MiB, until its input ends.
void take_memory(char** words) {
  const Context context(choose_device(words[0]), Budget{UINT64_MAX});
  const Buffer<std::byte> taken(context, available_memory(context.device()) - (std::stoull(words[1]) << 20));
  context.synchronize();
  std::cout << "taken\n" << std::flush;
  std::cin.get();
}

/// Runs a program and prints its peak resident KiB. A program inherits its parent's, so that must be small.
void resident_peak(char** words) {
  if (fork_and_await()) {
    require(execv(words[0], words) == 0);
  }
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  std::cerr << usage.ru_maxrss;
}

} // namespace

void run_scenario(std::string_view name, char** words) {
  const std::map<std::string_view, void (*)(char**)> scenarios{{"fork-before-use", fork_before_use},
                                                               {"fork-after-use", fork_after_use},
                                                               {"start-and-finish", start_and_finish},
                                                               {"take-memory", take_memory},
                                                               {"resident-peak", resident_peak}};
  scenarios.at(name)(words);
}

} // namespace cubrick::test
