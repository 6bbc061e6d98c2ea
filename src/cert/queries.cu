#include "cert/queries.hpp"

#include "cert/motions.hpp"
#include "cert/points.hpp"

#include <cubrick/for_each.hpp>
#include <cubrick/sort.hpp>

namespace cubrick::cert {
namespace {

template <int kDimension> SetView<kDimension> typed(const SetView<kAnyDimension>& set) {
  return {set.faces.as<kDimension>(), set.grid, set.regions, set.clearance, set.version};
}

/// The coarsest levels of the cell in which a query starts, coarsest highest.
template <int kDimension> struct FindPlace {
  static constexpr int kBits = 16;
  Grid grid;
  Dimension<kDimension> dimension;
  const double* queries;
  int numbers;
  std::uint32_t* places;
  std::uint32_t* order;

  CUBRICK_HOST_DEVICE void operator()(std::int64_t at) const {
    double sum = 0;
    const std::uint32_t cell = grid.cell_of(dimension, load_point(dimension, queries + at * numbers, sum));
    std::uint32_t place = 0;
    for (int level = 0; level < kBits; ++level) {
      place = 2 * place + (cell >> level & 1);
    }
    places[at] = place;
    order[at] = static_cast<std::uint32_t>(at);
  }
};

template <class Query> struct Answer {
  Query query;
  const double* queries;
  int numbers;
  const std::uint32_t* order;
  std::invoke_result_t<Query, const double*>* results;

  CUBRICK_HOST_DEVICE void operator()(std::int64_t turn) const {
    const std::int64_t at = order != nullptr ? order[turn] : turn;
    results[at] = query(queries + at * numbers);
  }
};

template <class Query> void answer(const Batch& batch, int numbers, const Query& query) {
  const auto count = static_cast<std::int64_t>(batch.count);
  const auto words = [&](int array) { return Items(batch.order + array * batch.count, batch.count); };
  const std::uint32_t* order = nullptr;
  if (batch.order != nullptr) {
    DoubleBuffer<std::uint32_t> places{words(0), words(1)};
    DoubleBuffer<std::uint32_t> sorted{words(2), words(3)};
    const FindPlace find{query.set.grid, query.set.faces.dimension, batch.queries,
                         numbers,        places.current.data(),     sorted.current.data()};
    for_each(batch.context, count, find);
    sort_by_key(batch.context, places, sorted, BitRange{0, find.kBits});
    order = sorted.current.data();
  }
  using Result = std::invoke_result_t<Query, const double*>;
  for_each(batch.context, count,
           Answer<Query>{query, batch.queries, numbers, order, static_cast<Result*>(batch.results)});
}

template <int kDimension> struct Locate {
  SetView<kDimension> set;
  CUBRICK_INLINE Location operator()(const double* point) const { return locate(set, point); }
};

template <int kDimension> struct Cover {
  SetView<kDimension> set;
  CUBRICK_INLINE CertVerdict operator()(const double* segment) const { return Coverer(set, segment).run(); }
};

struct Certify {
  SetView<3> set;
  BodyView body;
  CUBRICK_HOST_DEVICE CertVerdict operator()(const double* motion) const {
    return certify(set, body, *reinterpret_cast<const Motion*>(motion));
  }
};

struct Check {
  SetView<3> set;
  std::uint32_t region;
  const Vec3d* vertices;
  int vertex_count;
  CUBRICK_INLINE CertVerdict operator()(const double* motion) const {
    return check(set, region, vertices, vertex_count, *reinterpret_cast<const Motion*>(motion));
  }
};

struct Normalize {
  const double* given;
  int dimension;
  double* unit;
  CUBRICK_HOST_DEVICE void operator()(std::int64_t face) const {
    normalize_face(given + face * (dimension + 1), dimension, unit + face * (dimension + 1));
  }
};

} // namespace
} // namespace cubrick::cert

// Its warps mostly wait for their own last results, so more of them are worth some spills.
template <> constexpr int cubrick::detail::kLeastBlocks<cubrick::cert::Answer<cubrick::cert::Certify>> = 5;

namespace cubrick::cert {

void locate_batch(const Batch& batch) {
  with_dimension(batch.set.faces.dimension.count(), [&]<int kDimension>(Dimension<kDimension> dimension) {
    answer(batch, dimension.count(), Locate<kDimension>{typed<kDimension>(batch.set)});
  });
}

void cover_batch(const Batch& batch) {
  with_dimension(batch.set.faces.dimension.count(), [&]<int kDimension>(Dimension<kDimension> dimension) {
    answer(batch, 2 * dimension.count(), Cover<kDimension>{typed<kDimension>(batch.set)});
  });
}

void certify_batch(const Batch& batch, const BodyView& body) {
  answer(batch, kMotionNumbers, Certify{typed<3>(batch.set), body});
}

void check_batch(const Batch& batch, std::uint32_t region, const Vec3d* vertices, int vertex_count) {
  answer(batch, kMotionNumbers, Check{typed<3>(batch.set), region, vertices, vertex_count});
}

CertVerdict certify_on_host(const SetView<kAnyDimension>& set, const BodyView& body, const Motion& motion) {
  return Certify{typed<3>(set), body}(reinterpret_cast<const double*>(&motion));
}

void normalize_faces(const Context& context, const double* given, std::size_t count, int dimension, double* unit) {
  for_each(context, static_cast<std::int64_t>(count), Normalize{given, dimension, unit});
}

QueryShape shape_of_batch(const Context& context, std::size_t count) {
  const auto queries = static_cast<std::int64_t>(count);
  const auto blocks = divide_up<std::int64_t>(queries, detail::kForEachThreads);
  return context.device().is_cuda()
             ? QueryShape{blocks, detail::kForEachThreads}
             : QueryShape{std::min<std::int64_t>(divide_up<std::int64_t>(blocks, 4), detail::thread_count()), 1};
}

} // namespace cubrick::cert
