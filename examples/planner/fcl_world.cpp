#include "fcl_world.hpp"

#include <fcl/broadphase/broadphase_dynamic_AABB_tree.h>
#include <fcl/narrowphase/collision.h>
#include <libqhull_r/libqhull_r.h>

namespace {

using cubrick::Convex;
using cubrick::Vec3d;

fcl::Vector3d to_fcl(const Vec3d& v) { return {v.x, v.y, v.z}; }

/// With its faces, FCL climbs along the hull instead of trying every vertex.
std::shared_ptr<fcl::Convexd> hull_of(std::vector<Vec3d> points) {
  qhT qhull;
  qh_zero(&qhull, stderr);
  std::string options = "qhull Qt Pp";
  const int failed = qh_new_qhull(&qhull, 3, static_cast<int>(points.size()), reinterpret_cast<double*>(points.data()),
                                  False, options.data(), nullptr, stderr);
  auto vertices = std::make_shared<std::vector<fcl::Vector3d>>();
  auto faces = std::make_shared<std::vector<int>>();
  std::map<const double*, int> numbers;
  for (const facetT* facet = qhull.facet_list; failed == 0 && facet->next != nullptr; facet = facet->next) {
    faces->push_back(3);
    for (const int corner : facet->toporient != 0 ? std::array{0, 1, 2} : std::array{1, 0, 2}) {
      const double* point = static_cast<vertexT*>(SETelem_(facet->vertices, corner))->point;
      if (numbers.try_emplace(point, static_cast<int>(vertices->size())).second) {
        vertices->emplace_back(point);
      }
      faces->push_back(numbers[point]);
    }
  }
  int blocks = 0;
  int bytes = 0;
  qh_freeqhull(&qhull, False);
  qh_memfreeshort(&qhull, &blocks, &bytes);
  if (failed != 0) {
    throw std::runtime_error("FCL cannot take a flat part");
  }
  return std::make_shared<fcl::Convexd>(vertices, faces->size() / 4, faces);
}

/// A scene's boxes list their corners by the bits of their index, and FCL has faster tests for boxes.
std::optional<fcl::CollisionObjectd> as_box(const std::vector<Vec3d>& corners) {
  if (corners.size() != 8) {
    return std::nullopt;
  }
  fcl::Matrix3d edges;
  edges << to_fcl(corners[1] - corners[0]), to_fcl(corners[2] - corners[0]), to_fcl(corners[4] - corners[0]);
  bool is_box = edges.colwise().normalized().isUnitary(1e-9) && edges.determinant() > 0;
  for (int corner = 0; corner < 8; ++corner) {
    const fcl::Vector3d bits(corner & 1, corner >> 1 & 1, corner >> 2 & 1);
    is_box = is_box && (edges * bits - to_fcl(corners[corner] - corners[0])).isZero(1e-9);
  }
  if (!is_box) {
    return std::nullopt;
  }
  return fcl::CollisionObjectd(std::make_shared<fcl::Boxd>(fcl::Vector3d(edges.colwise().norm())),
                               edges.colwise().normalized(), to_fcl((corners[0] + corners[7]) * 0.5));
}

fcl::CollisionObjectd object_of(const Convex& part) {
  if (part.vertices.size() == 1) {
    return {std::make_shared<fcl::Sphered>(part.radius), fcl::Matrix3d::Identity(), to_fcl(part.vertices.front())};
  }
  const std::optional<fcl::CollisionObjectd> box = as_box(part.vertices);
  return box ? *box : fcl::CollisionObjectd(hull_of(part.vertices));
}

} // namespace

struct FclWorld::Objects {
  std::vector<fcl::CollisionObjectd> obstacles;
  fcl::DynamicAABBTreeCollisionManagerd tree;
  /// Each part of the body, and where it is in the body's frame.
  std::vector<std::pair<fcl::CollisionObjectd, fcl::Transform3d>> parts;
};

FclWorld::FclWorld(const cubrick::Scene& scene, std::span<const Convex> body) : objects_(std::make_shared<Objects>()) {
  std::vector<fcl::CollisionObjectd>& obstacles = objects_->obstacles;
  obstacles.append_range(scene.parts | std::views::transform(object_of));
  for (const cubrick::Cylinder& cylinder : scene.cylinders) {
    const fcl::Vector3d axis = to_fcl(cylinder.to - cylinder.from);
    fcl::Matrix3d frame;
    frame << axis.unitOrthogonal(), axis.normalized().cross(axis.unitOrthogonal()), axis.normalized();
    obstacles.emplace_back(std::make_shared<fcl::Cylinderd>(cylinder.radius, axis.norm()), frame,
                           to_fcl((cylinder.from + cylinder.to) * 0.5));
  }
  for (const Vec3d& point : scene.points) {
    obstacles.push_back(object_of({{point}, scene.point_radius}));
  }
  for (fcl::CollisionObjectd& obstacle : obstacles) {
    obstacle.computeAABB();
    objects_->tree.registerObject(&obstacle);
  }
  objects_->tree.setup();
  for (const Convex& part : body) {
    const fcl::CollisionObjectd object = object_of(part);
    objects_->parts.emplace_back(object, object.getTransform());
  }
}

bool FclWorld::collides(const cubrick::Pose& pose) const {
  const cubrick::Quaternion& q = pose.orientation;
  const fcl::Transform3d placement =
      fcl::Translation3d(to_fcl(pose.position)) * fcl::Quaterniond(q.w, q.x, q.y, q.z).normalized();
  bool collides = false;
  for (auto& [part, in_body] : objects_->parts) {
    part.setTransform(placement * in_body);
    part.computeAABB();
    objects_->tree.collide(&part, &collides, [](fcl::CollisionObjectd* a, fcl::CollisionObjectd* b, void* found) {
      fcl::CollisionResultd result;
      return *static_cast<bool*>(found) = fcl::collide(a, b, fcl::CollisionRequestd(), result) > 0;
    });
    if (collides) {
      break;
    }
  }
  return collides;
}
