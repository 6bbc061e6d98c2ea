#pragma once

#include "cert/body.hpp"
#include "cert/grid.hpp"
#include "cert/path.hpp"

// Queries of rigid motions.
namespace cubrick::cert {

/// How far a motion is certified, and what ends that. Before the start, `when.s` is negative.
struct Stop {
  Instant when{-1, 1, 0};
  std::int32_t region = -1;
  std::int32_t face = -1;
  std::int32_t vertex = -1;
};

/// Follows one part of a body from each region to the one that takes it farthest.
///
/// A face is tried against the part's sphere, then against its support in a few directions, in single precision, and
/// only then against each vertex. A test passes if it leaves `pad_`, which covers its error, and the part stops with
/// twice that left, so the same tests pass there.
class Sweep {
public:
  CUBRICK_INLINE Sweep(const SetView<3>& set, const BodyView& body, const Part& part, const Path& path)
      : set_(set), body_(body), part_(part), path_(path), sum_(path.sum() + 2 * (magnitude(part.centre) + part.radius)),
        pad_(rounding_at(sum_ + set.clearance) + BodyView::kSupportError * part.radius),
        swing_(path.distance_from_axis(part.centre)) {}

  /// Goes on from `last`, but no farther than `goal`.
  [[nodiscard]] CUBRICK_INLINE Stop run(const Stop& start, const Instant& goal) const {
    // One flat loop, so that the lanes of a warp try their faces together, whatever region each has come to.
    for (Walk walk{start};; ++walk.face) {
      if (!find_face(walk, goal)) {
        return walk.best;
      }
      const MovingFace face = path_.seen(set_.faces.in_3d(walk.face));
      if (const int vertex = shorten(face, walk.from, walk.exit.when, walk.best.when.s); vertex >= 0) {
        walk.exit.face = static_cast<std::int32_t>(walk.face - set_.faces.starts[walk.exit.region]);
        walk.exit.vertex = vertex;
      }
    }
  }

private:
  /// A leg starts where the one before ended, and tries each region that holds the part's centre there.
  struct Walk {
    Stop best;
    /// How far the best had come before this leg, and in which region.
    double reached = -kInfinity;
    std::uint32_t left = kNoRegion;
    Instant from{-kInfinity, 1, 0};
    Vec3d centre{};
    Candidates candidates{};
    /// From the present region, by its faces before this one.
    Stop exit{}; // NOLINT(readability-redundant-member-init)
    std::uint32_t face = 0;
  };

  /// Goes on to the next face that the part's sphere may meet. A region is given up as soon as it cannot beat the best.
  [[nodiscard]] CUBRICK_INLINE bool find_face(Walk& walk, const Instant& goal) const {
    while (!(walk.exit.when.s > std::max(walk.best.when.s, walk.from.s) && pass_clear_faces(walk))) {
      if (walk.exit.when.s > walk.best.when.s) {
        walk.best = walk.exit;
      }
      if (walk.best.when.s >= goal.s) {
        return false;
      }
      std::uint32_t region = kNoRegion;
      while ((region = next_region(walk)) == kNoRegion) {
        if (!start_leg(walk)) {
          return false;
        }
      }
      walk.exit = {goal, static_cast<std::int32_t>(region)};
      walk.face = set_.faces.starts[region];
    }
    return true;
  }

  /// False if the last one gained nothing.
  [[nodiscard]] CUBRICK_INLINE bool start_leg(Walk& walk) const {
    const Instant& when = walk.best.when;
    if (when.s == walk.reached || when.s == walk.from.s) {
      return false;
    }
    walk.left = walk.reached == -kInfinity ? kNoRegion : walk.best.region;
    walk.reached = when.s;
    walk.from = {std::max(when.s, 0.0), when.cos, when.sin};
    walk.centre = path_.place(part_.centre, walk.from);
    walk.candidates = set_.around({walk.centre.x, walk.centre.y, walk.centre.z}, sum_);
    return true;
  }

