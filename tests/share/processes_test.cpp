#include "share/versions.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <list>
#include <sstream>
#include <thread>

// Live volumes between processes, some of which stop or die.
namespace cubrick::test {
namespace {

using namespace std::chrono_literals;

template <class Condition> bool within(std::chrono::milliseconds limit, Condition holds) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  while (!holds() && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(1ms);
  }
  return holds();
}

class Processes : public OnEachDevice {
protected:
  Process& start_peer(const char* name) {
    return peers.emplace_back("cubrick-test-peer", std::vector<std::string>{GetParam(), name});
  }

  /// Kills a writer at version 4, while a reader that never leased past version 1 is attached.
  void expect_last_version_survives(bool mid_edit) {
    Process& writer = start_peer("doomed");
    ASSERT_EQ(writer.ask("publish"), "1");
    const LiveReader reader("doomed");
    const Lease first = reader.lease();
    for (const char* version : {"2", "3", "4"}) {
      ASSERT_EQ(writer.ask("commit"), version);
    }
    if (mid_edit) {
      ASSERT_EQ(writer.ask("half-edit"), "editing");
    }
    EXPECT_TRUE(reader.publisher_alive());
    writer.signal(SIGKILL);
    EXPECT_TRUE(within(1s, [&] { return !reader.publisher_alive(); }));
    writer.kill();
    EXPECT_EQ(verified_version(context(), first), 1);
    EXPECT_EQ(verified_version(context(), reader.wait_newer(1)), 4);
    EXPECT_EQ(verified_version(context(), reader.lease()), 4);
    EXPECT_FAILS(PublisherGone, reader.wait_newer(4), "has ended");
  }

