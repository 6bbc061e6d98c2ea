#include "cert/store.hpp"

#include "core/fail.hpp"
#include "device/backend.hpp"
#include "volume/access.hpp"

namespace cubrick::cert {
namespace {

/// Doubles, so that many small inserts stay cheap.
template <class T> void make_room_in(std::vector<T>& items, std::size_t more) {
  if (items.size() + more > items.capacity()) {
    items.reserve(std::max(items.size() + more, 2 * items.capacity()));
  }
}

/// A thousand times as far from the origin as most faces are. Queries beyond that go without the index.
double extent_of(const Contents& contents) {
  const std::size_t count = contents.first_faces.back();
  std::vector<double> distances;
  for (std::size_t face = 0; face < count; face += count / 256 | 1) {
    std::array<double, Region::kMostDimensions + 1> unit{};
    normalize_face(&contents.faces[face * contents.row()], contents.dimension, unit.data());
    if (const double distance = std::abs(unit.at(contents.dimension)); distance > 1e-90 && distance < 1e90) {
      distances.push_back(distance);
    }
  }
  std::ranges::sort(distances);
  return 1024 * (distances.empty() ? 1 : distances[distances.size() * 3 / 4]);
}

/// Whether the context's kernels can use the array where it is. If not, it is on the host.
bool is_at_hand(const Context& context, const detail::Operand& array) {
  const Device device = context.device();
  if (array.data == nullptr) {
    fail<InvalidArgument>("cannot query certificates: the pointer to the {} is null", array.name);
  }
  if (array.device && array.device->is_cuda() && *array.device != device) {
    fail<InvalidArgument>("cannot query certificates on {}: the {} are on {}", to_string(device), array.name,
                          to_string(*array.device));
  }
  return array.device ? *array.device == device : !device.is_cuda() || cuda::reaches(device.ordinal, array.data);
}

constexpr std::size_t kOrderBytes = Batch::kOrderWords * sizeof(std::uint32_t);

} // namespace

void validate_dimension(std::int64_t dimension) {
  if (dimension < Region::kFewestDimensions || dimension > Region::kMostDimensions) {
    fail<InvalidArgument>("a region has {} to {} dimensions, not {}", Region::kFewestDimensions,
                          Region::kMostDimensions, dimension);
  }
}

void validate_face(std::span<const double> normal, double offset, const std::function<std::string()>& place) {
  if (!std::ranges::all_of(normal, [](double number) { return is_finite(number); }) || std::isnan(offset)) {
    fail<InvalidArgument>("{} has a number that is not finite", place());
  }
  if (std::ranges::all_of(normal, [](double number) { return number == 0; })) {
    fail<InvalidArgument>("{} has a zero normal", place());
  }
}

void validate_region(const Region& region, std::size_t index) {
  const auto called = [&] {
    return region.name.empty() ? fmt::format("region {}", index) : fmt::format("region '{:.60}'", region.name);
  };
  validate_dimension(region.dimension);
  const std::size_t row = region.dimension + 1;
  if (region.faces.empty()) {
    fail<InvalidArgument>("{} has no face, and would call all of space free", called());
  }
  if (region.faces.size() % row != 0) {
    fail<InvalidArgument>("{} has {} numbers, which are not whole faces of {}", called(), region.faces.size(), row);
  }
  std::size_t face = 0;
  const std::function place = [&] { return fmt::format("face {} of {}", face, called()); };
  for (; face < region.face_count(); ++face) {
    validate_face({&region.faces[face * row], row - 1}, region.faces[face * row + row - 1], place);
  }
}

std::span<const double> Contents::faces_of(std::size_t certificate) const {
  return {faces.data() + first_faces[certificate] * row(), faces.data() + first_faces[certificate + 1] * row()};
}

std::span<const Vec3d> Contents::vertices_of(std::size_t certificate) const {
  return {vertices.data() + first_vertices[certificate], vertices.data() + first_vertices[certificate + 1]};
}

bool Contents::has_unfinished() const {
  return faces.size() > first_faces.back() * row() || vertices.size() > first_vertices.back();
}

void Contents::make_room(std::size_t certificates, std::size_t more_faces) {
  constexpr std::size_t most = INT32_MAX;
  if (certificates > most - size() || more_faces > most - faces.size() / row()) {
    fail<LimitExceeded>("a set holds at most {} certificates, and as many faces", most);
  }
  make_room_in(faces, more_faces * row());
  make_room_in(names, certificates);
  make_room_in(first_faces, certificates);
  make_room_in(first_vertices, certificates);
}

void Contents::finish(std::string name) {
  names.push_back(std::move(name));
  first_faces.push_back(static_cast<std::uint32_t>(faces.size() / row()));
  first_vertices.push_back(vertices.size());
}

void Mirror::reserve(const Contents& contents, std::size_t certificates, std::size_t faces) {
  const auto enlarge = [&]<class T>(Buffer<T>& buffer, std::size_t needed) {
    if (needed > buffer.size()) {
      const std::size_t ample = 2 * buffer.size();
      size_ = 0; // All comes from the host again, so the old need not stay beside the new.
      buffer = {};
      buffer = Buffer<T>(context_, 4 * ample * sizeof(T) < context_.budget_left() ? std::max(needed, ample) : needed);
    }
  };
  enlarge(given_, faces * contents.row());
  enlarge(unit_, faces * contents.row());
  enlarge(starts_, certificates + 1);
}

void Mirror::forget() {
  size_ = 0;
  index_.reset();
  tried_ = 0;
}

void Mirror::catch_up(const Contents& contents) {
  reserve(contents, contents.size(), contents.first_faces.back());
  const std::size_t first = contents.first_faces[size_] * contents.row();
  const std::size_t count = contents.first_faces.back() - contents.first_faces[size_];
  detail::Backend& backend = context_.backend();
  backend.copy_in(given_.data() + first, &contents.faces[first], count * contents.row() * sizeof(double));
  normalize_faces(context_, given_.data() + first, count, contents.dimension, unit_.data() + first);
  backend.copy_in(starts_.data() + size_, &contents.first_faces[size_],
                  (contents.size() - size_ + 1) * sizeof(std::uint32_t));
  size_ = contents.size();
}

bool Mirror::index_pays(std::size_t unindexed, std::size_t queries) {
  constexpr std::size_t few_regions = 32;
  constexpr double tries_to_index_one = 1500;
  constexpr std::size_t gpu_lanes = 8192; // Fewer queries take as long.
  if (size_ <= few_regions) {
    return false;
  }
  tried_ += static_cast<double>(unindexed) *
            static_cast<double>(context_.device().is_cuda() ? std::max(queries, gpu_lanes) : queries);
  return tried_ > tries_to_index_one * static_cast<double>(size_);
}

Mirror::Snapshot Mirror::prepare(const Contents& contents, Search search, std::size_t queries) {
  const std::scoped_lock lock(mutex_);
  if (size_ < contents.size()) {
    catch_up(contents);
  }
  const Faces<kAnyDimension> faces{{contents.dimension}, given_.data(), unit_.data(), starts_.data()};
  const auto regions = static_cast<std::uint32_t>(size_);
  if (search == Search::brute_force) {
    return {{faces, {}, regions, 0, 0}, nullptr};
  }
  const std::size_t unindexed = size_ - (index_ ? index_->grid.indexed : 0);
  if (unindexed > 0 && (search == Search::index || index_pays(unindexed, queries))) {
    index_.reset();
    tried_ = 0;
    try {
      index_ = std::make_shared<Index>(build_index(context_, faces, regions, extent_of(contents)));
    } catch (const OutOfMemory&) {
      if (search == Search::index) { // Otherwise brute force gives the same answers.
        throw;
      }
    }
  }
  return {{faces, index_ ? index_->grid : Grid{}, regions, 0, 0}, index_};
}

void Dispatcher::make_room(const Context& context, std::size_t results, std::size_t bytes_each) {
  if (results * bytes_each > room_.size()) {
    room_ = {};
    room_ = Buffer<std::byte>(context, results * bytes_each);
  }
  most_ = std::max(most_, results);
}

void Dispatcher::reserve(const Context& context, int dimension, std::size_t results) {
  const std::size_t query_bytes = std::max(2 * sizeof(double) * dimension, sizeof(Motion));
  const std::scoped_lock lock(mutex_);
  make_room(context, results, context.device().is_cuda() ? query_bytes + sizeof(CertVerdict) + kOrderBytes : 0);
}

std::pair<std::size_t, std::size_t> Dispatcher::use() const {
  const std::scoped_lock lock(mutex_);
  return {last_, most_};
}

void Dispatcher::run(const Context& context, const SetView<kAnyDimension>& set, const detail::Operand& queries,
                     std::size_t numbers, const detail::Operand& results, const Run& run) {
  constexpr std::size_t fewest_to_sort = 1 << 16;
  constexpr std::size_t largest_piece = 1 << 22;
  const std::size_t query_bytes = numbers * sizeof(double);
  const std::size_t count = queries.count * queries.element_bytes / query_bytes;
  const auto* input = static_cast<const std::byte*>(queries.data);
  auto* output = static_cast<std::byte*>(const_cast<void*>(results.data));
  if (results.count < count) {
    fail<InvalidArgument>("cannot query certificates: there are {} {}, but room for {} results", count, queries.name,
                          results.count);
  }
  if (count == 0) {
    return;
  }
  const std::size_t staged_input = is_at_hand(context, queries) ? 0 : query_bytes;
  const std::size_t staged_output = is_at_hand(context, results) ? 0 : results.element_bytes;
  if (std::less{}(input, output + count * results.element_bytes) && std::less{}(output, input + count * query_bytes)) {
    fail<InvalidArgument>("cannot query certificates: the {} and the results overlap", queries.name);
  }
  const bool sorts = context.device().is_cuda() && set.grid.indexed > 0 && count >= fewest_to_sort;
  const std::size_t bytes_each = staged_input + staged_output + (sorts ? kOrderBytes : 0);

  std::unique_lock lock(mutex_);
  const std::size_t affordable = std::max<std::size_t>(room_.size(), context.budget_left() / 4);
  const std::size_t piece =
      bytes_each == 0 ? count : std::clamp<std::size_t>(affordable / bytes_each, 1, std::min(count, largest_piece));
  make_room(context, piece, bytes_each);
  last_ = piece;
  std::byte* const query_room = room_.data();
  std::byte* const result_room = query_room + piece * staged_input;
  auto* const order = reinterpret_cast<std::uint32_t*>(result_room + piece * staged_output);
  if (bytes_each == 0) {
    lock.unlock();
  }
  for (std::size_t first = 0; first < count; first += piece) {
    const std::size_t size = std::min(piece, count - first);
    const std::byte* from = input + first * query_bytes;
    std::byte* to = output + first * results.element_bytes;
    if (staged_input > 0) {
      context.backend().copy_in(query_room, from, size * query_bytes);
    }
    run({context, set, reinterpret_cast<const double*>(staged_input > 0 ? query_room : from),
         staged_output > 0 ? result_room : to, size, sorts && size >= fewest_to_sort ? order : nullptr});
    if (staged_output > 0) {
      context.backend().copy_out(to, result_room, size * staged_output);
    }
  }
  context.synchronize();
}

Mirror::Snapshot Store::prepare(const QueryOptions& options, std::size_t queries) {
  if (!(options.clearance >= 0) || options.clearance > kLargestCoordinate) {
    fail<InvalidArgument>("the clearance is {}: give a distance of zero or more", options.clearance);
  }
  Mirror::Snapshot snapshot = mirror.prepare(contents, options.search, queries);
  snapshot.view.clearance = options.clearance;
  snapshot.view.version = version;
  return snapshot;
}

} // namespace cubrick::cert
