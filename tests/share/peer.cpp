// The other process in tests.
//
//   cubrick-test-peer DEVICE NAME                  answers each command on its input with one line
//   cubrick-test-peer --scenario SCENARIO WORD...  see scenarios.hpp

#include "device/scenarios.hpp"
#include "share/versions.hpp"

#include <iostream>

namespace cubrick::test {
namespace {

class Peer {
public:
  Peer(const char* device, const char* name) : context_(choose_device(device)), name_(name) {}

  // NOLINTBEGIN(bugprone-unchecked-optional-access): a command out of order ends the peer, and so fails the test
  std::string answer(const std::string& command) {
    if (command == "publish") {
      return std::to_string(publisher_.emplace(publish_versions(context_, name_)).version());
    }
    if (command == "commit") {
      return std::to_string(commit_next(context_, publisher_.value()));
    }
    if (command == "half-edit") {
      fill(context_, edit_.emplace(publisher_.value().edit()).modify({{}, {66, 65, 30}}), 9999);
      return "editing";
    }
    if (command == "attach") {
      reader_.emplace(name_);
      return "attached";
    }
    if (command == "lease") {
      lease_ = reader_.value().lease();
    }
    return command == "follow" ? follow() : std::to_string(verified_version(context_, lease_.value()));
  }

private:
  /// Checks versions until the publisher ends. Answers with the last, the count of mixed ones and the count of all.
  std::string follow() {
    Version seen = 0;
    int mixed = 0;
    int checked = 0;
    try {
      for (;; ++checked) {
        const Lease lease = reader_.value().wait_newer(seen);
        mixed += lease.version() > seen && verified_version(context_, lease) != 0 ? 0 : 1;
        seen = lease.version();
      }
    } catch (const PublisherGone&) {
      return std::to_string(seen) + ' ' + std::to_string(mixed) + ' ' + std::to_string(checked);
    }
  }
  // NOLINTEND(bugprone-unchecked-optional-access)

  Context context_;
  std::string name_;
  std::optional<Publisher> publisher_;
  std::optional<Edit> edit_;
  std::optional<LiveReader> reader_;
  std::optional<Lease> lease_;
};

} // namespace
} // namespace cubrick::test

int main(int argc, char** argv) try {
  if (argc > 3 && std::string_view(argv[1]) == "--scenario") {
    cubrick::test::run_scenario(argv[2], argv + 3);
    return 0;
  }
  if (argc != 3) {
    return 2;
  }
  cubrick::test::Peer peer(argv[1], argv[2]);
  for (std::string command; std::getline(std::cin, command);) {
    std::cout << peer.answer(command) << '\n' << std::flush;
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
