#pragma once

#include "cert/queries.hpp"

#include <functional>
#include <mutex>

namespace cubrick::cert {

/// Throws InvalidArgument, which starts with `place()`, unless a face's numbers are usable.
void validate_face(std::span<const double> normal, double offset, const std::function<std::string()>& place);
/// The same for a whole region, which a message calls by its name, or else by `index`.
void validate_region(const Region& region, std::size_t index);
void validate_dimension(std::int64_t dimension);

/// The certificates as they were given, on the host. The arrays end with those of an unfinished one.
struct Contents {
  int dimension;
  std::vector<double> faces;
  std::vector<Vec3d> vertices;
  std::vector<std::string> names;
  /// For each certificate, and for the next.
  std::vector<std::uint32_t> first_faces{0};
  std::vector<std::size_t> first_vertices{0};

  [[nodiscard]] std::size_t size() const { return names.size(); }
  [[nodiscard]] std::size_t row() const { return dimension + 1; }
  [[nodiscard]] std::span<const double> faces_of(std::size_t certificate) const;
  [[nodiscard]] std::span<const Vec3d> vertices_of(std::size_t certificate) const;
  [[nodiscard]] bool has_unfinished() const;
  /// Makes room for so many more, so that adding them cannot fail. Throws LimitExceeded.
  void make_room(std::size_t certificates, std::size_t more_faces);
  void finish(std::string name);
};

/// The finished certificates on a device, with their index. It catches up when a query comes.
class Mirror {
public:
  /// The view stays valid for as long as the index is held, and the set does not change.
  struct Snapshot {
    SetView<kAnyDimension> view;
    std::shared_ptr<const Index> index;
  };

  explicit Mirror(Context context) : context_(std::move(context)) {}

  [[nodiscard]] const Context& context() const { return context_; }
  void reserve(const Contents& contents, std::size_t certificates, std::size_t faces);
  /// For when certificates have gone.
  void forget();
  [[nodiscard]] Snapshot prepare(const Contents& contents, Search search, std::size_t queries);

private:
  void catch_up(const Contents& contents);
  [[nodiscard]] bool index_pays(std::size_t unindexed, std::size_t queries);

  Context context_;
  std::mutex mutex_;
  Buffer<double> given_;
  Buffer<double> unit_;
  Buffer<std::uint32_t> starts_;
  std::size_t size_ = 0;
  std::shared_ptr<const Index> index_;
  /// The regions that queries have tried one by one since the index was built.
  double tried_ = 0;
};

/// Brings batches to a GPU and their results back, in pieces that fit its budget.
class Dispatcher {
public:
  using Run = std::function<void(const Batch&)>;

  void reserve(const Context& context, int dimension, std::size_t results);
  /// Each query has `numbers` doubles.
  void run(const Context& context, const SetView<kAnyDimension>& set, const detail::Operand& queries,
           std::size_t numbers, const detail::Operand& results, const Run& run);

  /// The size of the last piece, and the most that there is room for.
  [[nodiscard]] std::pair<std::size_t, std::size_t> use() const;

private:
  void make_room(const Context& context, std::size_t results, std::size_t bytes_each);

  mutable std::mutex mutex_;
  Buffer<std::byte> room_;
  std::size_t last_ = 0;
  std::size_t most_ = 0;
};

class Store {
public:
  Store(const Context& context, int dimension) : contents{dimension, {}, {}, {}}, mirror(context) {}

  /// Throws InvalidArgument for a clearance that is negative or not finite.
  [[nodiscard]] Mirror::Snapshot prepare(const QueryOptions& options, std::size_t queries);

  Contents contents;
  Mirror mirror;
  Dispatcher dispatcher;
  Version version = 0;
};

} // namespace cubrick::cert
