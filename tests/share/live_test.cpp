#include "share/rendezvous.hpp"
#include "share/versions.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"

#include <sys/mman.h>

#include <future>

// Live volumes within one process.
namespace cubrick::test {
namespace {

using namespace std::chrono_literals;
using Live = OnEachDevice;

TEST_P(Live, AReaderSeesTheVolumeAndItsGeometry) {
  const auto field = Field<std::int16_t>::random({70, 5, 3}, -9, 9, 1);
  VolumeView view = field.view();
  view.info = {field.size, VoxelType::int16, Affine::scaling({-1, 2, 3}, {4, 5, 6}), Space::lps, 2, 1};
  const Publisher publisher(context(), "a.b-c_9", view);
  const LiveReader reader("a.b-c_9");
  const Lease lease = reader.lease();
  EXPECT_EQ(reader.info(), view.info);
  EXPECT_EQ(reader.device(), device());
  EXPECT_EQ(lease.version(), 1);
  EXPECT_EQ(Field<std::int16_t>::read(context(), lease.view()).values, field.values);
}

TEST_P(Live, RandomEditsLeasesAndDiscardsMatchAModel) {
  struct Held {
    Lease lease;
    std::vector<std::uint8_t> values;
  };
  auto model = Field<std::uint8_t>::random({130, 66, 3}, 0, 255, 1);
  Publisher publisher(context(), "model", model.view());
  const LiveReader reader("model");
  Volume tracker = Volume::borrow(view_of(model.values.data(), model.size));
  std::vector<Held> held;
  std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
  const auto below = [&](std::int64_t end) { return static_cast<std::int64_t>(random() % end); };

  for (int step = 0; step < 200; ++step) {
    Edit edit = publisher.edit();
    ASSERT_EQ(Field<std::uint8_t>::read(context(), edit.view()).values, model.values) << step;
    const Box box{{below(126), below(64), below(3)}, {1 + below(5), 1 + below(3), 1}};
    fill(context(), edit.modify(box), static_cast<std::uint8_t>(step));
    if (below(4) == 0) {
      continue;
    }
    fill(host(), tracker.modify(box), static_cast<std::uint8_t>(step));
    ASSERT_EQ(edit.commit(), tracker.version());

    Lease lease = reader.lease();
    const Version earlier =
        lease.version() - below(std::min<std::int64_t>(6, static_cast<std::int64_t>(lease.version())));
    ASSERT_EQ(lease.changed_since(earlier), tracker.changed_since(earlier));
    held.push_back({std::move(lease), model.values});
    std::erase_if(held, [&](const Held& one) {
      EXPECT_EQ(Field<std::uint8_t>::read(context(), one.lease.view()).values, one.values);
      return below(3) == 0;
    });
  }
}

TEST_P(Live, WaitingEndsWithACommitATimeoutOrThePublisher) {
  std::optional publisher = publish_versions(context(), "wait");
  const LiveReader reader("wait");
  EXPECT_FALSE(reader.wait_newer(1, 0s));
  EXPECT_FALSE(reader.wait_newer(1, 10ms));
  auto waiting = std::async(std::launch::async, [&] { return reader.wait_newer(1).version(); });
  commit_next(context(), *publisher);
  EXPECT_EQ(waiting.get(), 2);
  EXPECT_TRUE(reader.wait_newer(1, 0s));

  waiting = std::async(std::launch::async, [&] { return reader.wait_newer(2).version(); });
  publisher.reset();
  EXPECT_FAILS(PublisherGone, waiting.get(), "has ended");
  EXPECT_EQ(verified_version(context(), reader.lease()), 2);
}

TEST_P(Live, ALeaseOutlivesItsReader) {
  Publisher publisher = publish_versions(context(), "orphan");
  const Lease lease = LiveReader("orphan").lease();
  for (int round = 0; round < 4; ++round) {
    commit_next(context(), publisher);
  }
  EXPECT_EQ(verified_version(context(), lease), 1);
}

TEST_P(Live, OneEditAtATimeAndNoneAfterItsCommit) {
  Publisher publisher = publish_versions(context(), "edits");
  Edit edit = publisher.edit();
  EXPECT_FAILS(InvalidArgument, publisher.edit(), "another is open");
  EXPECT_FAILS(InvalidArgument, edit.modify({{60, 0, 0}, {7, 1, 1}}), "sticks out");
  EXPECT_EQ(edit.commit(), 2);
  EXPECT_FAILS(InvalidArgument, edit.modify(), "has ended");
  EXPECT_TRUE(LiveReader("edits").lease().changed_since(1).empty());
}

TEST_P(Live, AThousandAttachCyclesLeakNoDescriptor) {
  const Publisher publisher = publish_versions(context(), "cycles");
  const LiveReader witness("cycles");
  // The publisher's thread closes its end a moment after the reader. Two round trips outlast that.
  const auto settled_count = [&] {
    std::ignore = witness.lease();
    std::ignore = witness.lease();
    return count_entries("/proc/self/fd");
  };
  std::ignore = LiveReader("cycles").lease();
  const std::size_t before = settled_count();
  for (int cycle = 0; cycle < 1000; ++cycle) {
    ASSERT_EQ(LiveReader("cycles").lease().version(), 1);
  }
  EXPECT_EQ(settled_count(), before);
}

ON_EACH_DEVICE(Live);

TEST(LiveNames, ANameHasOneOwnerAndLeavesNothingBehind) {
  {
    const LiveName owner("taken");
    EXPECT_FAILS(LiveError, LiveName("taken"), "in use");
  }
  EXPECT_FAILS(LiveError, LiveReader("taken"), "no live volume is named 'taken'");
  EXPECT_FALSE(std::filesystem::exists(share::runtime_directory() + "/taken.sock"));
  EXPECT_FALSE(std::filesystem::exists(share::runtime_directory() + "/taken.lock"));
  EXPECT_NO_THROW(LiveName("taken"));
}

TEST(LiveNames, PathsAndOddTextAreNoNames) {
  for (const std::string& name :
       std::vector<std::string>{"../x", "a/b", "", ".", "..", "-x", "a b", {"a\0b", 3}, std::string(65, 'a')}) {
    EXPECT_THROW(LiveName{name}, InvalidArgument) << name;
    EXPECT_THROW(LiveReader{name}, InvalidArgument) << name;
  }
  EXPECT_NO_THROW(LiveName(std::string(64, 'a')));
}

TEST(LiveNames, AReaderWaitsForAClaimedName) {
  LiveName name("slow");
  auto reading = std::async(std::launch::async, [] { return LiveReader("slow").lease().version(); });
  EXPECT_EQ(reading.wait_for(20ms), std::future_status::timeout);
  const Publisher publisher(host(), std::move(name), Field<float>::random({2, 2, 2}, 0, 1, 1).view());
  EXPECT_EQ(reading.get(), 1);
}

TEST(LiveNames, OnlyAPrivateDirectoryIsUsed) {
  namespace fs = std::filesystem;
  EXPECT_NO_THROW(LiveName("first"));
  EXPECT_EQ(fs::status(share::runtime_directory()).permissions(), fs::perms::owner_all);
  fs::permissions(share::runtime_directory(), fs::perms::all);
  EXPECT_FAILS(LiveError, LiveName("second"), "0700");
  EXPECT_FAILS(LiveError, LiveReader("second"), "0700");
  fs::permissions(share::runtime_directory(), fs::perms::owner_all);
}

TEST(LiveMemory, AReaderCannotMakeItWritable) {
  const Publisher publisher = publish_versions(host(), "sealed");
  const Lease lease = LiveReader("sealed").lease();
  EXPECT_NE(mprotect(const_cast<std::byte*>(lease.view().data), 1, PROT_READ | PROT_WRITE), 0);
}

} // namespace
} // namespace cubrick::test
