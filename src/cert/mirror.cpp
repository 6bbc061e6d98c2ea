#include "cert/mirror.hpp"

#include "cert/queries.hpp"
#include "device/backend.hpp"

#include <cubrick/error.hpp>

namespace cubrick::cert {
namespace {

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

} // namespace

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

} // namespace cubrick::cert
