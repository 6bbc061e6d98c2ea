#include "cli/command.hpp"
#include "device/backend.hpp"
#include "share/versions.hpp"
#include "support/devices.hpp"

// GPUs that publishers cannot share, or readers cannot see.
namespace cubrick::test {
namespace {

/// A GPU that is not there. If it claims that it can share, the attempt fails.
class UnsharedGpu final : public detail::Backend {
public:
  explicit UnsharedGpu(bool claims)
      : Backend(Device::cuda(99), std::make_shared<Account>(Device::cuda(99), UINT64_MAX)), claims_(claims) {}

  [[nodiscard]] bool can_share() const override { return claims_; }
  [[nodiscard]] std::shared_ptr<Backend> host() override { return test::host().backend().shared_from_this(); }
  void fit_cache_to_budget() override { throw DeviceError("operation not supported"); }

  // NOLINTBEGIN(readability-named-parameter)
  void* allocate(std::size_t) override { throw Error("unused"); }
  void deallocate(void*, std::size_t) noexcept override {}
  void release_cached_memory() override {}
  void queue_copy(void*, const void*, std::size_t) override { throw Error("unused"); }
  void upload(std::byte*, std::size_t, std::size_t, const HostPiece&) override { throw Error("unused"); }
  void download(const std::byte*, std::size_t, std::size_t, const HostPiece&) override { throw Error("unused"); }
  // NOLINTEND(readability-named-parameter)

private:
  bool claims_;
};

TEST(Fallback, PublishingUsesHostMemoryAndSaysSo) {
  for (const bool claims : {false, true}) {
    const Context gpu(std::make_shared<UnsharedGpu>(claims));
    Publisher publisher(gpu, "unshared", Field<std::uint16_t>::random(kLiveSize, 1, 1, 1).view());
    EXPECT_EQ(publisher.device(), Device::cpu());
    EXPECT_EQ(publisher.notice(), std::string("publishing in host memory, since that of cuda:99 cannot be shared: ") +
                                      (claims ? "operation not supported" : "its driver does not support that"));
    commit_next(gpu, publisher);
    EXPECT_EQ(verified_version(host(), LiveReader("unshared").lease()), 2);
    EXPECT_EQ(gpu.memory_use().current, 0);
  }
}

using HiddenGpu = OnEachDevice;

TEST_P(HiddenGpu, IsNamedByItsUuid) {
  const Publisher publisher = publish_versions(context(), "hidden");
  EXPECT_EQ(publisher.notice(), "");
  expect_one_line(Process::in_shell("CUDA_VISIBLE_DEVICES= exec \"$@\"", "cubrick", {"info", "live:hidden"}).finish(),
                  1, to_string(device_info(device()).uuid).c_str());
}

ON_DEVICES(HiddenGpu, "cuda");

} // namespace
} // namespace cubrick::test
