#pragma once

#include <cubrick/body.hpp>
#include <cubrick/bricks.hpp>
#include <cubrick/chunks.hpp>
#include <cubrick/items.hpp>

#include <string>

// Certificates: convex regions known to be free of obstacles. A query says "inside" or "certified" only where exact
// arithmetic would. "Not certified" does not mean "collides".
namespace cubrick {

namespace cert {
class SetStore;
}

/// The points x with `A x <= b`.
struct Region {
  static constexpr int kFewestDimensions = 2;
  static constexpr int kMostDimensions = 16;

  int dimension = 3;
  /// For each face its row of A, which need not have unit length, and then its b.
  std::vector<double> faces;
  std::string name{}; // NOLINT(readability-redundant-member-init): so that initialisers may omit it

  [[nodiscard]] std::size_t face_count() const { return faces.size() / (dimension + 1); }
  friend bool operator==(const Region&, const Region&) = default;
};

struct Location {
  /// The distance to that region's nearest face, less the clearance. Zero if there is no region.
  double margin;
  /// The lowest index of a region that holds the point, or -1.
  std::int64_t region;

  friend bool operator==(const Location&, const Location&) = default;
};

struct CertVerdict {
  /// The fraction of the way, from its start, that is certified.
  double reach;
  /// The version of the volume that this holds for, or 0 if the set follows none.
  Version version;
  /// The last region on the way, and unless it is certified, which of its faces stops which vertex. Otherwise -1.
  std::int32_t region;
  std::int32_t face;
  std::int32_t vertex;
  bool certified;

  friend bool operator==(const CertVerdict&, const CertVerdict&) = default;
};

/// All give the same answers. `automatic` builds the index once the queries so far would have paid for it.
enum class Search : std::uint8_t { automatic, brute_force, index };

struct QueryOptions {
  /// Moves every face inward by this distance.
  double clearance = 0;
  Search search = Search::automatic;
};

struct CertCounts {
  std::size_t certificates = 0;
  std::size_t faces = 0;
  std::size_t vertices = 0;
  /// The queries of a batch that the device works on at once.
  std::size_t results = 0;

  friend bool operator==(const CertCounts&, const CertCounts&) = default;
};

/// Where a certificate lies among all the set's faces and vertices.
struct CertRanges {
  Range faces;
  Range vertices;
};

struct QueryShape {
  std::int64_t blocks;
  int threads;
};

/// Certificates of one dimension, numbered in the order of their insertion. Inserts stay on the host until the next
/// query, and a call that throws changes nothing. Threads may query at once, but not while one changes the set.
class CertSet {
public:
  explicit CertSet(const Context& context, int dimension = 3);
  /// The regions must not be empty, since they give the dimension.
  CertSet(const Context& context, std::span<const Region> regions);
  CertSet(CertSet&&) noexcept;
  CertSet& operator=(CertSet&&) noexcept;
  CertSet(const CertSet&) = delete;
  CertSet& operator=(const CertSet&) = delete;
  ~CertSet();

  /// These add to the next certificate. A face is `normal . x <= offset`, and a vertex belongs to its body, in 3D.
  /// They throw InvalidArgument for a zero normal, a wrong dimension, or a number that is not finite; only an
  /// offset may be infinite.
  void insert_face(std::span<const double> normal, double offset);
  void insert_face(const Vec3d& normal, double offset);
  void insert_vertex(const Vec3d& vertex);
  /// Ends that certificate and returns its index. Throws InvalidArgument if it has no face.
  std::size_t finish();

  /// Whole certificates. No other may be unfinished.
  void insert(std::span<const Region> regions);
  void insert(const Region& region) { insert(std::span(&region, 1)); }
  /// The same from rows as in Region, one certificate after another, and the number of rows of each.
  void insert(std::span<const double> faces, std::span<const std::size_t> face_counts);
  /// Removes some certificates. The others keep their order, and are numbered anew.
  void erase(std::span<const std::size_t> certificates);

  /// Makes room at once. The set also grows by itself.
  void reserve(const CertCounts& counts);
  /// Both empty the set, and `release` also frees its memory.
  void clear();
  void release();
  /// Keeps the certificates, and from now on works on that context.
  void move_to(const Context& context);

  [[nodiscard]] const Context& context() const;
  [[nodiscard]] int dimension() const;
  [[nodiscard]] std::size_t size() const { return counts().certificates; }
  /// Of finished certificates, and of the last batch.
  [[nodiscard]] CertCounts counts() const;
  [[nodiscard]] CertCounts capacity() const;
  [[nodiscard]] CertRanges ranges(std::size_t certificate) const;
  /// The numbers as they were given.
  [[nodiscard]] Region region(std::size_t certificate) const;
  [[nodiscard]] std::vector<Region> regions() const;
  [[nodiscard]] std::vector<Vec3d> vertices(std::size_t certificate) const;
  /// How so many queries are spread over the device: one to a thread on a GPU, and in blocks of one thread on the CPU.
  [[nodiscard]] QueryShape launch_shape(std::size_t queries) const;
  /// Indexes all certificates now, so that no query has to.
  void build_index() const;

  // In a batch, each array is on the host or on the context's device, and the call waits for its results. A query with
  // a number that is not finite or is past 1e100, or with a zero quaternion, is never inside or certified.

  /// `points` has dimension() numbers for each.
  void locate(Items<const double> points, Items<Location> results, const QueryOptions& options = {}) const;
  [[nodiscard]] std::vector<Location> locate(Items<const double> points, const QueryOptions& options = {}) const;

  /// How far the union of the regions covers each segment, which is its start and then its end.
  void cover(Items<const double> segments, Items<CertVerdict> results, const QueryOptions& options = {}) const;
  [[nodiscard]] std::vector<CertVerdict> cover(Items<const double> segments, const QueryOptions& options = {}) const;

  /// How far each part of the body stays wholly within some region, at every instant.
  void certify(const Body& body, Items<const Motion> motions, Items<CertVerdict> results,
               const QueryOptions& options = {}) const;
  [[nodiscard]] std::vector<CertVerdict> certify(const Body& body, Items<const Motion> motions,
                                                 const QueryOptions& options = {}) const;
  [[nodiscard]] CertVerdict certify(const Body& body, const Motion& motion, const QueryOptions& options = {}) const;

  /// How far the vertices that a certificate carries stay within its own faces. It tries every pair of face and vertex,
  /// and names the first to fail: in time, then by face, then by vertex.
  void check(std::size_t certificate, Items<const Motion> motions, Items<CertVerdict> results,
             double clearance = 0) const;
  [[nodiscard]] std::vector<CertVerdict> check(std::size_t certificate, Items<const Motion> motions,
                                               double clearance = 0) const;

private:
  friend class LiveCertSet;
  std::unique_ptr<cert::SetStore> store_;
};

} // namespace cubrick
