#pragma once

#include <cubrick/grow.hpp>

#include <ompl/base/DiscreteMotionValidator.h>
#include <ompl/base/ScopedState.h>
#include <ompl/base/SpaceInformation.h>
#include <ompl/base/spaces/SE3StateSpace.h>

inline cubrick::Pose pose_of(const ompl::base::State* state) {
  const auto& rigid = *state->as<ompl::base::SE3StateSpace::StateType>();
  const auto& q = rigid.rotation();
  return {{rigid.getX(), rigid.getY(), rigid.getZ()}, {q.x, q.y, q.z, q.w}};
}

/// Checks motions in SE(3). It asks the certificates first, and falls back to OMPL's own validator, which samples the
/// state validity checker. Where that finds free what they could not prove, it grows one more. It is for one thread.
class CertifyingValidator : public ompl::base::MotionValidator {
public:
  /// Regions stay within `bounds`, which should hold the body at every state.
  CertifyingValidator(const ompl::base::SpaceInformationPtr& space, const cubrick::Context& context,
                      const cubrick::Scene& scene, std::span<const cubrick::Convex> parts,
                      const cubrick::Bounds& bounds)
      : MotionValidator(space), fallback_(space), obstacles_(context, scene), bounds_(bounds), body_(parts),
        certificates_(context) {
    for (const cubrick::Convex& part : parts) {
      hull_.vertices.append_range(part.vertices);
      hull_.radius = std::max(hull_.radius, part.radius);
    }
  }

  bool checkMotion(const ompl::base::State* from, const ompl::base::State* to) const override {
    return check(from, to, [&] { return fallback_.checkMotion(from, to); });
  }

  bool checkMotion(const ompl::base::State* from, const ompl::base::State* to,
                   std::pair<ompl::base::State*, double>& last_valid) const override {
    return check(from, to, [&] { return fallback_.checkMotion(from, to, last_valid); });
  }

  [[nodiscard]] const cubrick::CertSet& certificates() const { return certificates_; }
  /// The motions that needed no fallback.
  [[nodiscard]] const std::vector<cubrick::Motion>& certified() const { return certified_; }

private:
  template <class Fallback>
  bool check(const ompl::base::State* from, const ompl::base::State* to, Fallback fallback) const {
    const cubrick::Motion motion{pose_of(from), pose_of(to)};
    const cubrick::CertVerdict verdict = certificates_.certify(body_, motion);
    const bool is_free = verdict.certified || fallback();
    if (verdict.certified) {
      certified_.push_back(motion);
    } else if (is_free) {
      ompl::base::ScopedState<> stop(si_->getStateSpace());
      si_->getStateSpace()->interpolate(from, to, verdict.reach, stop.get());
      grow_between(pose_of(stop.get()), motion.to);
    }
    ++(is_free ? valid_ : invalid_);
    return is_free;
  }

  /// Around the body at both poses if there is room, and otherwise at the first.
  void grow_between(const cubrick::Pose& first, const cubrick::Pose& second) const {
    cubrick::Convex seed = hull_.placed(first);
    seed.vertices.append_range(hull_.placed(second).vertices);
    cubrick::Growth growth = obstacles_.grow({&seed, 1}, {.bounds = bounds_});
    if (growth.regions.empty()) {
      seed.vertices.resize(hull_.vertices.size());
      growth = obstacles_.grow({&seed, 1}, {.bounds = bounds_});
    }
    certificates_.insert(growth.regions);
  }

  ompl::base::DiscreteMotionValidator fallback_;
  cubrick::Obstacles obstacles_;
  cubrick::Bounds bounds_;
  cubrick::Body body_;
  cubrick::Convex hull_;
  mutable cubrick::CertSet certificates_;
  mutable std::vector<cubrick::Motion> certified_;
};