  [[nodiscard]] CUBRICK_INLINE std::uint32_t next_region(Walk& walk) const {
    std::uint32_t region = walk.candidates.next();
    while (region != kNoRegion && (region == walk.left || !holds_centre(region, walk.centre))) {
      region = walk.candidates.next();
    }
    return region;
  }

  [[nodiscard]] CUBRICK_INLINE bool holds_centre(std::uint32_t region, const Vec3d& centre) const {
    const std::uint32_t end = set_.faces.starts[region + 1];
    for (std::uint32_t face = set_.faces.starts[region]; face < end; face += 2) {
      if (std::max(set_.faces.in_3d(face).height(centre),
                   set_.faces.in_3d(std::min(face + 1, end - 1)).height(centre)) > -set_.clearance) {
        return false;
      }
    }
    return true;
  }

  /// False if the present region has no other.
  [[nodiscard]] CUBRICK_INLINE bool pass_clear_faces(Walk& walk) const {
    const std::uint32_t end = set_.faces.starts[walk.exit.region + 1];
    const Vec3d last_centre = path_.place(part_.centre, walk.exit.when);
    const double angle = path_.angle() * (walk.exit.when.s - walk.from.s);
    const double clear = -(part_.radius + swing_ * angle * angle / 8 + set_.clearance + pad_);
    while (walk.face < end && std::max(set_.faces.in_3d(walk.face).height(walk.centre),
                                       set_.faces.in_3d(walk.face).height(last_centre)) <= clear) {
      ++walk.face;
    }
    return walk.face < end;
  }

  /// Lowers `limit` to where the part first meets the face, and returns the vertex that does so, or -1.
  [[nodiscard]] CUBRICK_INLINE int shorten(const MovingFace& face, const Instant& from, Instant& limit,
                                           double to_beat) const {
    const double lift = set_.clearance + pad_;
    const auto touch = [&](const Vertex& vertex) {
      return face.wave_of(vertex.place, vertex.radius + lift + pad_, path_.angle()).first_touch(from, limit, pad_ / 4);
    };

    // Over an interval, each vertex's height is nearly a cubic, which lies under its highest control point. Those are
    // linear in the vertex, so each takes one support. The two ends come first.
    enum : std::uint8_t { at_start, at_limit, after_start, before_limit, done };
    int stopper = -1;
    double mean_end = -kInfinity;
    int control = at_start;
    for (int round = 0; control != done && round < 12; ++round) {
      const Control point = control_point(face, from, limit, control);
      const double base = dot_plus(point.direction, part_.centre, point.base + lift);
      const BodyView::Support support = body_.support(part_, point.direction);
      if (const double height = base + support.distance; height <= 0) {
        mean_end = control == at_start ? height : (mean_end + height) / 2;
        const double angle = path_.angle() * (limit.s - from.s); // The same for a parabola, which often suffices.
        const bool is_clear = control == at_limit && mean_end + (swing_ + part_.radius) * angle * angle / 4 <= 0;
        control = is_clear ? done : control + 1;
        continue;
      }
      const Vertex& vertex = body_.vertex_of(point.direction, support);
      const Instant when = control == at_start ? from : touch(vertex);
      if (when.s == limit.s && control != at_start) {
        break; // A near miss, which only the closed form can tell.
      }
      limit = when;
      stopper = vertex.number;
      if (limit.s <= std::max(to_beat, from.s)) {
        return stopper;
      }
      mean_end = control == at_limit ? mean_end : 0;
      control = at_limit;
    }
    if (control == done) {
      return stopper;
    }

    Control points[3];
    CUBRICK_UNROLL
    for (int index = 0; index < 3; ++index) {
      points[index] = control_point(face, from, limit, at_limit + index);
    }
    const Vertex* vertex = body_.vertices + part_.first_vertex;
    for (const Vertex* end = vertex + part_.vertex_count; vertex != end; ++vertex) {
      const auto height = [&](const Control& point) { return dot_plus(point.direction, vertex->place, point.base); };
      if (greatest(height(points[0]), height(points[1]), height(points[2])) + vertex->radius + lift > 0) {
        if (const Instant when = touch(*vertex); when.s < limit.s) {
          limit = when;
          stopper = vertex->number;
        }
      }
    }
    return stopper;
  }

