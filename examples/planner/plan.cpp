// Plans for the Panda's hand, flying free, with OMPL: once on FCL alone, and once with certificates before it.
//
//   cubrick-plan MESHES RUNS PROBLEM...
//
// MESHES holds hand.obj and finger.obj. Each PROBLEM is a folder with scene0001.yaml and request0001.yaml, as
// MotionBenchMaker writes them.

#include "fcl_world.hpp"
#include "panda.hpp"
#include "validator.hpp"

#include <fmt/core.h>
#include <ompl/geometric/SimpleSetup.h>
#include <ompl/geometric/planners/rrt/RRTConnect.h>
#include <yaml-cpp/yaml.h>

#include <chrono>

namespace {

using namespace cubrick;
using State = ompl::base::ScopedState<ompl::base::SE3StateSpace>;

template <class Action> double seconds_of(Action action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// From the start to the goal of a MoveIt request.
Motion read_request(const std::filesystem::path& path) {
  const YAML::Node request = YAML::LoadFile(path);
  std::array<double, 7> start{};
  std::array<double, 7> goal{};
  for (std::size_t joint = 0; joint < start.size(); ++joint) {
    start.at(joint) = request["start_state"]["joint_state"]["position"][joint].as<double>();
    goal.at(joint) = request["goal_constraints"][0]["joint_constraints"][joint]["position"].as<double>();
  }
  return {panda::hand_pose(start), panda::hand_pose(goal)};
}

class Problem {
public:
  Problem(const std::filesystem::path& folder, std::span<const Convex> hand)
      : hand_(hand), scene_(read_scene(folder / "scene0001.yaml")), task_(read_request(folder / "request0001.yaml")),
        world_(scene_, hand) {
    ompl::base::RealVectorBounds bounds(3);
    bounds.setLow(-kWorkspace);
    bounds.setHigh(kWorkspace);
    space_->setBounds(bounds);
  }

  /// Sums over runs.
  struct Totals {
    double plain_seconds = 0;
    double certified_seconds = 0;
    double motions = 0;
    double skipped = 0;
    double regions = 0;
    /// For the skipped motions, each checked alone.
    double fcl_seconds = 0;
    double certify_seconds = 0;
  };

  /// Each run starts without certificates.
  void run(Totals& totals) const {
    totals.plain_seconds += seconds_of([&] { solve(*make_setup()); });
    std::shared_ptr<ompl::geometric::SimpleSetup> setup;
    std::shared_ptr<CertifyingValidator> validator;
    totals.certified_seconds += seconds_of([&] {
      const Vec3d corner = Vec3d{1, 1, 1} * (kWorkspace + kHandSize);
      setup = make_setup();
      validator = std::make_shared<CertifyingValidator>(setup->getSpaceInformation(), context_, scene_, hand_,
                                                        Bounds{corner * -1.0, corner});
      setup->getSpaceInformation()->setMotionValidator(validator);
      solve(*setup);
    });
    totals.motions += validator->getCheckedMotionCount();
    totals.skipped += static_cast<double>(validator->certified().size());
    totals.regions += static_cast<double>(validator->certificates().size());

    const ompl::base::DiscreteMotionValidator plain(setup->getSpaceInformation());
    const Body body(hand_);
    for (const Motion& motion : validator->certified()) {
      const State from = state_of(motion.from);
      const State to = state_of(motion.to);
      bool is_free = false;
      totals.fcl_seconds += seconds_of([&] { is_free = plain.checkMotion(from.get(), to.get()); });
      totals.certify_seconds += seconds_of([&] { std::ignore = validator->certificates().certify(body, motion); });
      if (!is_free) {
        throw Error("FCL finds a collision on a certified motion");
      }
    }
  }

private:
  static constexpr double kWorkspace = 1.2;
  static constexpr double kHandSize = 0.2;

  [[nodiscard]] State state_of(const Pose& pose) const {
    State state(space_);
    state = {pose.position.x,    pose.position.y,    pose.position.z,   pose.orientation.x,
             pose.orientation.y, pose.orientation.z, pose.orientation.w};
    return state;
  }

  [[nodiscard]] std::shared_ptr<ompl::geometric::SimpleSetup> make_setup() const {
    auto setup = std::make_shared<ompl::geometric::SimpleSetup>(space_);
    setup->setStateValidityChecker([this](const ompl::base::State* state) { return !world_.collides(pose_of(state)); });
    setup->setStartAndGoalStates(state_of(task_.from), state_of(task_.to));
    setup->setPlanner(std::make_shared<ompl::geometric::RRTConnect>(setup->getSpaceInformation()));
    return setup;
  }

  static void solve(ompl::geometric::SimpleSetup& setup) {
    constexpr double most_seconds = 60;
    if (setup.solve(ompl::base::timedPlannerTerminationCondition(most_seconds)) !=
        ompl::base::PlannerStatus::EXACT_SOLUTION) {
      throw Error("found no path");
    }
    setup.simplifySolution();
  }

  Context context_{Device::cpu()};
  std::span<const Convex> hand_;
  Scene scene_;
  Motion task_;
  FclWorld world_;
  std::shared_ptr<ompl::base::SE3StateSpace> space_ = std::make_shared<ompl::base::SE3StateSpace>();
};

} // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const int runs = arguments.size() < 3 ? 0 : static_cast<int>(std::strtol(arguments[1].c_str(), nullptr, 10));
  if (runs < 1) {
    throw InvalidArgument("usage: cubrick-plan MESHES RUNS PROBLEM...");
  }
  ompl::msg::setLogLevel(ompl::msg::LOG_ERROR);
  ompl::RNG::setSeed(1);
  const std::vector<Convex> hand = panda::read_hand(arguments[0]);
  fmt::print("{:<24}{:>10}{:>10}{:>9}{:>9}{:>10}{:>12}\n", "PROBLEM", "FCL ms", "CERTS ms", "SKIPPED", "REGIONS",
             "FCL us", "CERTIFY us");
  for (const std::filesystem::path folder : arguments | std::views::drop(2)) {
    const Problem problem(folder, hand);
    Problem::Totals totals;
    for (int run = 0; run < runs; ++run) {
      problem.run(totals);
    }
    const double speedup = totals.fcl_seconds / totals.certify_seconds;
    fmt::print("{:<24}{:>10.2f}{:>10.2f}{:>8.0f}%{:>9.1f}{:>10.1f}{:>12.2f}  {:.1f}x (at least 10: {})\n",
               (folder / "").parent_path().filename().string(), 1e3 * totals.plain_seconds / runs,
               1e3 * totals.certified_seconds / runs, 100 * totals.skipped / totals.motions, totals.regions / runs,
               1e6 * totals.fcl_seconds / totals.skipped, 1e6 * totals.certify_seconds / totals.skipped, speedup,
               speedup >= 10 ? "met" : "MISSED");
  }
  return 0;
} catch (const std::exception& error) {
  std::ignore = std::fprintf(stderr, "cubrick-plan: %s\n", error.what());
  return 1;
}