  std::list<Process> peers;
};

TEST_P(Processes, ThreeReadersNeverSeeVersionsMixed) {
  constexpr Version versions = 10'000;
  std::optional publisher = publish_versions(context(), "busy", {130, 65, 3});
  for (int reader = 0; reader < 3; ++reader) {
    start_peer("busy").tell("attach");
  }
  for (Process& reader : peers) {
    ASSERT_EQ(reader.read_line(), "attached");
    reader.tell("follow");
  }
  while (commit_next(context(), *publisher) < versions) {
  }
  publisher.reset();
  for (Process& reader : peers) {
    Version last = 0;
    int mixed = -1;
    int checked = 0;
    std::istringstream(reader.read_line()) >> last >> mixed >> checked;
    EXPECT_EQ(last, versions);
    EXPECT_EQ(mixed, 0);
    EXPECT_GT(checked, 10);
  }
}

TEST_P(Processes, KillingAnIdleWriterLeavesItsLastVersion) { expect_last_version_survives(false); }

TEST_P(Processes, KillingAWriterMidEditLeavesItsLastVersion) { expect_last_version_survives(true); }

TEST_P(Processes, KillingAHundredLeaseHoldersFreesTheirCopies) {
  Publisher publisher = publish_versions(context(), "crowd", {256, 256, 64});
  const LiveReader bystander("crowd");
  commit_next(context(), publisher);
  EXPECT_EQ(verified_version(context(), bystander.lease()), 2);
  const auto held = [&] { return std::pair(context().memory_use().current, count_entries("/proc/self/fd")); };
  const auto [bytes_before, descriptors_before] = held();
  const std::uint64_t available_before = available_memory(device());

  for (int wave = 0; wave < 5; ++wave) { // In waves, as each GPU process has a context of its own.
    for (int reader = 0; reader < 20; ++reader) {
      start_peer("crowd").tell("attach");
    }
    for (Process& reader : peers) {
      ASSERT_EQ(reader.read_line(), "attached");
      ASSERT_EQ(reader.ask("lease"), std::to_string(publisher.version()));
      commit_next(context(), publisher);
    }
    EXPECT_GE(context().memory_use().current, 21 * publisher.info().bytes());
    std::ranges::for_each(peers, [](const Process& reader) { reader.signal(SIGKILL); });
    peers.clear();
  }
  EXPECT_EQ(commit_next(context(), publisher), 103);
  // The bystander may hold a descriptor for each of the two copies that are left.
  EXPECT_TRUE(within(5s, [&] { return held().first == bytes_before && held().second <= descriptors_before + 1; }));
  if (device().is_cuda()) {                          // The host's free memory moves with all else that runs.
    constexpr std::uint64_t drivers_share = 2 << 20; // It keeps one more page for itself. A copy is four.
    EXPECT_TRUE(within(5s, [&] { return available_memory(device()) + drivers_share >= available_before; }))
        << available_memory(device()) << " bytes are available, and " << available_before << " were";
  }
  EXPECT_EQ(verified_version(context(), bystander.lease()), 103);
}

TEST_P(Processes, AStoppedReaderDoesNotStallTheWriter) {
  Publisher publisher = publish_versions(context(), "patient");
  Process& reader = start_peer("patient");
  ASSERT_EQ(reader.ask("attach"), "attached");
  ASSERT_EQ(reader.ask("lease"), "1");
  reader.suspend();
  while (commit_next(context(), publisher) < 1000) {
  }
  EXPECT_EQ(context().memory_use().current, 3 * publisher.info().bytes());
  reader.signal(SIGCONT);
  EXPECT_EQ(reader.ask("verify"), "1");
  EXPECT_EQ(reader.ask("lease"), "1000");
}

TEST_P(Processes, AReaderStoppedWhileCopiesComeAndGoStillHasAWholeVersion) {
  std::optional publisher = publish_versions(context(), "churn");
  Process& sleeper = start_peer("churn");
  ASSERT_EQ(sleeper.ask("attach"), "attached");
  sleeper.suspend();
  {
    const LiveReader hoarder("churn");
    std::vector<Lease> leases;
    while (commit_next(context(), *publisher) < 12) {
      leases.push_back(hoarder.lease());
    }
  }
  EXPECT_TRUE(
      within(5s, [&] { return std::cmp_equal(context().memory_use().current, 2 * publisher->info().bytes()); }));
  publisher.reset();
  sleeper.signal(SIGCONT);
  EXPECT_GT(std::stoi(sleeper.ask("lease")), 1);
}

TEST_P(Processes, AStoppedPublisherDoesNotDefeatATimeout) {
  Process& writer = start_peer("frozen");
  ASSERT_EQ(writer.ask("publish"), "1");
  const LiveReader reader("frozen");
  writer.suspend();
  EXPECT_FALSE(reader.wait_newer(0, 10ms));
  writer.signal(SIGCONT);
  EXPECT_EQ(verified_version(context(), reader.lease()), 1);
}

TEST_P(Processes, ANameIsRefusedWhileInUseAndReclaimedWhenStale) {
  Process& owner = start_peer("contested");
  ASSERT_EQ(owner.ask("publish"), "1");
  EXPECT_FAILS(LiveError, publish_versions(context(), "contested"), "in use");
  EXPECT_EQ(verified_version(context(), LiveReader("contested").lease()), 1);
  owner.kill();
  EXPECT_FAILS(LiveError, LiveReader("contested"), "no live volume");
  Publisher heir = publish_versions(context(), "contested");
  commit_next(context(), heir);
  EXPECT_EQ(verified_version(context(), LiveReader("contested").lease()), 2);
}

ON_EACH_DEVICE(Processes);

TEST(Forking, AChildNeitherUsesNorHarmsTheParentsVolume) {
  std::optional publisher = publish_versions(host(), "parent");
  std::optional<LiveReader> reader("parent");
  std::optional lease = reader->lease();
  const pid_t child = fork();
  if (child == 0) {
    const bool refused = !message_of<LiveError>([&] { std::ignore = publisher->edit(); }).empty();
    lease.reset();
    reader.reset();
    publisher.reset();
    _exit(refused && !read_file("/proc/self/maps").contains("memfd:cubrick") ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  while (commit_next(host(), *publisher) < 5) {
  }
  EXPECT_EQ(verified_version(host(), *lease), 1);
  EXPECT_EQ(verified_version(host(), LiveReader("parent").lease()), 5);
}

} // namespace
} // namespace cubrick::test