  /// A control point of the height of each point w of the body, which is `base + direction . w`.
  struct Control {
    Vec3d direction;
    double base;
  };

  /// The two ends, and then the inner points next to each, raised by the most that the cubic is wrong.
  [[nodiscard]] CUBRICK_INLINE Control control_point(const MovingFace& face, const Instant& from, const Instant& limit,
                                                     int index) const {
    const Instant end = index % 2 == 0 ? Instant(from) : Instant(limit); // References would go through memory.
    const double span = index < 2 ? 0 : limit.s - from.s;
    const double step = span * (index % 2 == 0 ? 1.0 / 3 : -1.0 / 3);
    const double angle_squared = (span * path_.angle()) * (span * path_.angle());
    return {scaled_plus(face.normal.rate(end), step * path_.angle(), face.normal.at(end)),
            face.base + face.rise * (end.s + step) + (swing_ + part_.radius) * angle_squared * angle_squared / 288};
  }

  const SetView<3>& set_;
  const BodyView& body_;
  Part part_;
  const Path& path_;
  double sum_;
  double pad_;
  /// The radius on which the part's centre turns.
  double swing_;
};

/// The verdict on the worse of the ways in which the motion may turn. `follow(path)` gives the Stop on one.
template <class Follow> CUBRICK_INLINE CertVerdict judge(const SetView<3>& set, const Motion& motion, Follow follow) {
  Path path(motion);
  if (!path.is_valid()) {
    return set.refusal();
  }
  Stop worst{{2, 1, 0}};
  for (int ways = path.is_half_turn() ? 2 : 1; ways > 0; --ways) {
    const Stop stop = follow(path);
    if (stop.when.s < worst.when.s) {
      worst = stop;
    }
    path.turn_the_other_way();
  }
  return {std::max(worst.when.s, 0.0), set.version, worst.region, worst.face, worst.vertex, worst.when.s == 1};
}

/// The body goes as one for as long as it can, and then each part finds its own way.
CUBRICK_INLINE CertVerdict certify(const SetView<3>& set, const BodyView& body, const Motion& motion) {
  return judge(set, motion, [&](const Path& path) {
    Stop together;
    Stop worst{path.end()};
    for (std::uint32_t part = 0; part < body.part_count && together.when.s < worst.when.s; ++part) {
      const Stop from = together.when.s > 0 ? together : Stop{};
      const Stop stop = Sweep(set, body, body.parts[part], path).run(from, worst.when);
      if (part == 0) {
        together = stop;
      }
      if (part == 0 ? stop.when.s == 1 || body.part_count == 1 : stop.when.s < worst.when.s || worst.region < 0) {
        worst = stop;
      }
      if (worst.when.s <= 0) {
        break;
      }
    }
    return worst;
  });
}

/// Tries every pair of one region's faces and these vertices.
CUBRICK_INLINE CertVerdict check(const SetView<3>& set, std::uint32_t region, const Vec3d* vertices, int vertex_count,
                                 const Motion& motion) {
  return judge(set, motion, [&](const Path& path) {
    Stop stop{path.end(), static_cast<std::int32_t>(region)};
    const std::uint32_t first = set.faces.starts[region];
    for (std::uint32_t face = first; face < set.faces.starts[region + 1] && stop.when.s > 0; ++face) {
      const MovingFace moving = path.seen(set.faces.in_3d(face));
      for (int vertex = 0; vertex < vertex_count && stop.when.s > 0; ++vertex) {
        const double pad = rounding_at(path.sum() + 2 * magnitude(vertices[vertex]) + set.clearance);
        const Instant when =
            moving.wave_of(vertices[vertex], set.clearance + pad, path.angle()).first_touch({0, 1, 0}, stop.when, pad);
        if (when.s < stop.when.s) {
          stop = {when, stop.region, static_cast<std::int32_t>(face - first), vertex};
        }
      }
    }
    return stop;
  });
}

} // namespace cubrick::cert
