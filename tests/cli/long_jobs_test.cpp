// Budgets, progress and interruption on the command line.

#include "cli/command.hpp"
#include "core/descriptor.hpp"
#include "support/devices.hpp"
#include "support/files.hpp"
#include "support/sample_files.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <sstream>

namespace cubrick::test {
namespace {

class LongJobs : public OnEachDevice {
protected:
  /// Eight layers of noise, then zeros that take no room on the disk.
  [[nodiscard]] Words mesh_command(std::int64_t layers) const {
    const std::string header =
        "NRRD0004\ntype: uint8\ndimension: 3\nsizes: 256 256 " + std::to_string(layers) + "\nencoding: raw\n\n";
    const auto noise = Field<std::uint8_t>::random({256, 256, 8}, 0, 9, 1);
    const auto path = directory.write("scan.nrrd", header + std::string(noise.values.begin(), noise.values.end()));
    std::filesystem::resize_file(path, header.size() + (layers << 16));
    return {"mesh", path, "--level", "8.5", "-o", output, "--device", GetParam()};
  }

  static Words with(Words words, const Words& more) {
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }

  void expect_nothing_changed() const {
    EXPECT_EQ(read_file(output), "precious");
    EXPECT_EQ(count_entries(directory.path()), 2);
  }

  TemporaryDirectory directory;
  std::string output = directory.write("out.ply", "precious");
};

TEST_P(LongJobs, TheBudgetThatARefusalNamesIsEnough) {
  const Words command = mesh_command(40);
  const Process::Result refused = cubrick(with(command, {"--budget", "100KiB"}));
  expect_one_line(refused, 1, "too small");
  expect_nothing_changed();

  cubrick_json(command);
  const std::string due = read_file(output);
  std::string exact;
  std::string rounded;
  std::istringstream(refused.errors.substr(refused.errors.find("would do is") + 11)) >> exact >> rounded >> rounded >>
      rounded;
  for (const std::string& budget : {exact, rounded}) {
    const json report = cubrick_json(with(command, {"--budget", budget}));
    EXPECT_GT(report.at("chunks"), 30);
    EXPECT_LE(report.at("peak_memory"), report.at("budget"));
    EXPECT_TRUE(read_file(output) == due);
  }
}

TEST_P(LongJobs, ResidentMemoryStaysWithinTheBudget) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer's own memory would count";
#endif
  if (device().is_cuda()) {
    GTEST_SKIP() << "a GPU's budget is for its own memory";
  }
  for (const char* name : {"out.ply", "out.stl", "out.obj"}) {
    output = directory / name;
    const Words command = with(mesh_command(8192), {"--budget", "32MiB", "--normals"});
    const Process::Result result =
        Process("cubrick-test-peer", with({"--scenario", "resident-peak", program_path("cubrick")}, command)).finish();
    ASSERT_EQ(result.status, 0) << result.errors;
    EXPECT_LT(std::stol(result.errors), (32 + 64) << 10) << name;
  }
}

TEST_P(LongJobs, AFullDiskHarmsNothing) {
  expect_one_line(Process::in_shell(R"(ulimit -f 2000; exec "$@")", "cubrick", mesh_command(40)).finish(), 1,
                  "cannot write");
  expect_nothing_changed();
}

TEST_P(LongJobs, ShowProgressOnATerminalAndStopAtASignal) {
  const Words command = mesh_command(1 << 22);
  for (const int number : {SIGINT, SIGTERM, SIGKILL}) {
    const Descriptor terminal(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
    ASSERT_EQ(unlockpt(terminal.get()), 0);
    Process job = Process::in_shell(R"(exec "$@" 2>)" + std::string(ptsname(terminal.get())), "cubrick", command);
    std::string shown;
    for (char next = 0; !shown.ends_with("left") && read(terminal.get(), &next, 1) == 1;) {
      shown += next;
    }
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "meshing [", shown);
    job.signal(number);
    const Process::Result result = job.finish();
    EXPECT_EQ(result.status, 128 + number);
    EXPECT_EQ(result.output, "");
    expect_nothing_changed();
  }
}

ON_EACH_DEVICE(LongJobs);

} // namespace
} // namespace cubrick::test
