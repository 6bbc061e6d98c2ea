#include "cert/store.hpp"
#include "core/fail.hpp"

namespace cubrick {
namespace {

using namespace cert;

void require_certificate(const Contents& contents, std::size_t certificate) {
  if (certificate >= contents.size()) {
    fail<InvalidArgument>("there is no certificate {} in a set of {}", certificate, contents.size());
  }
}

void require_finished(const Contents& contents) {
  if (contents.has_unfinished()) {
    fail<InvalidArgument>("certificate {} is unfinished: call finish() first", contents.size());
  }
}

void require_3d(const Contents& contents) {
  if (contents.dimension != 3) {
    fail<InvalidArgument>("bodies need regions of 3 dimensions, and these have {}", contents.dimension);
  }
}

int dimension_of(std::span<const Region> regions) {
  if (regions.empty()) {
    throw InvalidArgument("there is no region to take the set's dimension from");
  }
  return regions.front().dimension;
}

std::size_t count_of(Items<const double> queries, int numbers, const char* what) {
  if (queries.size() % numbers != 0) {
    fail<InvalidArgument>("{} numbers are not whole {} of {} each", queries.size(), what, numbers);
  }
  return queries.size() / numbers;
}

} // namespace

Mirror::Snapshot cert::SetStore::prepare(const QueryOptions& options, std::size_t queries) {
  if (!(options.clearance >= 0) || options.clearance > kLargestCoordinate) {
    fail<InvalidArgument>("the clearance is {}: give a distance of zero or more", options.clearance);
  }
  Mirror::Snapshot snapshot = mirror.prepare(contents, options.search, queries);
  snapshot.view.clearance = options.clearance;
  snapshot.view.version = version;
  return snapshot;
}

CertSet::CertSet(const Context& context, int dimension) : store_(std::make_unique<SetStore>(context, dimension)) {
  validate_dimension(dimension);
}

CertSet::CertSet(const Context& context, std::span<const Region> regions) : CertSet(context, dimension_of(regions)) {
  insert(regions);
}

CertSet::CertSet(CertSet&&) noexcept = default;
CertSet& CertSet::operator=(CertSet&&) noexcept = default;
CertSet::~CertSet() = default;

void CertSet::insert_face(std::span<const double> normal, double offset) {
  Contents& contents = store_->contents;
  const auto place = [&] {
    return fmt::format("face {} of certificate {}",
                       contents.faces.size() / contents.row() - contents.first_faces.back(), contents.size());
  };
  if (std::ssize(normal) != dimension()) {
    fail<InvalidArgument>("{} has {} dimensions, and the set has {}", place(), normal.size(), dimension());
  }
  validate_face(normal, offset, place);
  contents.make_room(1, 1);
  contents.faces.append_range(normal);
  contents.faces.push_back(offset);
}

void CertSet::insert_face(const Vec3d& normal, double offset) {
  insert_face(std::array{normal.x, normal.y, normal.z}, offset);
}

void CertSet::insert_vertex(const Vec3d& vertex) {
  require_3d(store_->contents);
  validate_shape({&vertex, 1}, 0, "a vertex of certificate", size());
  store_->contents.vertices.push_back(vertex);
}

std::size_t CertSet::finish() {
  Contents& contents = store_->contents;
  if (contents.faces.size() == contents.first_faces.back() * contents.row()) {
    fail<InvalidArgument>("certificate {} has no face, and would call all of space free", contents.size());
  }
  contents.finish("");
  return contents.size() - 1;
}

void CertSet::insert(std::span<const Region> regions) {
  Contents& contents = store_->contents;
  require_finished(contents);
  std::size_t faces = 0;
  for (std::size_t index = 0; index < regions.size(); ++index) {
    validate_region(regions[index], index);
    if (regions[index].dimension != dimension()) {
      fail<InvalidArgument>("region {} has {} dimensions, and the set has {}", index, regions[index].dimension,
                            dimension());
    }
    faces += regions[index].face_count();
  }
  contents.make_room(regions.size(), faces);
  for (const Region& region : regions) {
    contents.faces.append_range(region.faces);
    contents.finish(region.name);
  }
}

void CertSet::insert(std::span<const double> faces, std::span<const std::size_t> face_counts) {
  Contents& contents = store_->contents;
  require_finished(contents);
  const std::size_t row = contents.row();
  std::span<const double> left = faces;
  std::size_t index = 0;
  std::size_t face = 0;
  const std::function place = [&] { return fmt::format("face {} of region {}", face, index); };
  for (; index < face_counts.size(); ++index) {
    if (face_counts[index] == 0 || face_counts[index] > left.size() / row) {
      fail<InvalidArgument>("region {} is to have {} faces: give 1 to the {} that are left", index, face_counts[index],
                            left.size() / row);
    }
    for (face = 0; face < face_counts[index]; ++face, left = left.subspan(row)) {
      validate_face(left.first(row - 1), left[row - 1], place);
    }
  }
  if (!left.empty()) {
    fail<InvalidArgument>("{} numbers are left over after the last region's faces", left.size());
  }
  contents.make_room(face_counts.size(), faces.size() / row);
  for (const std::size_t count : face_counts) {
    contents.faces.append_range(faces.first(count * row));
    contents.finish("");
    faces = faces.subspan(count * row);
  }
}

void CertSet::erase(std::span<const std::size_t> certificates) {
  Contents& contents = store_->contents;
  require_finished(contents);
  if (certificates.empty()) {
    return;
  }
  std::vector<bool> goes(contents.size());
  for (const std::size_t certificate : certificates) {
    require_certificate(contents, certificate);
    goes[certificate] = true;
  }
  Contents kept{contents.dimension, {}, {}, {}};
  kept.make_room(contents.size(), contents.first_faces.back());
  for (std::size_t certificate = 0; certificate < contents.size(); ++certificate) {
    if (!goes[certificate]) {
      kept.faces.append_range(contents.faces_of(certificate));
      kept.vertices.append_range(contents.vertices_of(certificate));
      kept.finish(contents.names[certificate]);
    }
  }
  contents = std::move(kept);
  store_->mirror.forget();
}

void CertSet::reserve(const CertCounts& counts) {
  if (std::max({counts.certificates, counts.faces, counts.vertices, counts.results}) > INT32_MAX) {
    fail<LimitExceeded>("a set has room for at most {} of anything", INT32_MAX);
  }
  Contents& contents = store_->contents;
  store_->mirror.reserve(contents, counts.certificates, counts.faces);
  store_->dispatcher.reserve(context(), dimension(), counts.results);
  contents.faces.reserve(counts.faces * contents.row());
  contents.vertices.reserve(counts.vertices);
  contents.names.reserve(counts.certificates);
  contents.first_faces.reserve(counts.certificates + 1);
  contents.first_vertices.reserve(counts.certificates + 1);
}

void CertSet::clear() {
  Contents& contents = store_->contents;
  contents.faces.clear();
  contents.vertices.clear();
  contents.names.clear();
  contents.first_faces.resize(1);
  contents.first_vertices.resize(1);
  store_->mirror.forget();
}

void CertSet::release() { store_ = std::make_unique<SetStore>(context(), dimension()); }

void CertSet::move_to(const Context& context) {
  auto moved = std::make_unique<SetStore>(context, dimension());
  moved->contents = std::move(store_->contents);
  store_ = std::move(moved);
}

const Context& CertSet::context() const { return store_->mirror.context(); }
int CertSet::dimension() const { return store_->contents.dimension; }

CertCounts CertSet::counts() const {
  const Contents& contents = store_->contents;
  return {contents.size(), contents.first_faces.back(), contents.first_vertices.back(), store_->dispatcher.use().first};
}

CertCounts CertSet::capacity() const {
  const Contents& contents = store_->contents;
  return {contents.names.capacity(), contents.faces.capacity() / contents.row(), contents.vertices.capacity(),
          store_->dispatcher.use().second};
}

CertRanges CertSet::ranges(std::size_t certificate) const {
  const Contents& contents = store_->contents;
  require_certificate(contents, certificate);
  const auto range = [&](const auto& firsts) {
    return Range{static_cast<std::int64_t>(firsts[certificate]),
                 static_cast<std::int64_t>(firsts[certificate + 1] - firsts[certificate])};
  };
  return {range(contents.first_faces), range(contents.first_vertices)};
}

Region CertSet::region(std::size_t certificate) const {
  const Contents& contents = store_->contents;
  require_certificate(contents, certificate);
  return {dimension(), {std::from_range, contents.faces_of(certificate)}, contents.names[certificate]};
}

std::vector<Region> CertSet::regions() const {
  std::vector<Region> all(size());
  for (std::size_t certificate = 0; certificate < all.size(); ++certificate) {
    all[certificate] = region(certificate);
  }
  return all;
}

std::vector<Vec3d> CertSet::vertices(std::size_t certificate) const {
  require_certificate(store_->contents, certificate);
  return {std::from_range, store_->contents.vertices_of(certificate)};
}

QueryShape CertSet::launch_shape(std::size_t queries) const { return shape_of_batch(context(), queries); }

void CertSet::build_index() const { std::ignore = store_->prepare({.search = Search::index}, 0); }

void CertSet::locate(Items<const double> points, Items<Location> results, const QueryOptions& options) const {
  const Mirror::Snapshot set = store_->prepare(options, count_of(points, dimension(), "points"));
  store_->dispatcher.run(context(), set.view, {"points", points}, dimension(), {"results", results}, locate_batch);
}

std::vector<Location> CertSet::locate(Items<const double> points, const QueryOptions& options) const {
  std::vector<Location> results(points.size() / dimension());
  locate(points, results, options);
  return results;
}

void CertSet::cover(Items<const double> segments, Items<CertVerdict> results, const QueryOptions& options) const {
  const int numbers = 2 * dimension();
  const Mirror::Snapshot set = store_->prepare(options, count_of(segments, numbers, "segments"));
  store_->dispatcher.run(context(), set.view, {"segments", segments}, numbers, {"results", results}, cover_batch);
}

std::vector<CertVerdict> CertSet::cover(Items<const double> segments, const QueryOptions& options) const {
  std::vector<CertVerdict> results(segments.size() / 2 / dimension());
  cover(segments, results, options);
  return results;
}

void CertSet::certify(const Body& body, Items<const Motion> motions, Items<CertVerdict> results,
                      const QueryOptions& options) const {
  require_3d(store_->contents);
  const Mirror::Snapshot set = store_->prepare(options, motions.size());
  const PreparedBody& prepared = body.prepared();
  const auto on_gpu =
      context().device().is_cuda() ? Buffer<std::byte>(context(), prepared.bytes()) : Buffer<std::byte>();
  const BodyView view = prepared.view_at(on_gpu.empty() ? prepared.bytes().data() : on_gpu.data());
  store_->dispatcher.run(context(), set.view, {"motions", motions}, kMotionNumbers, {"results", results},
                         [&](const Batch& batch) { certify_batch(batch, view); });
}

std::vector<CertVerdict> CertSet::certify(const Body& body, Items<const Motion> motions,
                                          const QueryOptions& options) const {
  std::vector<CertVerdict> results(motions.size());
  certify(body, motions, results, options);
  return results;
}

CertVerdict CertSet::certify(const Body& body, const Motion& motion, const QueryOptions& options) const {
  if (context().device().is_cuda()) {
    return certify(body, {&motion, 1}, options).front();
  }
  require_3d(store_->contents);
  const PreparedBody& prepared = body.prepared();
  return certify_on_host(store_->prepare(options, 1).view, prepared.view_at(prepared.bytes().data()), motion);
}

void CertSet::check(std::size_t certificate, Items<const Motion> motions, Items<CertVerdict> results,
                    double clearance) const {
  require_certificate(store_->contents, certificate);
  const Buffer<Vec3d> carried(context(), store_->contents.vertices_of(certificate));
  if (carried.empty()) {
    fail<InvalidArgument>("certificate {} carries no vertex: give certify() a body", certificate);
  }
  const Mirror::Snapshot set = store_->prepare({clearance, Search::brute_force}, motions.size());
  store_->dispatcher.run(
      context(), set.view, {"motions", motions}, kMotionNumbers, {"results", results}, [&](const Batch& batch) {
        check_batch(batch, static_cast<std::uint32_t>(certificate), carried.data(), static_cast<int>(carried.size()));
      });
}

std::vector<CertVerdict> CertSet::check(std::size_t certificate, Items<const Motion> motions, double clearance) const {
  std::vector<CertVerdict> results(motions.size());
  check(certificate, motions, results, clearance);
  return results;
}

} // namespace cubrick
